// Applies the user's rules to findings, and counts what they hide.
import { effectsLeft } from '../compare/effects.js';
import { explainLike, fieldChanges } from '../compare/fields.js';
import { counterpart } from '../objects/counterpart.js';
import { keyOf } from '../objects/object.js';
import { parsePointer, toPointer } from '../objects/path.js';
import type { Sides } from '../objects/sides.js';
import { casesIn, keyOfCase, type Gated } from '../plan/gate-cases.js';
import { isChanged } from '../plan/summary.js';
import type { Change, Drift, FieldChange, Hidden, Mode, Unchecked } from '../plan/types.js';
import type { Rules } from '../rules/rules.js';
import type { Compared, Finding } from './findings.js';
import type { HiddenCase } from './gating.js';
import type { PlanOptions } from './options.js';

interface Found {
  readonly findings: readonly Finding[];
  /** Each hook against the last revision's. Rules act on these too, but gates do not. */
  readonly hookFindings: readonly Finding[];
  readonly unchecked: readonly Unchecked[];
}

/** What the rules leave. In each list, undefined stands for a finding that they leave out. */
interface Left {
  readonly changes: readonly (Change | undefined)[];
  readonly hookChanges: readonly (Change | undefined)[];
  readonly drift: readonly Drift[];
  readonly unchecked: readonly Unchecked[];
}

interface Ruled extends Left {
  readonly hidden?: Hidden;
  readonly hiddenCases?: readonly HiddenCase[];
}

export async function ruled(found: Found, { rules, trustedRules, mode }: PlanOptions): Promise<Ruled> {
  const kept = await leftBy(rules, found);
  if (!rules) return kept;
  const inView = (change: Change | undefined): Change | undefined =>
    change && rules.shows(change) ? change : undefined;
  const shown: Left = {
    changes: kept.changes.map(inView),
    hookChanges: kept.hookChanges.map(inView),
    drift: kept.drift.filter((drift) => rules.shows(drift)),
    unchecked: kept.unchecked,
  };
  const withoutFoundFile = trustedRules && (await leftBy(trustedRules, found));
  const hiddenCases = [
    ...casesBetween(kept, shown, mode, 'view-filter'),
    ...(withoutFoundFile ? casesBetween(withoutFoundFile, kept, mode, 'found-file') : []),
  ];
  const hidden = hiddenAmong([...found.findings, ...found.hookFindings], [...shown.changes, ...shown.hookChanges]);
  return {
    ...shown,
    ...(hidden.objects + hidden.fields > 0 && { hidden }),
    ...(hiddenCases.length > 0 && { hiddenCases }),
  };
}

async function leftBy(rules: Rules | undefined, { findings, hookFindings, unchecked }: Found): Promise<Left> {
  const all = [...findings, ...hookFindings];
  const drifts = findings.flatMap(({ drift }) => drift ?? []);
  const filtered = await rules?.filter([
    ...all.map(({ compared }) => compared.pair),
    ...drifts.map(({ pair }) => pair),
  ]);
  const left = all.map(({ change }, index) => (filtered ? narrowed(change, filtered[index] ?? null) : change));
  const drift = drifts.flatMap((compared, index) => {
    if (!filtered) return asDrift(compared, compared.fields);
    const sides = filtered[all.length + index];
    return sides ? asDrift(compared, fieldChanges(sides, explainLike(compared.fields))) : [];
  });
  const changes = left.slice(0, findings.length);
  const isHidden = (change: Change, index: number): boolean => isChanged(change) && !isStillChanged(changes[index]);
  const hiddenKeys = new Set(
    findings
      .map(({ change }) => change)
      .filter(isHidden)
      .map(keyOf),
  );
  return {
    changes,
    hookChanges: left.slice(findings.length),
    drift,
    unchecked: unchecked.filter(({ object }) => !object || !hiddenKeys.has(keyOf(object))),
  };
}

function isStillChanged(change: Change | undefined): boolean {
  return change !== undefined && isChanged(change);
}

function hiddenAmong(findings: readonly Finding[], shown: readonly (Change | undefined)[]): Hidden {
  const hidden = { objects: 0, fields: 0 };
  findings.forEach(({ change }, index) => {
    if (isChanged(change) && !isStillChanged(shown[index])) hidden.objects++;
    hidden.fields += Math.max(0, change.fields.length - (shown[index]?.fields.length ?? 0));
  });
  return hidden;
}

/** The cases that are in `more` and not in `fewer`. */
function casesBetween(more: Left, fewer: Left, mode: Mode, hiddenBy: HiddenCase['hiddenBy']): HiddenCase[] {
  const gatedOf = ({ changes, drift, unchecked }: Left): Gated => ({
    changes: changes.filter((change) => change !== undefined),
    drift,
    unchecked,
    problems: [],
  });
  const left = new Set(casesIn(gatedOf(fewer), mode).map(keyOfCase));
  return casesIn(gatedOf(more), mode)
    .filter((found) => !left.has(keyOfCase(found)))
    .map((found) => ({ ...found, hiddenBy }));
}

function narrowed(change: Change, sides: Sides | null): Change | undefined {
  if (!sides) return undefined;
  if (!isChanged(change)) return change;
  const fields = fieldChanges(sides, explainLike(change.fields));
  const { desired, lostData, ...rest } = change;
  if (change.action === 'update' && change.outcome !== 'rejected' && fields.length === 0) {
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
  const effects = effectsLeft(change, sides);
  return {
    ...rest,
    before: sides.before,
    after: sides.after,
    ...(desired && { desired }),
    fields,
    unknown,
    effects,
    ...(lostData && effects.includes('loses-data') && { lostData }),
  };
}

function asDrift({ pair }: Compared, fields: readonly FieldChange[]): Drift[] {
  const drifted = fields.map(({ path, before, after, manager }) => ({ path, desired: before, live: after, manager }));
  return drifted.length > 0 ? [{ ...pair.ref, fields: drifted }] : [];
}
