// What the two halves of strategic merging share: directives, and the patch metadata of a field.
import { isObject, own, type Json } from '../objects/json.js';
import type { Schema } from './schema.js';

export const DIRECTIVE = '$patch';
export const RETAIN_KEYS = '$retainKeys';
export const SET_ORDER = '$setElementOrder/';
export const DELETE_VALUES = '$deleteFromPrimitiveList/';

/** The tool itself cannot compute the patch, and fails on this object. */
export class PatchError extends Error {}

export interface Strategy {
  readonly merge: boolean;
  readonly replace: boolean;
  readonly retainKeys: boolean;
  readonly mergeKey: string | undefined;
}

export function strategyOf(field: Schema | undefined): Strategy {
  const words = field?.['x-kubernetes-patch-strategy']?.split(',') ?? [];
  return {
    merge: words.includes('merge'),
    replace: words.includes('replace'),
    retainKeys: words.includes('retainKeys'),
    mergeKey: field?.['x-kubernetes-patch-merge-key'],
  };
}

/** The merge key's value, or the item itself in a list of scalars, as text. */
export function identityOf(item: Json, mergeKey: string | undefined): string {
  if (!isObject(item)) return String(item);
  const value = mergeKey === undefined ? undefined : own(item, mergeKey);
  if (value === undefined) throw new PatchError(`a list item lacks its merge key "${mergeKey}"`);
  return String(value);
}

/** The first position of each identity in a list. */
export function positionsIn(list: readonly Json[], mergeKey: string | undefined): Map<string, number> {
  const entries = list.map((item, index) => [identityOf(item, mergeKey), index] as const);
  // In a Map the last entry for a key wins.
  return new Map(entries.reverse());
}

export function sortedLike(items: readonly Json[], order: readonly Json[], mergeKey: string | undefined): Json[] {
  const positions = positionsIn(order, mergeKey);
  const position = (item: Json): number => positions.get(identityOf(item, mergeKey)) ?? -1;
  return items.toSorted((a, b) => position(a) - position(b));
}
