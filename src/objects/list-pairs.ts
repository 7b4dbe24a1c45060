import { isObject, own, type Json } from './json.js';
import { goJson } from './json-text.js';
import type { ItemKey } from './path.js';
import { alignSequences } from './sequence-diff.js';

/** One item of a list, before and after. A side is undefined where the item is added or removed. */
export interface ItemPair {
  /** How a path names the item: by its key, or by its index (afterwards, unless it is removed). */
  readonly segment: ItemKey | number;
  readonly before: Json | undefined;
  readonly after: Json | undefined;
  readonly beforeIndex: number | undefined;
  readonly afterIndex: number | undefined;
}

export interface PairedLists {
  /** In the new order, with each removed item where it stood. */
  readonly pairs: readonly ItemPair[];
  /** Whether keyed items that are on both sides changed their order. */
  readonly reordered: boolean;
}

/** Fields that identify the items of Kubernetes lists, likeliest first. Lists of custom resources follow the habit. */
const KEY_FIELDS: readonly (readonly string[])[] = [
  ['name'],
  ['mountPath'],
  ['containerPort'],
  ['containerPort', 'protocol'],
  ['port'],
  ['port', 'protocol'],
  ['kind', 'name'],
  ['kind', 'namespace', 'name'],
  ['key'],
  ['host'],
  ['path'],
  ['alert'],
  ['record'],
  ['topologyKey'],
  ['ip'],
];

function keyOfItem(item: Json, fields: readonly string[]): ItemKey | undefined {
  const values = fields.map((field) => own(item, field));
  if (values.some((value) => typeof value !== 'string' && typeof value !== 'number')) return undefined;
  return Object.fromEntries(fields.map((field, index) => [field, String(values[index])]));
}

function identities(items: readonly Json[], fields: readonly string[]): string[] | undefined {
  const keys = items.map((item) => keyOfItem(item, fields));
  const texts = keys.map((key) => JSON.stringify(key));
  return keys.includes(undefined) || new Set(texts).size < items.length ? undefined : texts;
}

/** Matches the items of two lists: by key where all have a distinct one, otherwise by content and position. */
export function pairLists(before: readonly Json[], after: readonly Json[]): PairedLists {
  const pair = (
    beforeIndex: number | undefined,
    afterIndex: number | undefined,
    fields?: readonly string[],
  ): ItemPair => {
    const was = before[beforeIndex ?? -1];
    const is = after[afterIndex ?? -1];
    const key = fields && keyOfItem(is ?? was ?? null, fields);
    return { segment: key ?? afterIndex ?? beforeIndex ?? 0, before: was, after: is, beforeIndex, afterIndex };
  };
  for (const fields of isObject(before[0] ?? after[0]) ? KEY_FIELDS : []) {
    const oldKeys = identities(before, fields);
    const newKeys = oldKeys && identities(after, fields);
    if (!oldKeys || !newKeys) continue;
    const indexes = matchByKey(oldKeys, newKeys);
    const kept = indexes.flatMap(([was, is]) => (was !== undefined && is !== undefined ? [was] : []));
    return {
      pairs: indexes.map(([was, is]) => pair(was, is, fields)),
      reordered: kept.some((index, at) => index < (kept[at - 1] ?? -1)),
    };
  }
  return { pairs: matchByContent(before, after).map(([was, is]) => pair(was, is)), reordered: false };
}

type Indexes = readonly [number | undefined, number | undefined];

function matchByKey(oldKeys: readonly string[], newKeys: readonly string[]): Indexes[] {
  const oldIndex = new Map(oldKeys.map((key, index) => [key, index]));
  const stays = new Set(newKeys);
  const removedFrom = (start: number): Indexes[] => {
    const run: Indexes[] = [];
    for (let at = start; at < oldKeys.length && !stays.has(oldKeys[at] ?? ''); at++) run.push([at, undefined]);
    return run;
  };
  return removedFrom(0).concat(
    newKeys.flatMap((key, index): Indexes[] => {
      const was = oldIndex.get(key);
      return [[was, index], ...(was === undefined ? [] : removedFrom(was + 1))];
    }),
  );
}

/** Equal items anchor the match. Between anchors, items at the same offset are taken for one item, edited. */
function matchByContent(before: readonly Json[], after: readonly Json[]): Indexes[] {
  const anchors = alignSequences(before.map(goJson), after.map(goJson));
  const indexes: Indexes[] = [];
  let was = 0;
  let is = 0;
  for (const [oldAnchor, newAnchor] of [...anchors, [before.length, after.length] as const]) {
    while (was < oldAnchor || is < newAnchor) {
      const oldIndex = was < oldAnchor ? was++ : undefined;
      const newIndex = is < newAnchor ? is++ : undefined;
      indexes.push([oldIndex, newIndex]);
    }
    if (was < before.length) indexes.push([was++, is++]);
  }
  return indexes;
}
