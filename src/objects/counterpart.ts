import { entriesOf, getIn, isList, isObject, own, type Json, type Key, type Place } from './json.js';
import { pairLists } from './list-pairs.js';
import { sameQuantity } from './quantity.js';

/** The place in `to` that corresponds to `keys` in `from`, following list items that stand elsewhere there. */
export function counterpart(from: Json | undefined, keys: Place, to: Json | undefined): Key[] | undefined {
  const found: Key[] = [];
  let here = from;
  let there = to;
  for (const key of keys) {
    const other = isList(here) && isList(there) ? partnerOf(here, Number(key), there) : key;
    if (other === undefined) return undefined;
    here = getIn(here, [key]);
    there = getIn(there, [other]);
    if (there === undefined) return undefined;
    found.push(other);
  }
  return found;
}

export function counterpartValue(from: Json | undefined, keys: Place, to: Json | undefined): Json | undefined {
  const found = counterpart(from, keys, to);
  return found && getIn(to, found);
}

/** Pairing is asked for once for each changed item, so without this a long list would take quadratic time. */
const pairings = new WeakMap<readonly Json[], WeakMap<readonly Json[], (number | undefined)[]>>();

function partnerOf(list: readonly Json[], index: number, other: readonly Json[]): number | undefined {
  const known = pairings.get(list) ?? new WeakMap<readonly Json[], (number | undefined)[]>();
  let partners = known.get(other);
  if (!partners) {
    partners = [];
    for (const pair of pairLists(list, other).pairs) {
      if (pair.beforeIndex !== undefined) partners[pair.beforeIndex] = pair.afterIndex;
    }
    pairings.set(list, known.set(other, partners));
  }
  return partners[index];
}

/** Whether a value is one that the server leaves out of a stored object. */
export function isZero(value: Json | undefined): boolean {
  if (isObject(value)) return Object.values(value).every(isZero);
  return isList(value) ? value.length === 0 : !value;
}

/** Whether `stored` is what `asked` becomes, give or take defaults, zero values and the spelling of quantities. */
export function satisfies(stored: Json | undefined, asked: Json | undefined): boolean {
  if (asked == null || stored === asked) return true;
  if (stored == null) return isZero(asked);
  if (isObject(asked)) {
    return isObject(stored) && entriesOf(asked).every(([key, item]) => satisfies(own(stored, key), item));
  }
  if (!isList(asked)) return sameQuantity(stored, asked);
  if (!isList(stored)) return false;
  return asked.every(
    (item, index) => satisfies(stored[index], item) || satisfies(counterpartValue(asked, [index], stored), item),
  );
}
