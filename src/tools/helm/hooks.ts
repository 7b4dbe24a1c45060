import { missingKind, type ResolvedManifest } from '../../intent/resolve.js';
import type { Step } from '../../intent/step.js';
import { compareText } from '../../objects/text.js';
import type { Hook } from '../../plan/types.js';
import { baseStep, creation } from './decide.js';
import type { HookBaseline } from './hook-baselines.js';
import { HOOK, idOf } from './manifest.js';
import type { WriteMethod } from './method.js';
import type { ReleaseObject } from './observe.js';

export type ObservedHook = ReleaseObject & HookBaseline;

const KNOWN_EVENT = /^((pre|post)-(install|upgrade|rollback|delete)|test|test-success)$/;

function wordsIn({ object }: ResolvedManifest, annotation: string): string[] {
  return (object.metadata.annotations?.[annotation] ?? '')
    .split(',')
    .map((word) => word.trim().toLowerCase())
    .filter(Boolean);
}

/** One unknown event makes Helm drop the whole document. */
export function runsOn(hook: ResolvedManifest, events: readonly string[]): boolean {
  const words = wordsIn(hook, HOOK);
  return words.every((word) => KNOWN_EVENT.test(word)) && words.some((word) => events.includes(word));
}

/** The hooks of one event, in Helm's order. Each is dry-run, since a refused hook fails the command. */
export function hookSteps(
  hooks: readonly ObservedHook[],
  event: string,
  method: WriteMethod,
  isServed: (hook: ResolvedManifest) => boolean,
): Step[] {
  const steps = hooks
    .filter((hook) => runsOn(hook, [event]))
    .map((hook): Step & { hook: Hook } => {
      const [weight = ''] = wordsIn(hook, `${HOOK}-weight`);
      const given = wordsIn(hook, `${HOOK}-delete-policy`);
      const deletePolicies = given.length > 0 ? given : ['before-hook-creation'];
      const isRecreated =
        hook.live && deletePolicies.includes('before-hook-creation') && hook.ref.kind !== 'CustomResourceDefinition';
      return {
        ...baseStep(hook, method),
        ...creation(method, false),
        ...(isRecreated && { write: { mechanism: 'recreate' } }),
        ...(!isServed(hook) && { write: { mechanism: 'refuse', problem: missingKind(hook.ref) } }),
        previous: hook.previous,
        unknown: hook.random,
        desired: hook.object,
        submitted: hook.object,
        onFailure: 'stop',
        needsSuccess: true,
        hook: {
          ...hook.ref,
          event,
          weight: /^[-+]?\d+$/.test(weight) ? Number(weight) : 0,
          deletePolicies,
          release: idOf(method.release),
        },
      };
    });
  return steps.sort((a, b) => a.hook.weight - b.hook.weight || compareText(a.ref.name, b.ref.name));
}
