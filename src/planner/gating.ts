// Holds targets to the run's gates, and records what trips them and what is accepted.
import { inTarget } from '../plan/about.js';
import { casesIn } from '../plan/gate-cases.js';
import type { AcceptedCase, GateCase, GateRecord, Mode, Target } from '../plan/types.js';
import { accepts, type GatePolicy } from '../rules/gate-policy.js';

/** A case that is not in the plan, and yet counts. */
export interface HiddenCase extends GateCase {
  readonly hiddenBy: 'view-filter' | 'found-file';
}

/** A target before the plan is put together. */
export interface PlannedTarget extends Target {
  readonly hiddenCases?: readonly HiddenCase[];
}

interface Ruling {
  readonly tripped?: GateCase;
  readonly accepted?: AcceptedCase;
  /** Whether it would trip its gate if a flag gave that, as one of `kplan show` may. */
  readonly holdsAgainstFlag: boolean;
}

export const NO_GATES: GatePolicy = { given: [], inFile: [], acceptances: [] };

export function gated(
  planned: readonly PlannedTarget[],
  policy: GatePolicy,
  mode: Mode,
): { readonly targets: Target[]; readonly gates?: GateRecord } {
  const failOn = [...new Set([...policy.given, ...policy.inFile])];
  const isIdle = failOn.length === 0 && policy.acceptances.length === 0;
  const judged = planned.map(({ hiddenCases = [], ...target }) => {
    const shown = isIdle ? [] : casesIn(target, mode).map((found) => rulingOn(found, undefined, policy));
    const names = inTarget(target);
    const hidden = hiddenCases.map(({ hiddenBy, ...found }) => rulingOn({ ...found, ...names }, hiddenBy, policy));
    const holding = hiddenCases.filter((_, index) => hidden[index]?.holdsAgainstFlag);
    const gatesOutOfView = [...new Set(holding.map(({ gate }) => gate))];
    return {
      target: { ...target, ...(gatesOutOfView.length > 0 && { gatesOutOfView }) },
      rulings: [...shown, ...hidden],
    };
  });
  const rulings = judged.flatMap((one) => one.rulings);
  const tripped = rulings.flatMap((ruling) => ruling.tripped ?? []);
  const accepted = rulings.flatMap((ruling) => ruling.accepted ?? []);
  const targets = judged.map(({ target }) => target);
  return failOn.length + accepted.length > 0 ? { targets, gates: { failOn, tripped, accepted } } : { targets };
}

function rulingOn(found: GateCase, hiddenBy: HiddenCase['hiddenBy'] | undefined, policy: GatePolicy): Ruling {
  const { foundFile, acceptances } = policy;
  const isGiven = policy.given.some((gate) => gate === found.gate);
  const isInFile = policy.inFile.some((gate) => gate === found.gate);
  const reason = acceptances.find((acceptance) => accepts(acceptance, found))?.reason;
  const trippedBecause = (detail: string): Ruling => ({ tripped: { ...found, detail }, holdsAgainstFlag: true });
  const overruled = (verb: string): Ruling =>
    trippedBecause(`${foundFile} ${verb} this, but opens a gate of --fail-on only if --config names it`);

  if (hiddenBy === 'found-file') return isGiven ? overruled('hides') : { holdsAgainstFlag: true };
  if (reason !== undefined && foundFile === undefined) {
    return { accepted: { ...found, reason }, holdsAgainstFlag: false };
  }
  if (reason !== undefined) {
    return isGiven
      ? overruled('accepts')
      : { accepted: { ...found, reason, forFileGatesOnly: true }, holdsAgainstFlag: true };
  }
  if (!isGiven && !isInFile) return { holdsAgainstFlag: true };
  return hiddenBy
    ? trippedBecause('a view filter leaves it out of the plan')
    : { tripped: found, holdsAgainstFlag: true };
}
