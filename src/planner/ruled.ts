// Applies the user's rules to findings, and counts what they hide.
import { explainLike, fieldChanges } from '../compare/fields.js';
import type { Sides } from '../compare/rules.js';
import { counterpart } from '../objects/counterpart.js';
import { parsePointer, toPointer } from '../objects/path.js';
import { GATES, trips } from '../plan/gates.js';
import { isChanged } from '../plan/summary.js';
import type { Change, Drift, FieldChange, Target } from '../plan/types.js';
import type { Compared, Finding } from './findings.js';
import type { PlanOptions } from './options.js';

export async function ruled(
  findings: readonly Finding[],
  { rules, mode }: PlanOptions,
): Promise<Pick<Target, 'changes' | 'drift' | 'hidden' | 'gatesOutOfView'>> {
  const drifts = findings.flatMap(({ drift }) => drift ?? []);
  if (!rules)
    return {
      changes: findings.map(({ change }) => change),
      drift: drifts.flatMap((drift) => asDrift(drift, drift.fields)),
    };

  const filtered = await rules.filter([
    ...findings.map(({ compared }) => compared.pair),
    ...drifts.map(({ pair }) => pair),
  ]);
  const kept = findings.map(({ change }, index) => narrowed(change, filtered[index] ?? null));
  const keptDrift = drifts.flatMap((compared, index) => {
    const sides = filtered[findings.length + index];
    return sides ? asDrift(compared, fieldChanges(sides, explainLike(compared.fields))) : [];
  });

  const shown = kept.map((change) => (change && rules.shows(change) ? change : undefined));
  const hidden = { objects: 0, fields: 0 };
  findings.forEach(({ change }, index) => {
    const visible = shown[index];
    if (isChanged(change) && !(visible && isChanged(visible))) hidden.objects++;
    hidden.fields += Math.max(0, change.fields.length - (visible?.fields.length ?? 0));
  });
  const outOfView = {
    changes: kept.flatMap((change, index) => (change && !shown[index] ? [change] : [])),
    drift: keptDrift.filter((drift) => !rules.shows(drift)),
    problems: [],
  };
  const gatesOutOfView = GATES.filter((gate) => trips(gate, outOfView, mode));
  return {
    changes: shown.flatMap((change) => change ?? []),
    drift: keptDrift.filter((drift) => rules.shows(drift)),
    ...(hidden.objects + hidden.fields > 0 && { hidden }),
    ...(gatesOutOfView.length > 0 && { gatesOutOfView }),
  };
}

function narrowed(change: Change, sides: Sides | null): Change | undefined {
  if (!sides) return undefined;
  if (!isChanged(change)) return change;
  const fields = fieldChanges(sides, explainLike(change.fields));
  if (change.action === 'update' && change.outcome !== 'rejected' && fields.length === 0) {
    const { desired, ...rest } = change;
    return {
      ...rest,
      action: 'unchanged',
      before: null,
      after: null,
      submitted: null,
      fields,
      unknown: [],
      effects: [],
    };
  }
  const unknown = change.unknown.flatMap((pointer) => {
    const keys = counterpart(change.after, parsePointer(pointer), sides.after);
    return keys ? [toPointer(keys)] : [];
  });
  return { ...change, before: sides.before, after: sides.after, fields, unknown };
}

function asDrift({ pair }: Compared, fields: readonly FieldChange[]): Drift[] {
  const drifted = fields.map(({ path, before, after, manager }) => ({ path, desired: before, live: after, manager }));
  return drifted.length > 0 ? [{ ...pair.ref, fields: drifted }] : [];
}
