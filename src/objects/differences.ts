import {
  isEmpty,
  isList,
  isObject,
  keysOfBoth,
  own,
  rememberingEqual,
  type Json,
  type Key,
  type Place,
} from './json.js';
import { pairLists, type ItemPair } from './list-pairs.js';
import type { Path, Segment } from './path.js';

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

/** A map's entry or a list's item, on both sides. A key counts only on a side that has the child. */
interface ChildPair extends Pick<Difference, 'before' | 'after'> {
  readonly segment: Segment;
  readonly beforeKey: Key;
  readonly afterKey: Key;
}

function keysInOrder(pairs: readonly ItemPair[], index: 'beforeIndex' | 'afterIndex'): string[] {
  return pairs
    .filter((pair) => pair[index] !== undefined)
    .sort((a, b) => (a[index] ?? 0) - (b[index] ?? 0))
    .map(({ segment }) => Object.values(segment).join('/'));
}

/** The outermost added and removed values and the innermost changed ones, with list items matched by `pairLists`. */
export function differences(before: Json | undefined, after: Json | undefined): Difference[] {
  const found: Difference[] = [];
  const equal = rememberingEqual();
  const visit = (here: Difference): void => {
    const { path } = here;
    const [was, is] = withOpenMap(path.at(-1), here.before, here.after);
    const descend = (child: ChildPair): void => {
      if (equal(child.before, child.after)) return;
      const beforeKeys = child.before === undefined ? undefined : [...(here.beforeKeys ?? []), child.beforeKey];
      const afterKeys = child.after === undefined ? undefined : [...(here.afterKeys ?? []), child.afterKey];
      visit({ path: [...path, child.segment], before: child.before, after: child.after, beforeKeys, afterKeys });
    };
    if (isObject(was) && isObject(is)) {
      for (const key of keysOfBoth(was, is)) {
        descend({ segment: key, beforeKey: key, afterKey: key, before: own(was, key), after: own(is, key) });
      }
    } else if (isList(was) && isList(is)) {
      const { pairs, reordered } = pairLists(was, is);
      if (reordered) {
        found.push({
          ...here,
          before: keysInOrder(pairs, 'beforeIndex'),
          after: keysInOrder(pairs, 'afterIndex'),
          reordered,
        });
      }
      for (const pair of pairs) {
        descend({ ...pair, beforeKey: pair.beforeIndex ?? 0, afterKey: pair.afterIndex ?? 0 });
      }
    } else {
      found.push(here);
    }
  };
  if (!equal(before, after)) visit({ path: [], before, after, beforeKeys: [], afterKeys: [] });
  return found;
}
