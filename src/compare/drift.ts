import { readOwners } from '../merge/ownership.js';
import { counterpartValue, satisfies } from '../objects/counterpart.js';
import { differences, type Difference } from '../objects/differences.js';
import {
  entriesOf,
  equal,
  getIn,
  isObject,
  lastPlaceFirst,
  removeIn,
  setIn,
  type Json,
  type Place,
} from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { isController, isControlPlane, RESTART_ANNOTATION } from '../plan/by-hand.js';
import { isForeign, ownersOf, type States } from './states.js';

export interface LastingDrift {
  /** The live object as it would be without the edits that will stay. */
  readonly undrifted: KubeObject;
  managerAt(liveKeys: Place | undefined): string | undefined;
}

/** `intended` is the desired object as the server would store it, where that is known. */
export function lastingDrift(states: States, intended: KubeObject | undefined): LastingDrift | undefined {
  const { before: live, after, desired, managedFields } = states;
  const isShared = readOwners(managedFields).some((owner) => isForeign(owner, states));
  if (states.isFoundInPlace || !live || !after || !desired || !(isShared || intended)) return undefined;

  const edits = leafDifferences(desired, live).filter((field) => isLastingEdit(field, states));
  const removals = intended ? lastingRemovals(differences(live, intended), states) : [];
  if (edits.length + removals.length === 0) return undefined;

  let undrifted = live;
  for (const { keys, wanted } of edits.toSorted((a, b) => lastPlaceFirst(a.keys, b.keys))) {
    undrifted = wanted == null ? removeIn(undrifted, keys) : setIn(undrifted, keys, wanted);
  }
  for (const { keys, wanted } of removals) undrifted = setIn(undrifted, keys, wanted ?? null);
  return { undrifted, managerAt: (keys) => ownersOf(states, keys).foreign };
}

/** Whether a person has set the field to something that the source does not say, and the command leaves it so. */
function isLastingEdit({ keys, wanted }: LiveField, states: States): boolean {
  const { before: live, after } = states;
  const value = getIn(live, keys);
  const { foreign } = ownersOf(states, keys);
  if (foreign === undefined || !equal(counterpartValue(live, keys, after), value)) return false;
  if (keys.at(-1) === RESTART_ANNOTATION || isControlPlane(foreign)) return false;
  return wanted == null ? !isController(foreign) : !satisfies(value, wanted);
}

/** Fields that the source has had all along, that the live object lacks, and that the command does not put back. */
function lastingRemovals(towardsIntended: readonly Difference[], { previous, desired, after }: States): LiveField[] {
  return towardsIntended.flatMap(({ before: value, after: wanted, afterKeys: keys = [] }) => {
    const isMissing = value === undefined && wanted !== null;
    const isPlainField = keys[0] !== 'status' && keys.every((key) => typeof key !== 'number');
    const staysMissing = getIn(after, keys) === undefined;
    const isAsRecorded = equal(getIn(previous, keys), getIn(desired, keys));
    return isMissing && isPlainField && staysMissing && isAsRecorded ? [{ keys, wanted }] : [];
  });
}

interface LiveField {
  /** In the live object. */
  readonly keys: Place;
  readonly wanted: Json | undefined;
}

/** A map that only live has is split into its entries, since each may have another owner. */
function leafDifferences(desired: KubeObject, live: KubeObject): LiveField[] {
  const split = (keys: Place, value: Json | undefined): LiveField[] =>
    isObject(value) && typeof keys.at(-1) !== 'number'
      ? entriesOf(value).flatMap(([key, child]) => split([...keys, key], child))
      : [{ keys, wanted: undefined }];
  return differences(desired, live).flatMap(({ before: wanted, after: value, afterKeys: keys, reordered }) => {
    if (!keys || reordered) return [];
    return wanted == null ? split(keys, value) : [{ keys, wanted }];
  });
}
