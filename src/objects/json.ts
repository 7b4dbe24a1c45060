/** JSON as Kubernetes holds it. Integers that a double cannot hold exactly are bigints, and only those. */
export type Json = null | boolean | number | bigint | string | readonly Json[] | JsonObject;
export interface JsonObject {
  readonly [key: string]: Json | undefined;
}
/** An object that its maker is still filling in. */
export type Draft = Record<string, Json | undefined>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isList(value: unknown): value is readonly Json[] {
  return Array.isArray(value);
}

/** Reads a key that came from input, where `constructor` and `__proto__` are ordinary words. */
export function own(value: Json | undefined, key: string): Json | undefined {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** Writes a key that came from input; plain assignment would lose `__proto__`. */
export function put(draft: Draft, key: string, value: Json): void {
  if (key !== '__proto__') draft[key] = value;
  else Object.defineProperty(draft, key, { value, enumerable: true, writable: true, configurable: true });
}

export function entriesOf(value: Json | undefined): [string, Json][] {
  return isObject(value) ? (Object.entries(value).filter(([, item]) => item !== undefined) as [string, Json][]) : [];
}

export function keysOfBoth(a: JsonObject, b: JsonObject): string[] {
  return [...new Set([...Object.keys(a), ...Object.keys(b)])];
}

export function isEmpty(value: Json | undefined): boolean {
  return value == null || (typeof value === 'object' && Object.keys(value).length === 0);
}

export type Key = string | number;
/** Where a value is: the keys and indexes that lead to it. */
export type Place = readonly Key[];

/** The items of a list or the entries of a map, each with its key. */
export function keyedChildren(value: Json | undefined): [Key, Json][] {
  return isList(value) ? [...value.entries()] : entriesOf(value);
}

/** For messages: "a list", "a string". */
export function describeType(value: Json): string {
  if (value === null) return 'null';
  return isList(value) ? 'a list' : `a ${typeof value}`;
}

/** Orders places so that removing them one by one moves none that is still to come: later items and deeper places first. */
export function lastPlaceFirst(a: Place, b: Place): number {
  const at = a.findIndex((key, index) => key !== b[index]);
  const mine = a[at];
  const theirs = b[at];
  if (mine === undefined || theirs === undefined) return b.length - a.length;
  return mine < theirs ? 1 : -1;
}

export function getIn(value: Json | undefined, keys: Place): Json | undefined {
  let current = value;
  for (const key of keys) current = isList(current) ? current[Number(key)] : own(current, String(key));
  return current;
}

export function stringAt(value: Json | undefined, ...keys: readonly Key[]): string | undefined {
  const found = getIn(value, keys);
  return typeof found === 'string' ? found : undefined;
}

export function listAt(value: Json | undefined, ...keys: readonly Key[]): readonly Json[] {
  const found = getIn(value, keys);
  return isList(found) ? found : [];
}

export function objectAt(value: Json | undefined, ...keys: readonly Key[]): JsonObject {
  const found = getIn(value, keys);
  return isObject(found) ? found : {};
}

/** A copy with `item` at `keys`. Missing parents are made as maps. */
export function setIn<T extends Json | undefined>(value: T, keys: Place, item: Json): T {
  const [key, ...rest] = keys;
  if (key === undefined) return item as T;
  const child = setIn(getIn(value, [key]), rest, item) as Json;
  if (isList(value)) return Object.assign([...value], { [Number(key)]: child }) as Json as T;
  return { ...objectAt(value), [key]: child } as T;
}

/** A copy without what is at `keys`; the same value if nothing is there. */
export function removeIn<T extends Json | undefined>(value: T, keys: Place): T {
  const key = keys.at(-1);
  if (key === undefined || getIn(value, keys) === undefined) return value;
  const parent = getIn(value, keys.slice(0, -1));
  const smaller = isList(parent) ? parent.toSpliced(Number(key), 1) : omit(objectAt(parent), [String(key)]);
  return setIn(value, keys.slice(0, -1), smaller);
}

export function omit<T extends JsonObject>(value: T, keys: readonly string[]): T {
  const rest: Draft = {};
  for (const key of isObject(value) ? Object.keys(value) : []) {
    const child = value[key];
    if (child !== undefined && !keys.includes(key)) put(rest, key, child);
  }
  return rest as T;
}

/** Maps the items of a list or the values of a map. Untouched values are shared, not copied. */
export function mapChildren(value: Json, change: (child: Json, key: Key) => Json): Json {
  if (isList(value)) {
    const items = value.map((item, index) => change(item, index));
    return items.some((item, index) => item !== value[index]) ? items : value;
  }
  if (!isObject(value)) return value;
  let copy: Draft | undefined;
  for (const key of Object.keys(value)) {
    const child = value[key];
    if (child === undefined) continue;
    const changed = change(child, key);
    if (changed !== child) put((copy ??= { ...value }), key, changed);
  }
  return copy ?? value;
}

/** Maps every string, at any depth. Keys stay as they are. */
export function mapStrings<T extends Json>(value: T, change: (text: string) => string): T {
  return (typeof value === 'string' ? change(value) : mapChildren(value, (child) => mapStrings(child, change))) as T;
}

type Equality = (a: Json | undefined, b: Json | undefined) => boolean;

/** Equality that ignores the order of keys. */
export function equal(a: Json | undefined, b: Json | undefined): boolean {
  return a === b || hasEqualParts(a, b, equal);
}

/** As `equal`, for a walk that goes on into what differs. It would otherwise search for a difference once at each level. */
export function rememberingEqual(): Equality {
  const unequal = new Map<Json | undefined, Json | undefined>();
  const isEqual: Equality = (a, b) => {
    if (a === b) return true;
    if (typeof a !== 'object' || typeof b !== 'object' || unequal.get(a) === b) return false;
    if (hasEqualParts(a, b, isEqual)) return true;
    unequal.set(a, b);
    return false;
  };
  return isEqual;
}

function hasEqualParts(a: Json | undefined, b: Json | undefined, isEqual: Equality): boolean {
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, index) => isEqual(item, b[index]));
  if (!isObject(a) || !isObject(b)) return false;
  for (const key in a) if (!isEqual(a[key], own(b, key))) return false;
  for (const key in b) if (b[key] !== undefined && !Object.hasOwn(a, key)) return false;
  return true;
}

/** The same value, built of the model's own parts wherever they are equal. Those then compare at once. */
export function sharingWith<T extends Json>(value: T, model: Json | undefined): T {
  const isEqual = rememberingEqual();
  const shared = (part: Json, modelPart: Json | undefined): Json => {
    if (modelPart === undefined || typeof part !== 'object') return part;
    if (isEqual(part, modelPart)) return modelPart;
    return mapChildren(part, (child, key) => shared(child, getIn(modelPart, [key])));
  };
  return shared(value, model) as T;
}

/** Drops keys whose value is null, at any depth. */
export function withoutNulls<T extends Json>(value: T): T {
  const cleaned = mapChildren(value, withoutNulls);
  if (!isObject(cleaned) || !Object.values(cleaned).includes(null)) return cleaned as T;
  return Object.fromEntries(entriesOf(cleaned).filter(([, item]) => item !== null)) as T;
}
