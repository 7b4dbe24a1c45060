import { equal, isEmpty, isList, isObject, keysOfBoth, own, type Json, type Key, type Place } from './json.js';
import { pairLists } from './list-pairs.js';
import type { Path } from './path.js';

/** One place where two values differ. A side is undefined where it has nothing. */
export interface Difference {
  readonly path: Path;
  readonly before: Json | undefined;
  readonly after: Json | undefined;
  /** Where the place is on each side that has it. */
  readonly beforeKeys: Place | undefined;
  readonly afterKeys: Place | undefined;
  /** The items of a keyed list changed their order. Both sides then hold the items' keys, in order. */
  readonly reordered?: true;
}

/** Each entry of these maps has its own owner and cause, so it counts by itself even where the whole map comes or goes. */
export function withOpenMap(
  key: unknown,
  before: Json | undefined,
  after: Json | undefined,
): [Json | undefined, Json | undefined] {
  const isOpened =
    (key === 'labels' || key === 'annotations' || key === 'data') &&
    isObject(before ?? after) &&
    !isEmpty(before ?? after);
  return isOpened && before !== null && after !== null ? [before ?? {}, after ?? {}] : [before, after];
}

/** The outermost added and removed values and the innermost changed ones, with list items matched by `pairLists`. */
export function differences(before: Json | undefined, after: Json | undefined): Difference[] {
  const found: Difference[] = [];
  const visit = (here: Difference): void => {
    const { path } = here;
    const [was, is] = withOpenMap(path.at(-1), here.before, here.after);
    const descend = (
      segment: Path[number],
      [oldKey, newKey]: readonly (Key | undefined)[],
      [a, b]: readonly (Json | undefined)[],
    ): void => {
      if (equal(a, b)) return;
      const beforeKeys = a === undefined ? undefined : [...(here.beforeKeys ?? []), oldKey ?? 0];
      const afterKeys = b === undefined ? undefined : [...(here.afterKeys ?? []), newKey ?? 0];
      visit({ path: [...path, segment], before: a, after: b, beforeKeys, afterKeys });
    };
    if (isObject(was) && isObject(is)) {
      for (const key of keysOfBoth(was, is)) descend(key, [key, key], [own(was, key), own(is, key)]);
    } else if (isList(was) && isList(is)) {
      const { pairs, reordered } = pairLists(was, is);
      if (reordered) {
        const order = (side: 'beforeIndex' | 'afterIndex'): string[] =>
          pairs
            .filter((pair) => pair[side] !== undefined)
            .sort((a, b) => (a[side] ?? 0) - (b[side] ?? 0))
            .map(({ segment }) => Object.values(segment).join('/'));
        found.push({ ...here, before: order('beforeIndex'), after: order('afterIndex'), reordered });
      }
      for (const pair of pairs) descend(pair.segment, [pair.beforeIndex, pair.afterIndex], [pair.before, pair.after]);
    } else {
      found.push(here);
    }
  };
  if (!equal(before, after)) visit({ path: [], before, after, beforeKeys: [], afterKeys: [] });
  return found;
}
