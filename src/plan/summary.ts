import { equal } from '../objects/json.js';
import { isError } from './problems.js';
import {
  ACTIONS,
  EFFECTS,
  type Action,
  type Change,
  type Effect,
  type Hook,
  type Release,
  type Target,
} from './types.js';

export interface Summary {
  readonly actions: Readonly<Record<Action, number>>;
  readonly effects: Readonly<Record<Effect, number>>;
  readonly rejected: number;
  readonly notReached: number;
  readonly rolledBack: number;
  readonly unverified: number;
  /** Objects with drift that stays. */
  readonly drifted: number;
  readonly errors: number;
  readonly warnings: number;
  readonly incomplete: number;
  readonly hiddenObjects: number;
  readonly hiddenFields: number;
}

export function isChanged(change: Change): boolean {
  return change.action !== 'unchanged';
}

/** Whether a release comes, goes, or gets another chart or other values. A new revision alone is no change. */
export function releaseChanges({ action, before, after }: Release): boolean {
  if (action === 'none' || action === 'conflict') return false;
  if (!before || !after) return before !== after;
  return before.chart !== after.chart || before.version !== after.version || !equal(before.values, after.values);
}

export function hookChanges({ change }: Hook): boolean {
  return change === 'new' || change === 'changed';
}

/** The one place that decides whether there is something to deploy. */
export function hasChanges(targets: readonly Target[]): boolean {
  return targets.some(
    ({ changes, releases, hooks = [] }) =>
      changes.some(isChanged) || releases.some(releaseChanges) || hooks.some(hookChanges),
  );
}

export function willFail(target: Target): boolean {
  return target.complete && target.problems.some(isError);
}

/** The gravest first. */
export const TARGET_STATES = ['incomplete', 'fails', 'changes', 'unchanged'] as const;
export type TargetState = (typeof TARGET_STATES)[number];

export function stateOfTarget(target: Target): TargetState {
  if (!target.complete) return 'incomplete';
  if (willFail(target)) return 'fails';
  return hasChanges([target]) ? 'changes' : 'unchanged';
}

export function summarize(targets: readonly Target[]): Summary {
  const changes = targets.flatMap((target) => target.changes);
  const problems = targets.flatMap((target) => target.problems);
  const count = (test: (change: Change) => boolean): number => changes.filter(test).length;
  const tally = <K extends string>(keys: readonly K[], keysOf: (change: Change) => readonly K[]): Record<K, number> => {
    const counts = Object.fromEntries(keys.map((key) => [key, 0])) as Record<K, number>;
    // A plan from a later version may name effects that this one does not know.
    for (const key of changes.flatMap(keysOf)) if (keys.includes(key)) counts[key]++;
    return counts;
  };
  const sum = (part: (target: Target) => number): number => targets.reduce((total, target) => total + part(target), 0);
  return {
    actions: tally(ACTIONS, ({ action }) => [action]),
    effects: tally(EFFECTS, ({ effects }) => effects),
    rejected: count((change) => change.outcome === 'rejected'),
    notReached: count((change) => change.outcome === 'not-reached' && isChanged(change)),
    rolledBack: count((change) => change.outcome === 'rolled-back'),
    unverified: count((change) => change.unverified !== undefined),
    drifted: sum((target) => target.drift.length),
    errors: problems.filter(isError).length,
    warnings: problems.filter(({ severity }) => severity === 'warning').length,
    incomplete: sum((target) => (target.complete ? 0 : 1)),
    hiddenObjects: sum((target) => target.hidden?.objects ?? 0),
    hiddenFields: sum((target) => target.hidden?.fields ?? 0),
  };
}
