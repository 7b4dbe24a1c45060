// Sets the parts of the approved plan beside those of the new one. Pure.
import { differences } from '../../objects/differences.js';
import { groupBy } from '../../objects/grouping.js';
import type { Json } from '../../objects/json.js';
import { formatPath } from '../../objects/path.js';
import { UNKNOWN } from '../../plan/placeholders.js';
import type { DepartingField } from '../../plan/types.js';

/** Items with the same key, in turn: objects with generated names may share one. */
export function paired<T>(
  approved: readonly T[],
  now: readonly T[],
  keyOfItem: (item: T) => string,
): (readonly [T | undefined, T | undefined])[] {
  const isApproved = new Set(approved);
  return groupBy([...now, ...approved], keyOfItem).flatMap((same) => {
    const was = same.filter((item) => isApproved.has(item));
    const is = same.filter((item) => !isApproved.has(item));
    return Array.from({ length: Math.max(was.length, is.length) }, (_, index) => [was[index], is[index]] as const);
  });
}

/** What was unknown when it was approved may be anything now. */
export function fieldsBetween(expected: Json | undefined, found: Json | undefined): DepartingField[] {
  return differences(expected, found)
    .filter(({ before }) => before !== UNKNOWN)
    .map(({ path, before, after }) => ({ path: formatPath(path), expected: before, found: after }));
}
