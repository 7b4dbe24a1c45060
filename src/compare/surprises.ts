// Edits that the command will accept without doing what they say.
import { counterpart, counterpartValue, satisfies } from '../objects/counterpart.js';
import { differences, type Difference } from '../objects/differences.js';
import { entriesOf, equal, getIn, own } from '../objects/json.js';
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

function isLost(
  { path, beforeKeys, afterKeys, before: recorded, after: wanted, reordered }: Difference,
  states: States,
): boolean {
  const { previous, desired, submitted, before, after } = states;
  if (reordered || path[0] === 'apiVersion' || (previous?.apiVersion !== desired?.apiVersion && previous)) return false;
  if (afterKeys && wanted != null) {
    // What the tool itself overrides, by injection or a rebase rule, is as its user asked.
    if (!satisfies(counterpartValue(desired, afterKeys, submitted), wanted)) return false;
    const [was, is] = [before, after].map((state) => counterpartValue(desired, afterKeys, state));
    const isItem = typeof afterKeys.at(-1) === 'number';
    const list = isItem ? counterpartValue(desired, afterKeys.slice(0, -1), after) : undefined;
    return (
      equal(was, is) && !satisfies(is, wanted) && !Object.values(list ?? []).some((item) => satisfies(item, wanted))
    );
  }
  const liveKeys = previous && beforeKeys && counterpart(previous, beforeKeys, before);
  if (!liveKeys || recorded == null || ownersOf(states, liveKeys).foreign === undefined) return false;
  return (
    satisfies(getIn(before, liveKeys), recorded) &&
    equal(counterpartValue(before, liveKeys, after), getIn(before, liveKeys))
  );
}
