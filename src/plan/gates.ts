import { hasChanges, isChanged, willFail } from './summary.js';
import { ACTIONS, EFFECTS, type Plan, type Target } from './types.js';

export const GATES = [
  ...ACTIONS.filter((action) => action !== 'unchanged'),
  ...EFFECTS,
  'drift',
  'unverified',
  'warning',
] as const;
export type Gate = (typeof GATES)[number];

export function trips(
  gate: Gate,
  { changes, drift, problems }: Pick<Target, 'changes' | 'drift' | 'problems'>,
  mode: Plan['mode'],
): boolean {
  switch (gate) {
    case 'drift':
      return drift.length > 0 || changes.some(({ fields }) => fields.some(({ cause }) => cause === 'drift-reverted'));
    case 'unverified': {
      const asksServer = mode === 'server' || mode === 'full';
      return changes.some((change) => change.unverified !== undefined || (!asksServer && isChanged(change)));
    }
    case 'warning':
      return problems.some(({ severity }) => severity === 'warning');
    default:
      // A replacement deletes the object too.
      return changes.some(({ action, effects }) =>
        [action, ...effects, action === 'replace' && 'delete'].includes(gate),
      );
  }
}

export function trippedGates({ targets, mode }: Plan, gates: readonly Gate[]): Gate[] {
  return gates.filter((gate) =>
    targets.some((target) => trips(gate, target, mode) || target.gatesOutOfView?.includes(gate)),
  );
}

export interface ExitPolicy {
  readonly failOn?: readonly Gate[];
  readonly detailedExitcode?: boolean;
}

/** 1: a target is missing. 3: the command would fail. 4: a gate tripped. 2: changes, if asked for. In that order. */
export function exitCodeOf(plan: Plan, { failOn = [], detailedExitcode = false }: ExitPolicy = {}): number {
  if (plan.targets.some(({ complete }) => !complete)) return 1;
  if (plan.targets.some(willFail)) return 3;
  if (trippedGates(plan, failOn).length > 0) return 4;
  return detailedExitcode && hasChanges(plan.targets) ? 2 : 0;
}
