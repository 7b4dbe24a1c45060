// Server-side apply, worked out locally from managedFields.
import { differences } from '../objects/differences.js';
import {
  entriesOf,
  isEmpty,
  isList,
  isObject,
  own,
  put,
  type Draft,
  type Json,
  type JsonObject,
  type Key,
} from '../objects/json.js';
import { goJson } from '../objects/json-text.js';
import { withMetadata, type KubeObject } from '../objects/object.js';
import type { Path } from '../objects/path.js';
import { fieldsUnder, holds, isLeaf, managedFieldsOf, readOwners, withoutField, type Owner } from './ownership.js';
import { fieldOf, propertyOf, type Schema } from './schema.js';
import { strategyOf } from './strategy.js';

export interface Applier {
  readonly manager: string;
  /** Client-side managers whose fields count as its own. */
  readonly adopts?: readonly string[];
  /** It takes what those have applied server-side too. */
  readonly adoptsApplied?: true;
}

export function isAdopted({ manager, operation, subresource }: Owner, applier: Applier): boolean {
  const isTaken = operation === 'Update' || (applier.adoptsApplied === true && manager !== applier.manager);
  return isTaken && !subresource && (applier.adopts ?? []).includes(manager);
}

function isOwn(owner: Owner, applier: Applier): boolean {
  return (
    isAdopted(owner, applier) ||
    (owner.manager === applier.manager && owner.operation === 'Apply' && !owner.subresource)
  );
}

/** Merges `submitted` into `live`, and drops what the applier set before, sets no more, and shares with nobody. */
export function applyLocally(
  live: KubeObject,
  submitted: KubeObject,
  applier: Applier,
  schema: Schema | undefined,
): KubeObject {
  const owners = readOwners(managedFieldsOf(live));
  const released = owners.filter((owner) => isOwn(owner, applier)).map(({ fields }) => fields);
  const kept = owners.filter((owner) => !isOwn(owner, applier)).map(({ fields }) => fields);
  return prune(mergeApplied(live, submitted, schema), released, [...kept, fieldsOf(submitted, schema)]) as KubeObject;
}

export interface Applied {
  readonly before: KubeObject | null;
  readonly submitted: KubeObject;
  readonly after: KubeObject;
}

/** `after`, with the `managedFields` that the apply leaves: the applier owns what it sent, and alone what it changed. */
export function withOwnersAfter(
  { before, submitted, after }: Applied,
  applier: Applier,
  schema: Schema | undefined,
): KubeObject {
  const taken = differences(before, after).flatMap(({ beforeKeys, reordered }) =>
    beforeKeys && !reordered ? [beforeKeys] : [],
  );
  const others = readOwners(managedFieldsOf(before))
    .filter((owner) => !isOwn(owner, applier))
    .map(({ fields, ...owner }) => ({
      ...owner,
      fieldsV1: taken.reduce((left, keys) => withoutField(left, before, keys), fields),
    }));
  const fieldsV1 = fieldsOf(submitted, schema);
  return withMetadata(after, {
    managedFields: [...others, { manager: applier.manager, operation: 'Apply', fieldsV1 }],
  });
}

/** Drops what only the adopted managers still own, as the apply after the hand-over does. */
export function dropAdopted(applied: KubeObject, applier: Applier): KubeObject {
  const owners = readOwners(managedFieldsOf(applied));
  const trees = (adopted: boolean): JsonObject[] =>
    owners.filter((owner) => isAdopted(owner, applier) === adopted).map(({ fields }) => fields);
  return prune(applied, trees(true), trees(false)) as KubeObject;
}

export interface Conflict {
  readonly path: Path;
  readonly manager: string;
}

/** The fields of other managers that an apply would change. */
export function conflictsBetween(live: KubeObject, applied: KubeObject, applier: Applier): Conflict[] {
  const others = readOwners(managedFieldsOf(live)).filter(
    (owner) => !isOwn(owner, applier) && owner.subresource !== 'status',
  );
  if (others.length === 0) return [];
  return differences(live, applied).flatMap(({ path, beforeKeys, afterKeys, reordered }) =>
    beforeKeys && afterKeys && !reordered
      ? others.filter((owner) => holds(owner, live, beforeKeys)).map(({ manager }) => ({ path, manager }))
      : [],
  );
}

/** The part of a live object that a manager has applied: the nearest thing to a record that server-side apply keeps. */
export function appliedBy(live: KubeObject, manager: string): KubeObject | null {
  const owner = readOwners(managedFieldsOf(live)).find((candidate) => isOwn(candidate, { manager }));
  if (!owner) return null;
  const part = extract(live, owner.fields) as JsonObject;
  const { name, namespace } = live.metadata;
  const metadata = { name, ...(namespace && { namespace }), ...(part.metadata as JsonObject | undefined) };
  return { apiVersion: live.apiVersion, kind: live.kind, ...part, metadata };
}

function extract(value: Json, fields: JsonObject): Json {
  if (isLeaf(fields)) return value;
  return keepChildren(value, (child, key) => {
    const inner = fieldsUnder(fields, value, key);
    return inner && extract(child, inner);
  });
}

function keepChildren(value: Json, change: (child: Json, key: Key) => Json | undefined): Json {
  if (isList(value)) return value.map(change).filter((item) => item !== undefined);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    entriesOf(value)
      .map(([key, child]) => [key, change(child, key)])
      .filter(([, child]) => child !== undefined),
  ) as JsonObject;
}

/** Drops what the `released` field trees name, unless one of the `kept` ones names it too. */
function prune(value: Json, released: readonly JsonObject[], kept: readonly JsonObject[], depth = 0): Json {
  return keepChildren(value, (child, key) => {
    const under = (trees: readonly JsonObject[]): JsonObject[] =>
      trees.map((tree) => fieldsUnder(tree, value, key)).filter((tree) => tree !== undefined);
    const gone = under(released);
    if (gone.length === 0) return child;
    const held = under(kept);
    // Owning a field of a list item does not keep the item; owning a field of a map keeps the map.
    const isMember = (tree: JsonObject): boolean => !isList(value) || isLeaf(tree) || '.' in tree;
    const isIdentity = depth === 0 && key === 'metadata';
    const isDropped = gone.some(isMember) && !held.some(isMember) && !isIdentity;
    return isDropped ? undefined : prune(child, gone, held, depth + 1);
  });
}

/** How `FieldsV1` names the items of a list that merges; undefined for an atomic list. */
export function itemNamer(schema: Schema | undefined): ((item: Json) => string) | undefined {
  const type = listTypeOf(schema);
  if (type === 'set') return (item) => `v:${goJson(item)}`;
  if (type !== 'map') return undefined;
  const keys = schema?.['x-kubernetes-list-map-keys'] ?? [strategyOf(schema).mergeKey ?? ''];
  return (item) => {
    const values = keys.map((key) => [key, own(item, key) ?? propertyOf(schema?.items, key)?.default]);
    return `k:${goJson(Object.fromEntries(values))}`;
  };
}

/** A built-in kind may say it only by its patch strategy. */
function listTypeOf(schema: Schema | undefined): string {
  const declared = schema?.['x-kubernetes-list-type'];
  if (declared !== undefined) return declared;
  const { merge, mergeKey } = strategyOf(schema);
  if (!merge) return 'atomic';
  return mergeKey ? 'map' : 'set';
}

/** The `FieldsV1` tree that an apply of this value owns. */
function fieldsOf(value: Json, schema: Schema | undefined): JsonObject {
  if (isList(value)) {
    const nameOf = itemNamer(schema);
    if (!nameOf) return {};
    return Object.fromEntries(value.map((item) => [nameOf(item), { '.': {}, ...fieldsOf(item, schema?.items) }]));
  }
  // A merging list is owned through its items, so an empty one is not.
  const isOwned = ([key, child]: [string, Json]): boolean =>
    !(isList(child) && child.length === 0 && itemNamer(fieldOf(schema, key)));
  const owned = entriesOf(value).filter(isOwned);
  return Object.fromEntries(owned.map(([key, child]) => [`f:${key}`, fieldsOf(child, fieldOf(schema, key))]));
}

/** The first half of an apply, which only adds and changes. */
export function mergeApplied(live: Json | undefined, submitted: Json, schema: Schema | undefined): Json {
  const nameOf = itemNamer(schema);
  if (isList(live) && nameOf) return mergeItems(live, isList(submitted) ? submitted : [], nameOf, schema?.items);
  if (!isObject(live) || schema?.['x-kubernetes-map-type'] === 'atomic') return submitted;
  if (!isObject(submitted)) return submitted === null && !isEmpty(live) ? live : submitted;
  const merged: Draft = { ...live };
  for (const [key, value] of entriesOf(submitted)) {
    put(merged, key, mergeApplied(own(live, key), value, fieldOf(schema, key)));
  }
  return merged;
}

/** Submitted items take the submitted order. An item that is only live follows the shared item that it followed. */
function mergeItems(
  live: readonly Json[],
  submitted: readonly Json[],
  nameOf: (item: Json) => string,
  schema: Schema | undefined,
): Json[] {
  const names = new Set(submitted.map(nameOf));
  const shared = new Map<string, { item: Json; followers: Json[] }>();
  const leading: Json[] = [];
  let followers = leading;
  for (const item of live) {
    if (names.has(nameOf(item))) {
      followers = [];
      shared.set(nameOf(item), { item, followers });
    } else {
      followers.push(item);
    }
  }
  return leading.concat(
    submitted.flatMap((item) => {
      const twin = shared.get(nameOf(item));
      return [mergeApplied(twin?.item, item, schema), ...(twin?.followers ?? [])];
    }),
  );
}
