// Which differences between a planned state and the live one count as departures. Pure.
import { counterpartValue, isZero, satisfies } from '../../objects/counterpart.js';
import type { Difference } from '../../objects/differences.js';
import { equal } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import { formatPath, isWithin, toPointer, valueAt } from '../../objects/path.js';
import { RESTART_ANNOTATION } from '../../plan/by-hand.js';
import { isChanged } from '../../plan/summary.js';
import type { Change, DepartingField, Mode } from '../../plan/types.js';
import { deployersOf, isControllerOf, ownersAt } from './writers.js';

/** What may keep a plan from holding every field. */
export interface PlanLimits {
  readonly mode: Mode;
  /** A rule that is not at hand may have taken fields out of the plan. */
  readonly mayHide: boolean;
}

/** An object that is there, and that the plan has a state for. */
export interface Compared {
  readonly change: Change;
  readonly live: KubeObject;
  /** The live content, with the plan's placeholders and not yet masked. */
  readonly overlaid: KubeObject;
}

const KEPT_BY_OTHERS = ['/metadata/finalizers', '/metadata/ownerReferences'];

export function departingFields(found: readonly Difference[], one: Compared, limits: PlanLimits): DepartingField[] {
  return found.flatMap((difference): DepartingField[] => {
    const { path, before: expected, after: value, afterKeys } = difference;
    const managers = ownersAt(one.live, afterKeys).map(({ manager }) => manager);
    const isByControllers = managers.length > 0 && managers.every((manager) => isControllerOf(one.live, manager));
    if (isByControllers || isExcused(difference, one) || isBeyondThePlan(difference, managers, one, limits)) return [];
    return [{ path: formatPath(path), expected, found: value, manager: managers.at(-1) }];
  });
}

function isExcused(difference: Difference, { change, overlaid }: Compared): boolean {
  const { path, before: expected, beforeKeys, afterKeys, reordered } = difference;
  const pointer = toPointer(beforeKeys ?? afterKeys ?? []);
  const wasUnknown = change.unknown.some((unknown) => isWithin(pointer, unknown));
  const isOnlyMaskedNow = expected !== undefined && !reordered && equal(expected, valueAt(overlaid, path));
  const isRestart = formatPath(path).includes(RESTART_ANNOTATION);
  const isAddedByOthers = expected === undefined && KEPT_BY_OTHERS.some((kept) => isWithin(pointer, kept));
  return wasUnknown || isOnlyMaskedNow || isRestart || isAddedByOthers;
}

/** An estimate lacks what the server adds, and a plan lacks what its rules hide. */
function isBeyondThePlan(
  { path, before: expected, after: value, beforeKeys }: Difference,
  managers: readonly string[],
  { change, live }: Compared,
  { mode, mayHide }: PlanLimits,
): boolean {
  if (!isChanged(change)) return false;
  const isExact = change.evidence === 'server' && mode !== 'full';
  if (expected !== undefined) {
    const isAsked = !isZero(beforeKeys && counterpartValue(change.after, beforeKeys, change.submitted));
    const isGuess = !isAsked && managers.every((manager) => deployersOf(change, live).includes(manager));
    return !isExact && (satisfies(value, expected) || isGuess);
  }
  const wasToGo = change.fields.some((field) => field.path === formatPath(path) && field.cause !== 'server');
  if (wasToGo && change.outcome === 'applied') return false;
  if (mayHide || mode === 'source' || mode === 'full') return true;
  return !isExact && managers.every((manager) => deployersOf(change, live).includes(manager));
}
