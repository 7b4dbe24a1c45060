import { groupBy } from '../../objects/grouping.js';
import { keyOf } from '../../objects/object.js';
import { hookChanges } from '../../plan/summary.js';
import type { Change, CommandHook, Hook, Target } from '../../plan/types.js';
import { visible } from '../visible.js';

/** A hook that is new or changed, in the form in which objects are drawn. */
export interface HookDiff {
  readonly change: Change;
  readonly events: readonly string[];
}

/** Each once, however many events it runs for. */
export function hookDiffs(hooks: readonly Hook[]): HookDiff[] {
  return groupBy(hooks.filter(hookChanges), (hook) => `${hook.release} ${keyOf(hook)}`).map((same) => {
    const [{ apiVersion, kind, namespace, name, before = null, after = null, fields = [] }] = same;
    const states = { before, after, submitted: after, fields, unknown: [], effects: [] };
    return {
      change: {
        apiVersion,
        kind,
        namespace,
        name,
        action: before ? 'update' : 'create',
        outcome: 'applied',
        evidence: 'local',
        ...states,
      },
      events: same.map(({ event }) => event),
    };
  });
}

export function hookNews({ change }: HookDiff): 'new' | 'changed' {
  return change.before ? 'changed' : 'new';
}

/** `pre-upgrade hook` */
export function hookTitle({ events }: HookDiff): string {
  return `${visible(events.join(', '))} hook`;
}

interface CommandHookList {
  readonly title: string;
  /** Safe to show. */
  readonly lines: readonly string[];
}

export function commandHookLists({ commandHooks = [] }: Target): CommandHookList[] {
  return groupBy(commandHooks, ({ ran }) => ran).map((hooks) => ({
    title: hooks[0].ran ? 'Commands that helmfile ran for this plan' : 'Commands that helmfile will run in the deploy',
    lines: hooks.map(commandHookText),
  }));
}

/** `presync of shop/web (migrate): ./migrate.sh up` */
function commandHookText({ event, release, name, command }: CommandHook): string {
  return visible(`${event}${release ? ` of ${release}` : ''}${name ? ` (${name})` : ''}: ${command}`);
}
