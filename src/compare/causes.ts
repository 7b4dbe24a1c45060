import { counterpartValue, isZero, satisfies } from '../objects/counterpart.js';
import type { Difference } from '../objects/differences.js';
import { equal, getIn, type Json } from '../objects/json.js';
import { isWithin, toPointer } from '../objects/path.js';
import { RESTART_ANNOTATION } from '../plan/by-hand.js';
import type { Cause, FieldChange } from '../plan/types.js';
import { ownersOf, type States } from './states.js';

/** What the sources say of one changed field. Each is undefined where its state lacks the field. */
interface FieldHistory {
  /** In the tool's record of its last deploy. */
  readonly recorded: Json | undefined;
  /** In the manifest. */
  readonly wanted: Json | undefined;
  /** In the request. */
  readonly submitted: Json | undefined;
  readonly predicted: Json | undefined;
  readonly isLive: boolean;
  /** Whether the tool has a record of the object at all. */
  readonly hasRecord: boolean;
  /** Whether a manager other than the tool owns the live field. */
  readonly isForeign: boolean;
}

/** Why a field differs between live and predicted. Only the difference's places are read, so it may come from masked states. */
export function explain(difference: Difference, states: States): Pick<FieldChange, 'cause' | 'manager'> {
  const owners = ownersOf(states, difference.beforeKeys);
  const cause = causeOf(difference, states, owners.foreign !== undefined);
  return owners.any ? { cause, manager: owners.any } : { cause };
}

function causeOf(difference: Difference, states: States, isForeign: boolean): Cause {
  const { path, afterKeys } = difference;
  if (afterKeys && states.unknown.some((pointer) => isWithin(toPointer(afterKeys), pointer))) return 'unknown';
  const history = historyOf(difference, states, isForeign);
  const cause = history.predicted === undefined ? causeOfRemoval(history) : causeOfValue(history);
  const cannotBeDrift = states.isFoundInPlace || path.at(-1) === RESTART_ANNOTATION;
  return cause === 'drift-reverted' && cannotBeDrift ? 'edit' : cause;
}

function historyOf({ beforeKeys, afterKeys }: Difference, states: States, isForeign: boolean): FieldHistory {
  const { previous, desired, submitted, before, after } = states;
  const seenFromBefore = (source: Json): Json | undefined => beforeKeys && counterpartValue(before, beforeKeys, source);
  const seenFromAfter = (source: Json): Json | undefined => afterKeys && counterpartValue(after, afterKeys, source);
  return {
    recorded: seenFromBefore(previous) ?? seenFromAfter(previous),
    wanted: afterKeys ? seenFromAfter(desired) : seenFromBefore(desired),
    submitted: seenFromAfter(submitted),
    predicted: afterKeys && getIn(after, afterKeys),
    isLive: beforeKeys !== undefined,
    hasRecord: previous !== null,
    isForeign,
  };
}

/** For a field that is added, or gets another value. */
function causeOfValue(history: FieldHistory): Cause {
  const { recorded, wanted, submitted, predicted, isLive, hasRecord, isForeign } = history;
  if (wanted == null) {
    const isInjectedByTool = submitted !== undefined;
    const returnsToDefault = recorded != null && isLive;
    return isInjectedByTool || returnsToDefault ? 'edit' : 'server';
  }
  if (!satisfies(predicted, wanted)) return 'server';
  if (!hasRecord) return isForeign ? 'drift-reverted' : 'edit';
  // If the source is as it was, it is the cluster that has moved.
  return isEdited(history) ? 'edit' : 'drift-reverted';
}

function causeOfRemoval(history: FieldHistory): Cause {
  const { wanted, hasRecord, isForeign } = history;
  const isDroppedByServer = !isZero(wanted);
  if (!hasRecord) {
    if (isForeign) return 'drift-reverted';
    return isDroppedByServer ? 'server' : 'edit';
  }
  if (isEdited(history)) return 'edit';
  // No source has ever had it, so either someone added it, or the server did.
  if (wanted == null) return isForeign ? 'drift-reverted' : 'server';
  return isDroppedByServer ? 'server' : 'drift-reverted';
}

function isEdited({ recorded, wanted }: FieldHistory): boolean {
  return !equal(recorded ?? null, wanted ?? null);
}
