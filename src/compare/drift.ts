import { readOwners } from '../merge/ownership.js';
import { counterpartValue, satisfies } from '../objects/counterpart.js';
import { differences } from '../objects/differences.js';
import { entriesOf, equal, getIn, isObject, removeIn, setIn, type Json, type Place } from '../objects/json.js';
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
  const { before: live, after, desired, previous, managedFields } = states;
  const isShared = readOwners(managedFields).some((owner) => isForeign(owner, states));
  if (states.isFoundInPlace || !live || !after || !desired || !(isShared || intended)) return undefined;

  const edits = leafDifferences(desired, live).filter(({ keys, wanted }) => {
    const value = getIn(live, keys);
    const { foreign } = ownersOf(states, keys);
    if (foreign === undefined || !equal(counterpartValue(live, keys, after), value)) return false;
    if (keys.at(-1) === RESTART_ANNOTATION || isControlPlane(foreign)) return false;
    return wanted == null ? !isController(foreign) : !satisfies(value, wanted);
  });
  const removals = intended
    ? differences(live, intended).filter(
        ({ before, after: wanted, afterKeys = [] }) =>
          before === undefined &&
          wanted !== null &&
          afterKeys[0] !== 'status' &&
          !afterKeys.some((key) => typeof key === 'number') &&
          getIn(after, afterKeys) === undefined &&
          equal(getIn(previous, afterKeys), getIn(desired, afterKeys)),
      )
    : [];
  if (edits.length + removals.length === 0) return undefined;

  // Last first, so that taking an item out of a list moves none that is still to come.
  const inOrder = edits.toSorted((a, b) => compareKeys(b.keys, a.keys));
  const reverted = inOrder.reduce(
    (object, { keys, wanted }) => (wanted == null ? removeIn(object, keys) : setIn(object, keys, wanted)),
    live,
  );
  return {
    undrifted: removals.reduce(
      (object, { afterKeys = [], after: wanted }) => setIn(object, afterKeys, wanted ?? null),
      reverted,
    ),
    managerAt: (keys) => ownersOf(states, keys).foreign,
  };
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
  return differences(desired, live).flatMap(({ before, after, afterKeys, reordered }) =>
    !afterKeys || reordered ? [] : before == null ? split(afterKeys, after) : [{ keys: afterKeys, wanted: before }],
  );
}

function compareKeys(a: Place, b: Place): number {
  const at = a.findIndex((key, index) => key !== b[index]);
  const [left = '', right = ''] = [a[at], b[at]];
  return left < right ? -1 : left > right ? 1 : 0;
}
