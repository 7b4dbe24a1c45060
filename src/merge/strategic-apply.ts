import {
  entriesOf,
  isList,
  isObject,
  listAt,
  objectAt,
  omit,
  own,
  put,
  type Draft,
  type Json,
  type JsonObject,
} from '../objects/json.js';
import { fieldOf, type Schema } from './schema.js';
import {
  DELETE_VALUES,
  DIRECTIVE,
  identityOf,
  PatchError,
  positionsIn,
  RETAIN_KEYS,
  SET_ORDER,
  sortedLike,
  strategyOf,
} from './strategy.js';

/** Merging into an object obeys nulls and directives; merging into another patch keeps them. */
type Into = 'object' | 'patch';

/** What the server does with a strategic merge patch, before defaults. */
export function applyStrategicPatch(target: JsonObject, patch: JsonObject, schema: Schema | undefined): JsonObject {
  return mergeMaps(target, patch, schema, 'object');
}

export function combinePatches(first: JsonObject, second: JsonObject, schema: Schema | undefined): JsonObject {
  return mergeMaps(first, second, schema, 'patch');
}

function mergeMaps(target: JsonObject, patch: JsonObject, schema: Schema | undefined, into: Into): JsonObject {
  if (patch[DIRECTIVE] !== undefined) return patch[DIRECTIVE] === 'replace' ? omit(patch, [DIRECTIVE]) : {};
  const retained = into === 'object' ? patch[RETAIN_KEYS] : undefined;
  const merged: Draft = Object.fromEntries(
    entriesOf(target).filter(([key]) => !isList(retained) || retained.includes(key)),
  );

  for (const [key, value] of entriesOf(patch)) {
    const isDirective = key === RETAIN_KEYS || key.startsWith(SET_ORDER) || key.startsWith(DELETE_VALUES);
    const isValue = !isDirective && value !== null;
    if (isValue) put(merged, key, mergeValues(own(merged, key), value, fieldOf(schema, key), into));
    else if (into === 'patch') put(merged, key, value);
    else delete merged[key];
  }
  // The directives for a list stand beside it, and act on the merged list.
  for (const [directive, values] of entriesOf(patch)) {
    const key = directive.slice(directive.indexOf('/') + 1);
    const items = own(merged, key);
    if (!isList(values) || !isList(items)) continue;
    if (directive.startsWith(DELETE_VALUES) && into === 'object') {
      const remaining = items.filter((item) => !values.includes(item));
      put(merged, key, remaining);
    } else if (directive.startsWith(SET_ORDER)) {
      const { mergeKey } = strategyOf(fieldOf(schema, key));
      checkOrder(listAt(patch, key), values, mergeKey);
      const before = listAt(target, key);
      const oldOrder = into === 'object' ? overwritten(before, listAt(patch, key), mergeKey) : before;
      put(merged, key, arrange(items, values, oldOrder, mergeKey));
    }
  }
  return merged;
}

function mergeValues(current: Json | undefined, patch: Json, field: Schema | undefined, into: Into): Json {
  const { merge, replace } = strategyOf(field);
  if (isList(patch)) return merge && isList(current) ? mergeLists(current, patch, field, into) : fresh(patch, into);
  if (!isObject(patch)) return patch;
  return isObject(current) && !replace ? mergeMaps(current, patch, field, into) : fresh(patch, into);
}

/** A part of the patch that has nothing to merge with. In an object, its directives mean nothing. */
function fresh(patch: Json, into: Into): Json {
  if (into === 'patch') return patch;
  if (isList(patch)) return patch.filter((item) => !isDeletion(item)).map((item) => fresh(item, into));
  return isObject(patch) ? mergeMaps({}, patch, undefined, into) : patch;
}

function isDeletion(item: Json): boolean {
  return own(item, DIRECTIVE) === 'delete';
}

function mergeLists(current: readonly Json[], patch: readonly Json[], field: Schema | undefined, into: Into): Json[] {
  const { mergeKey } = strategyOf(field);
  const deleted = positionsIn(patch.filter(isDeletion), mergeKey);
  const changes = patch.filter((item) => !isDeletion(item));
  const merged = current.filter((item) => !deleted.has(identityOf(item, mergeKey)));
  const positions = positionsIn(merged, mergeKey);
  for (const item of changes) {
    const identity = identityOf(item, mergeKey);
    const at = positions.get(identity);
    if (at === undefined) {
      positions.set(identity, merged.length);
      merged.push(fresh(item, into));
    } else if (isObject(item)) {
      merged[at] = mergeMaps(objectAt(merged, at), item, field?.items, into);
    }
  }
  return arrange(merged, changes, current, mergeKey);
}

/**
 * The server edits the old list in place, and then takes the old order from it. So as many new items as were deleted count
 * as having been at its end.
 */
function overwritten(before: readonly Json[], patch: readonly Json[], mergeKey: string | undefined): Json[] {
  const deleted = positionsIn(patch.filter(isDeletion), mergeKey);
  const kept = before.filter((item) => !deleted.has(identityOf(item, mergeKey)));
  const present = positionsIn(kept, mergeKey);
  const added = patch.filter((item) => !isDeletion(item) && !present.has(identityOf(item, mergeKey)));
  return [...kept, ...added].slice(0, before.length);
}

/** Items named in `order` take that order; each of the rest stays ahead of the named items that it was ahead of. */
function arrange(
  items: readonly Json[],
  order: readonly Json[],
  before: readonly Json[],
  mergeKey: string | undefined,
): Json[] {
  const named = positionsIn(order, mergeKey);
  const positions = positionsIn(before, mergeKey);
  const isNamed = (item: Json): boolean => named.has(identityOf(item, mergeKey));
  const position = (item: Json): number => positions.get(identityOf(item, mergeKey)) ?? NaN;
  const present = items.filter((item) => !isDeletion(item));
  const unnamed = present.filter((item) => !isNamed(item));
  const others = sortedLike(unnamed, before, mergeKey);
  const arranged: Json[] = [];
  let next = 0;
  for (const item of sortedLike(present.filter(isNamed), order, mergeKey)) {
    while (next < others.length && position(others[next] ?? null) < position(item)) {
      arranged.push(others[next++] ?? null);
    }
    arranged.push(item);
  }
  return [...arranged, ...others.slice(next), ...items.filter(isDeletion)];
}

/** The patch's items must come in the order that the directive gives. Repeated keys can break that. */
function checkOrder(items: readonly Json[], order: readonly Json[], mergeKey: string | undefined): void {
  const identities = order.map((item) => identityOf(item, mergeKey));
  let at = 0;
  for (const item of items.filter((candidate) => !isDeletion(candidate))) {
    const identity = identityOf(item, mergeKey);
    at = identities.indexOf(identity, at) + 1;
    if (at === 0) throw new PatchError(`a list has more than one item with ${mergeKey} "${identity}"`);
  }
}
