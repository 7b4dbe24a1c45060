import {
  entriesOf,
  equal,
  isEmpty,
  isObject,
  keysOfBoth,
  mapChildren,
  objectAt,
  own,
  put,
  type Draft,
  type Json,
  type JsonObject,
} from '../objects/json.js';
import { exactInteger } from '../objects/json-text.js';

/** The JSON merge patch (RFC 7386) that turns `from` into `to`. */
export function twoWayMergePatch(from: JsonObject, to: JsonObject): JsonObject {
  const patch: Draft = {};
  for (const key of keysOfBoth(from, to)) {
    const was = own(from, key);
    const is = own(to, key);
    if (equal(was, is)) continue;
    put(patch, key, isObject(was) && isObject(is) ? twoWayMergePatch(was, is) : (is ?? null));
  }
  return patch;
}

/** The merge-patch library in kubectl and Helm 3 reads numbers as doubles, and so rounds integers past 2^53. */
export function throughDoubles<T extends Json>(value: T): T {
  if (typeof value !== 'bigint') return mapChildren(value, throughDoubles) as T;
  const rounded = String(Number(value));
  return exactInteger(BigInt(rounded)) as T;
}

export interface ThreeWay {
  readonly previous: JsonObject;
  readonly submitted: JsonObject;
  readonly live: JsonObject;
}

/** Sets what differs from live, and removes what the previous source had and the new one lacks. */
export function threeWayMergePatch(states: ThreeWay): JsonObject {
  const { previous, submitted, live } = throughDoubles({ ...states });
  const changes = sift(twoWayMergePatch(live, submitted), 'values');
  const removals = sift(twoWayMergePatch(previous, submitted), 'nulls');
  return overlay(removals, changes);
}

function sift(patch: JsonObject, keep: 'values' | 'nulls'): JsonObject {
  const kept = entriesOf(patch).flatMap(([key, value]): [string, Json][] => {
    // A map that is empty to begin with is a value, not an empty patch.
    if (!isObject(value) || isEmpty(value)) {
      const sort = value === null ? 'nulls' : 'values';
      return sort === keep ? [[key, value]] : [];
    }
    const inner = sift(value, keep);
    return isEmpty(inner) ? [] : [[key, inner]];
  });
  return Object.fromEntries(kept);
}

/** Merges maps deeply; lists and nulls are values like any other. */
export function overlay(under: JsonObject, over: JsonObject): JsonObject {
  const merged: Draft = { ...under };
  for (const [key, value] of entriesOf(over)) {
    const below = own(under, key);
    put(merged, key, isObject(below) && isObject(value) ? overlay(below, value) : value);
  }
  return merged;
}

export function applyMergePatch(target: JsonObject, patch: JsonObject): JsonObject {
  const merged: Draft = { ...target };
  for (const [key, value] of entriesOf(patch)) {
    if (value === null) delete merged[key];
    else put(merged, key, isObject(value) ? applyMergePatch(objectAt(target, key), value) : value);
  }
  return merged;
}
