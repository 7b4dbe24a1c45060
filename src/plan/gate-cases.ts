// The gates, and all that would trip each of them.
import { firstOfEach } from '../objects/grouping.js';
import type { Ref } from '../objects/object.js';
import { bareRef, inTarget } from './about.js';
import { isByHand } from './by-hand.js';
import { PROBLEM_CODES } from './codes.js';
import { isChanged } from './summary.js';
import { ACTIONS, EFFECTS, type Change, type GateCase, type Mode, type Problem, type Target } from './types.js';

export const GATES_OF_CHANGES = [...ACTIONS.filter((action) => action !== 'unchanged'), ...EFFECTS] as const;
export const GENERAL_GATES = [
  ...GATES_OF_CHANGES,
  'breaks-workload',
  'drift',
  'unverified',
  'unchecked',
  'warning',
] as const;
/** Each problem code is a gate too. */
export const GATES = [...GENERAL_GATES, ...PROBLEM_CODES] as const;
export type Gate = (typeof GATES)[number];

export type Gated = Pick<Target, 'changes' | 'drift' | 'problems' | 'unchecked'> &
  Partial<Pick<Target, 'cluster' | 'profile'>>;

/** Every case in a target, for every gate; each once. */
export function casesIn({ cluster, profile, changes, drift, problems, unchecked = [] }: Gated, mode: Mode): GateCase[] {
  const caseOf = (gate: string, object: Ref | undefined, runWide?: true): GateCase => ({
    gate,
    ...(!runWide && inTarget({ cluster, profile })),
    ...(object && { object: bareRef(object) }),
  });
  const all = [
    ...changes.flatMap((change) => gatesOfChange(change, mode).map((gate) => caseOf(gate, change))),
    ...drift.filter(({ fields }) => fields.length === 0 || fields.some(isByHand)).map((one) => caseOf('drift', one)),
    ...problems.flatMap((problem) =>
      gatesOfProblem(problem).map((gate) => ({ ...caseOf(gate, problem.object, problem.runWide), code: problem.code })),
    ),
    ...unchecked.flatMap(({ what, gates, object, runWide }) =>
      ['unchecked', ...gates].map((gate) => ({ ...caseOf(gate, object, runWide), detail: `not checked: ${what}` })),
    ),
  ];
  return firstOfEach(all, keyOfCase);
}

/** Equal for two records of one case. */
export function keyOfCase({ gate, cluster, profile, object, code }: GateCase): string {
  return JSON.stringify([gate, cluster, profile, object && bareRef(object), code]);
}

function gatesOfChange(change: Change, mode: Mode): string[] {
  const { action, effects, fields, deletedByHand, unverified } = change;
  const asksServer = mode === 'server' || mode === 'full';
  const revertsDrift = deletedByHand || fields.some((field) => field.cause === 'drift-reverted' && isByHand(field));
  const isUnverified = unverified !== undefined || (!asksServer && isChanged(change));
  return [
    ...(isChanged(change) ? [action] : []),
    // A replacement deletes the object too.
    ...(action === 'replace' ? ['delete'] : []),
    ...effects,
    ...(revertsDrift ? ['drift'] : []),
    ...(isUnverified ? ['unverified'] : []),
  ];
}

function gatesOfProblem({ severity, code, breaks }: Problem): string[] {
  // An object that was deleted by hand, and stays so.
  const drift = code === 'release-object-missing' ? ['drift'] : [];
  return [code, ...(severity === 'warning' ? ['warning'] : []), ...(breaks ? ['breaks-workload'] : []), ...drift];
}
