import { counterpartValue, isZero, satisfies } from '../objects/counterpart.js';
import type { Difference } from '../objects/differences.js';
import { equal, getIn, type Json, type Place } from '../objects/json.js';
import { isWithin, toPointer } from '../objects/path.js';
import { RESTART_ANNOTATION } from '../plan/by-hand.js';
import type { FieldChange } from '../plan/types.js';
import { ownersOf, type States } from './states.js';

/** Why a field differs between live and predicted. Only the difference's places are read, so it may come from masked states. */
export function explain(difference: Difference, states: States): Pick<FieldChange, 'cause' | 'manager'> {
  const { path, beforeKeys, afterKeys } = difference;
  const owners = ownersOf(states, beforeKeys);
  const found = causeOf(beforeKeys, afterKeys, states, owners.foreign !== undefined);
  const isNoDrift = states.isFoundInPlace || path.at(-1) === RESTART_ANNOTATION;
  const cause = found === 'drift-reverted' && isNoDrift ? 'edit' : found;
  return owners.any ? { cause, manager: owners.any } : { cause };
}

function causeOf(
  beforeKeys: Place | undefined,
  afterKeys: Place | undefined,
  states: States,
  isForeign: boolean,
): FieldChange['cause'] {
  const { previous, desired, submitted, before, after, unknown } = states;
  if (afterKeys && unknown.some((pointer) => isWithin(toPointer(afterKeys), pointer))) return 'unknown';
  const seenFromBefore = (source: Json): Json | undefined => beforeKeys && counterpartValue(before, beforeKeys, source);
  const seenFromAfter = (source: Json): Json | undefined => afterKeys && counterpartValue(after, afterKeys, source);
  const wanted = afterKeys ? seenFromAfter(desired) : seenFromBefore(desired);
  const recorded = seenFromBefore(previous) ?? seenFromAfter(previous);
  const value = afterKeys && getIn(after, afterKeys);

  if (value !== undefined && wanted == null) {
    // Not from the manifest: metadata that the tool injects, the default of a field that was taken out, or admission.
    const isInjected = seenFromAfter(submitted) !== undefined;
    return isInjected || (recorded != null && beforeKeys) ? 'edit' : 'server';
  }
  if (value !== undefined && !satisfies(value, wanted)) return 'server';
  if (!previous)
    return isForeign ? 'drift-reverted' : value === undefined && wanted != null && !isZero(wanted) ? 'server' : 'edit';
  if (!equal(recorded ?? null, wanted ?? null)) return 'edit';
  // The source is as it was, so the cluster has moved away from it, unless the server drops a field that it had added.
  if (value === undefined && wanted == null) return isForeign ? 'drift-reverted' : 'server';
  return value === undefined && !isZero(wanted) ? 'server' : 'drift-reverted';
}
