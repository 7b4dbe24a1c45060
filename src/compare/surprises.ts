// Edits that the command will accept without doing what they say.
import { counterpart, counterpartValue, satisfies } from '../objects/counterpart.js';
import { differences, type Difference } from '../objects/differences.js';
import { entriesOf, equal, getIn, own, type Json, type Place } from '../objects/json.js';
import { formatPath } from '../objects/path.js';
import { isSecret } from '../objects/secret.js';
import { problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import { ownersOf, type States } from './states.js';

/** `explained` holds the paths that other problems already speak of. */
export function surprises(states: States, explained: readonly string[]): Problem[] {
  const { ref, previous, desired, before, after } = states;
  if (!desired || !before || !after) return [];
  const staying = isSecret(ref)
    ? entriesOf(own(previous, 'data')).filter(
        ([key]) => own(desired.data, key) === undefined && own(after.data, key) !== undefined,
      )
    : [];
  const keyProblems = staying.map(([key]) =>
    problemOf('secret-key-stays', `the key "${key}" leaves the manifest, but stays in the Secret with its old value`, {
      object: ref,
      path: formatPath(['data', key]),
      hint: 'Removing a key from stringData does not remove it from data. Delete it by hand, or write the Secret with data.',
    }),
  );

  const lastKeys = new Set(explained.map((path) => path.slice(path.lastIndexOf('.') + 1)));
  const lost = differences(previous ?? before, desired).filter(
    (edit) =>
      isLost(edit, states) &&
      !edit.path.some((key) => lastKeys.has(String(key))) &&
      !(staying.length > 0 && edit.path[0] === 'data' && edit.after === undefined),
  );
  return [
    ...keyProblems,
    ...lost.map(({ path, after: wanted }): Problem =>
      problemOf(
        'edit-has-no-effect',
        `the ${wanted == null ? 'removal of' : 'edit to'} ${formatPath(path)} will have no effect`,
        {
          object: ref,
          path: formatPath(path),
          hint:
            wanted == null
              ? 'Another field manager has set it too.'
              : "The tool's merge or the server discards it. Replace the object, or use server-side apply.",
        },
      ),
    ),
  ];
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
