// Edits that the command will accept without doing what they say.
import { counterpart, counterpartValue, satisfies } from '../objects/counterpart.js';
import { differences, type Difference } from '../objects/differences.js';
import { entriesOf, equal, getIn, own, type Json, type Place } from '../objects/json.js';
import type { Ref } from '../objects/object.js';
import { formatPath } from '../objects/path.js';
import { isSecret } from '../objects/secret.js';
import { problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import { ownersOf, type States } from './states.js';

/** `explained` holds the paths that other problems already speak of. */
export function surprises(states: States, explained: readonly string[]): Problem[] {
  const { ref, previous, desired, before, after } = states;
  if (!desired || !before || !after) return [];
  const stays = (key: string): boolean => own(desired.data, key) === undefined && own(after.data, key) !== undefined;
  const recordedKeys = isSecret(ref) ? entriesOf(own(previous, 'data')).map(([key]) => key) : [];
  const stayingKeys = recordedKeys.filter(stays);

  const explainedKeys = new Set(explained.map((path) => path.slice(path.lastIndexOf('.') + 1)));
  const isExplained = ({ path, after: wanted }: Difference): boolean =>
    path.some((key) => explainedKeys.has(String(key))) ||
    (stayingKeys.length > 0 && path[0] === 'data' && wanted === undefined);
  const lost = differences(previous ?? before, desired).filter((edit) => isLost(edit, states) && !isExplained(edit));
  return [...stayingKeys.map((key) => keyStays(ref, key)), ...lost.map((edit) => hasNoEffect(ref, edit))];
}

function keyStays(object: Ref, key: string): Problem {
  const message = `the key "${key}" leaves the manifest, but stays in the Secret with its old value`;
  return problemOf('secret-key-stays', message, {
    object,
    path: formatPath(['data', key]),
    hint: 'Removing a key from stringData does not remove it from data. Delete it by hand, or write the Secret with data.',
  });
}

function hasNoEffect(object: Ref, edit: Difference): Problem {
  const path = formatPath(edit.path);
  const isRemoval = edit.after == null;
  const message = `the ${isRemoval ? 'removal of' : 'edit to'} ${path} will have no effect`;
  const hint = isRemoval
    ? 'Another field manager has set it too.'
    : "The tool's merge or the server discards it. Replace the object, or use server-side apply.";
  return problemOf('edit-has-no-effect', message, { object, path, hint });
}

function isLost(edit: Difference, states: States): boolean {
  const { previous, desired } = states;
  const movesVersion =
    edit.path[0] === 'apiVersion' || (previous !== null && previous.apiVersion !== desired?.apiVersion);
  if (edit.reordered || movesVersion) return false;
  return edit.afterKeys && edit.after != null
    ? isValueLost(edit.afterKeys, edit.after, states)
    : isRemovalLost(edit, states);
}

/** `keys` is a place in the manifest. */
function isValueLost(keys: Place, wanted: Json, { desired, submitted, before, after }: States): boolean {
  // What the tool itself overrides, by injection or a rebase rule, is as its user asked.
  if (!satisfies(counterpartValue(desired, keys, submitted), wanted)) return false;
  const predicted = counterpartValue(desired, keys, after);
  const changes = !equal(counterpartValue(desired, keys, before), predicted);
  if (changes || satisfies(predicted, wanted)) return false;
  // An item may have ended up elsewhere in its list.
  const list = typeof keys.at(-1) === 'number' ? counterpartValue(desired, keys.slice(0, -1), after) : undefined;
  return !Object.values(list ?? []).some((item) => satisfies(item, wanted));
}

function isRemovalLost({ beforeKeys, before: recorded }: Difference, states: States): boolean {
  const { previous, before, after } = states;
  const liveKeys = previous && beforeKeys && counterpart(previous, beforeKeys, before);
  if (!liveKeys || recorded == null || ownersOf(states, liveKeys).foreign === undefined) return false;
  const value = getIn(before, liveKeys);
  return satisfies(value, recorded) && equal(counterpartValue(before, liveKeys, after), value);
}
