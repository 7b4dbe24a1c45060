import { addTo, type Group } from '../../objects/grouping.js';
import { isList, isObject, own, type Json, type JsonObject } from '../../objects/json.js';
import { pairLists, type ItemPair } from '../../objects/list-pairs.js';
import type { Segment } from '../../objects/path.js';
import { alignSequences } from '../../objects/sequence-diff.js';

/** An entry of a map or an item of a list, on both sides. */
export interface Child {
  readonly segment: Segment;
  readonly before: Json | undefined;
  readonly after: Json | undefined;
  /** Its indexes before and after, for an item that changes places with others. */
  readonly move?: readonly [number, number];
}

/** In the new order, each removed one where it stood. Undefined unless both sides are maps, or both lists. */
export function childrenOf(before: Json | undefined, after: Json | undefined): Child[] | undefined {
  if (isObject(before) && isObject(after)) {
    return keysInOrder(before, after).map((key) => ({
      segment: key,
      before: own(before, key),
      after: own(after, key),
    }));
  }
  if (!isList(before) || !isList(after)) return undefined;
  const { pairs, reordered } = pairLists(before, after);
  const moved = reordered ? movedItems(pairs) : undefined;
  return pairs.map((pair) =>
    moved?.has(pair) ? { ...pair, move: [pair.beforeIndex ?? 0, pair.afterIndex ?? 0] } : pair,
  );
}

function keysInOrder(before: JsonObject, after: JsonObject): string[] {
  const removedAfter = new Map<string | undefined, Group<string>>();
  let kept: string | undefined;
  for (const key of Object.keys(before)) {
    if (own(after, key) !== undefined) kept = key;
    else if (before[key] !== undefined) addTo(removedAfter, kept, key);
  }
  const keys = Object.keys(after).filter((key) => after[key] !== undefined);
  return [...(removedAfter.get(undefined) ?? []), ...keys.flatMap((key) => [key, ...(removedAfter.get(key) ?? [])])];
}

/** The fewest items whose moving explains the new order. */
function movedItems(pairs: readonly ItemPair[]): Set<ItemPair> {
  const kept = pairs.filter((pair) => pair.beforeIndex !== undefined && pair.afterIndex !== undefined);
  const newOrder = kept.map((pair) => pair.beforeIndex ?? 0);
  const oldOrder = newOrder.toSorted((a, b) => a - b);
  const staying = new Set(alignSequences(oldOrder.map(String), newOrder.map(String)).map(([, index]) => index));
  return new Set(kept.filter((_, index) => !staying.has(index)));
}
