// What a plan's gates come to, and its exit code.
import { casesIn, keyOfCase, type Gate } from './gate-cases.js';
import { hasChanges, willFail } from './summary.js';
import type { Plan } from './types.js';

export interface ExitPolicy {
  readonly failOn?: readonly Gate[];
  /** Also count the gates that the plan records as tripped, which include those of kplan.yaml. */
  readonly recordedGates?: boolean;
  readonly detailedExitcode?: boolean;
}

export function trippedGates(plan: Plan, { failOn = [], recordedGates = false }: ExitPolicy): string[] {
  const recorded = recordedGates ? (plan.gates?.tripped ?? []).map(({ gate }) => gate) : [];
  const tripping = failOn.length > 0 ? gatesWithCases(plan) : new Set();
  return [...new Set([...failOn.filter((gate) => tripping.has(gate)), ...recorded])];
}

function gatesWithCases({ targets, mode, gates }: Plan): Set<string> {
  const accepted = new Set(gates?.accepted.filter(({ forFileGatesOnly }) => !forFileGatesOnly).map(keyOfCase));
  const cases = targets
    .flatMap((target) => casesIn(target, target.mode ?? mode))
    .filter((one) => !accepted.has(keyOfCase(one)));
  return new Set([...cases.map(({ gate }) => gate), ...targets.flatMap(({ gatesOutOfView = [] }) => gatesOutOfView)]);
}

/** Drift fails a check only through its gate. */
function isNotAsExpected({ comparison }: Plan): boolean {
  return comparison !== undefined && comparison.kind !== 'drift' && comparison.departures.length > 0;
}

/**
 * The first that applies. 1: a target is incomplete. 3: the command would fail. 4: a gate has tripped, or something is not
 * as expected. 2: there are changes, and the policy asks to be told.
 */
export function exitCodeOf(plan: Plan, policy: ExitPolicy = {}): number {
  if (plan.targets.some(({ complete }) => !complete)) return 1;
  if (plan.targets.some(willFail)) return 3;
  if (trippedGates(plan, policy).length > 0 || isNotAsExpected(plan)) return 4;
  return policy.detailedExitcode && hasChanges(plan.targets) ? 2 : 0;
}
