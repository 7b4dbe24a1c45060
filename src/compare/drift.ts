import { readOwners } from '../merge/ownership.js';
import { counterpart, counterpartValue, isZero, satisfies } from '../objects/counterpart.js';
import { differences } from '../objects/differences.js';
import {
  entriesOf,
  equal,
  getIn,
  isList,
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

/** The server puts it on every namespace, and counts it as its creator's. */
const NAME_LABEL = 'kubernetes.io/metadata.name';

interface LastingDrift {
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
  const removals = intended ? lastingRemovals(intended, states) : [];
  if (edits.length + removals.length === 0) return undefined;

  let undrifted = live;
  for (const { keys, wanted } of edits.toSorted((a, b) => lastPlaceFirst(a.keys, b.keys))) {
    undrifted = wanted == null ? removeIn(undrifted, keys) : setIn(undrifted, keys, wanted);
  }
  // Undoing an edit may have moved a list's items, so the places are found anew.
  if (intended && removals.length > 0) {
    const missing = lastingRemovals(intended, { ...states, before: undrifted });
    const deepestFirst = missing.toSorted((a, b) => b.keys.length - a.keys.length);
    undrifted = deepestFirst.reduce(restoredIn, undrifted);
  }
  return { undrifted, managerAt: (keys) => ownersOf(states, keys).foreign };
}

/** Whether a person has set the field to something that the source does not say, and the command leaves it so. */
function isLastingEdit({ keys, wanted }: LiveField, states: States): boolean {
  const { before: live, after } = states;
  const value = getIn(live, keys);
  const { foreign } = ownersOf(states, keys);
  if (foreign === undefined || !equal(counterpartValue(live, keys, after), value)) return false;
  const isRoutine = keys.at(-1) === RESTART_ANNOTATION || keys.at(-1) === NAME_LABEL;
  if (isRoutine || isControlPlane(foreign)) return false;
  return wanted == null ? !isController(foreign) : !satisfies(value, wanted);
}

/** Fields that the source has had all along, that the live object lacks, and that the command does not put back. */
function lastingRemovals(intended: KubeObject, { previous, desired, before: live, after }: States): LiveField[] {
  return differences(live, intended).flatMap(({ before: value, after: wanted, afterKeys: keys = [] }) => {
    const inSource = counterpartValue(intended, keys, desired);
    // What the source does not say is a default, and a zero is left out of what is stored.
    if (value !== undefined || keys[0] === 'status' || isZero(inSource)) return [];
    const staysMissing = counterpartValue(intended, keys, after) === undefined;
    const isAsRecorded = equal(counterpartValue(intended, keys, previous), inSource);
    const parent = counterpart(intended, keys.slice(0, -1), live) ?? keys.slice(0, -1);
    return staysMissing && isAsRecorded ? [{ keys: [...parent, ...keys.slice(-1)], wanted }] : [];
  });
}

/** A list's item goes back in among the others. */
function restoredIn(object: KubeObject, { keys, wanted = null }: LiveField): KubeObject {
  const parent = keys.slice(0, -1);
  const list = getIn(object, parent);
  return isList(list)
    ? setIn(object, parent, list.toSpliced(Number(keys.at(-1)), 0, wanted))
    : setIn(object, keys, wanted);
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
