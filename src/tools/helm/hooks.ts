import { missingKind, type ResolvedManifest } from '../../intent/resolve.js';
import type { Decision, Step } from '../../intent/step.js';
import { hasGeneratedName, type KubeObject, type Ref } from '../../objects/object.js';
import { compareText } from '../../objects/text.js';
import { problemOf } from '../../plan/problems.js';
import type { Hook, Problem } from '../../plan/types.js';
import { baseStep, creation } from './decide.js';
import type { HookBaseline } from './hook-baselines.js';
import { HOOK, idOf } from './manifest.js';
import type { WriteMethod } from './method.js';
import type { ReleaseObject } from './observe.js';
import { waitForHook } from './waiting.js';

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

type HookStep = Step & { readonly hook: Hook };

/** The hooks of one event in Helm's order, and then their removal. Each is dry-run, since a refused hook fails the command. */
export function hookSteps(
  hooks: readonly ObservedHook[],
  event: string,
  method: WriteMethod,
  isServed: (hook: ResolvedManifest) => boolean,
): Step[] {
  const steps = hooks
    .filter((hook) => runsOn(hook, [event]))
    .map((hook) => hookStep(hook, event, method, isServed(hook)))
    .sort((a, b) => a.hook.weight - b.hook.weight || compareText(a.ref.name, b.ref.name));
  const removed = steps.filter(({ hook }) => isDeletedOn('hook-succeeded', hook));
  return [...steps, ...removed.toReversed().map(removalOf)];
}

function isDeletedOn(policy: string, { kind, deletePolicies }: Hook): boolean {
  return deletePolicies.includes(policy) && kind !== 'CustomResourceDefinition';
}

function hookStep(item: ObservedHook, event: string, method: WriteMethod, isServed: boolean): HookStep {
  const [weight = ''] = wordsIn(item, `${HOOK}-weight`);
  const given = wordsIn(item, `${HOOK}-delete-policy`);
  const hook: Hook = {
    ...item.ref,
    event,
    weight: /^[-+]?\d+$/.test(weight) ? Number(weight) : 0,
    deletePolicies: given.length > 0 ? given : ['before-hook-creation'],
    release: idOf(method.release),
  };
  const deletesFirst = isDeletedOn('before-hook-creation', hook);
  const needsName = hasGeneratedName(item.ref) && (deletesFirst || method.serverSide);
  const problem = (!isServed && missingKind(item.ref)) || (needsName && nameless(item.ref));
  const decideOver = (live: KubeObject | null): Decision => {
    if (problem) return { write: { mechanism: 'refuse', problem } };
    return {
      ...creation(method, false),
      ...(live && deletesFirst && { write: { mechanism: 'recreate', byApply: method.serverSide } }),
    };
  };
  return {
    ...baseStep(item, method),
    ...decideOver(item.live),
    decideOver,
    alsoSends: deletesFirst ? ['delete'] : [],
    previous: item.previous,
    unknown: item.random,
    desired: item.object,
    submitted: item.object,
    onFailure: 'stop',
    needsSuccess: true,
    wait: waitForHook(item.ref),
    hook,
  };
}

/** Helm deletes a hook by the name in its manifest, and applies it by that name. */
function nameless(ref: Ref): Problem {
  return problemOf('invalid-object', 'Helm can neither delete nor apply a hook that has only a generateName', {
    object: ref,
    hint: 'Give it a name.',
  });
}

function removalOf(step: HookStep): Step {
  const { ref, type, source, live, manager, release } = step;
  return {
    ref,
    type,
    source,
    live,
    manager,
    release,
    previous: null,
    desired: null,
    submitted: null,
    write: hasGeneratedName(ref) ? { mechanism: 'refuse', problem: nameless(ref) } : { mechanism: 'delete' },
    onFailure: 'stop',
    needsSuccess: true,
    isBookkeeping: true,
  };
}
