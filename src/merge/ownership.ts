import {
  entriesOf,
  equal,
  getIn,
  isList,
  isObject,
  listAt,
  objectAt,
  own,
  stringAt,
  type Json,
  type JsonObject,
  type Key,
  type Place,
} from '../objects/json.js';
import { parseJson } from '../objects/json-text.js';
import type { KubeObject } from '../objects/object.js';

/** One entry of `metadata.managedFields`. */
export interface Owner {
  readonly manager: string;
  readonly operation: string;
  readonly subresource: string | undefined;
  /** A `FieldsV1` tree: `f:` names a field, `k:` a list item by key, `v:` one by value, and `.` the node itself. */
  readonly fields: JsonObject;
}

export function managedFieldsOf(object: KubeObject | null): readonly Json[] {
  return listAt(object, 'metadata', 'managedFields');
}

export function readOwners(managedFields: readonly Json[]): Owner[] {
  return managedFields.map((entry) => ({
    manager: stringAt(entry, 'manager') ?? '',
    operation: stringAt(entry, 'operation') ?? '',
    subresource: stringAt(entry, 'subresource'),
    fields: objectAt(entry, 'fieldsV1'),
  }));
}

function namesItem(name: string, item: Json | undefined, index: number): boolean {
  if (name.startsWith('i:')) return name === `i:${index}`;
  if (name.startsWith('v:')) return equal(parseJson(name.slice(2)), item);
  if (!name.startsWith('k:')) return false;
  // A manifest may leave out a key field that has a default, such as a port's protocol.
  const fields = entriesOf(parseJson(name.slice(2))).filter(([field]) => own(item, field) !== undefined);
  return fields.length > 0 && fields.every(([field, value]) => equal(own(item, field), value));
}

/** The part of a `FieldsV1` tree that describes the child of `parent` at `key`. */
export function fieldsUnder(fields: JsonObject, parent: Json | undefined, key: Key): JsonObject | undefined {
  const found = isList(parent)
    ? entriesOf(fields).find(([name]) => namesItem(name, parent[Number(key)], Number(key)))?.[1]
    : own(fields, `f:${key}`);
  return isObject(found) ? found : undefined;
}

/** A leaf of the tree: the owner holds this value whole. */
export function isLeaf(fields: JsonObject): boolean {
  return Object.keys(fields).length === 0;
}

/** Whether the owner holds the value at `keys`, a part of it, or an atomic list or map around it. */
export function holds({ fields }: Owner, object: Json, keys: Place): boolean {
  let node: JsonObject | undefined = fields;
  let value: Json | undefined = object;
  for (const [depth, key] of keys.entries()) {
    if (depth > 0 && isLeaf(node)) return true;
    node = fieldsUnder(node, value, key);
    if (!node) return false;
    value = getIn(value, [key]);
  }
  return true;
}

/** The tree without the value at `keys` of `value`, or the atomic list or map around it. */
export function withoutField(fields: JsonObject, value: Json | undefined, [key, ...below]: Place): JsonObject {
  const inner = key === undefined ? undefined : fieldsUnder(fields, value, key);
  if (key === undefined || !inner) return fields;
  const left = below.length > 0 ? withoutField(inner, getIn(value, [key]), below) : {};
  const entries = entriesOf(fields).flatMap(([name, tree]): [string, Json][] => {
    if (tree !== inner) return [[name, tree]];
    return isLeaf(left) ? [] : [[name, left]];
  });
  return Object.fromEntries(entries);
}
