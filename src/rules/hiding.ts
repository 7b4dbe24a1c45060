// Taking fields out of the two sides of a comparison.
import { differences } from '../objects/differences.js';
import { equal, isList, isObject, lastPlaceFirst, removeIn, stringAt, type Json, type Place } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { valueAt } from '../objects/path.js';
import type { Sides } from '../objects/sides.js';

export function withoutPlaces(object: KubeObject | null, places: readonly Place[]): KubeObject | null {
  return places.toSorted(lastPlaceFirst).reduce(removeIn, object);
}

function isHollow(value: Json | undefined): boolean {
  return isList(value) ? value.length === 0 : isObject(value) && Object.values(value).every(isHollow);
}

/**
 * Drops the maps and lists that rules have emptied on one side and that the other side never had: an object's only
 * annotation must not live on as `annotations: {}`. One that was empty to begin with, like `emptyDir: {}`, stays.
 */
export function tidied(ruled: Sides, original: Sides): Sides {
  const isAltered = ruled.before !== original.before || ruled.after !== original.after;
  if (!isAltered || !ruled.before || !ruled.after) return ruled;
  const found = differences(ruled.before, ruled.after);
  const tidy = (side: keyof Sides, other: keyof Sides): KubeObject | null => {
    const emptied = found.filter(
      (difference) =>
        difference[other] === undefined &&
        isHollow(difference[side]) &&
        !equal(difference[side], valueAt(original[side], difference.path)),
    );
    const places = emptied.map((difference) => difference[`${side}Keys`]).filter((keys) => keys !== undefined);
    return withoutPlaces(ruled[side], places);
  };
  return { before: tidy('before', 'after'), after: tidy('after', 'before') };
}

/** Whatever a rule did, a side is still the same object. */
export function withIdentityOf(original: KubeObject | null, ruled: Json): KubeObject | null {
  if (!original || ruled === original || !isObject(ruled)) return original;
  const { apiVersion, kind, metadata } = original;
  const identity = { name: metadata.name, ...(metadata.namespace && { namespace: metadata.namespace }) };
  const rest = isObject(ruled.metadata) ? ruled.metadata : {};
  return {
    ...ruled,
    apiVersion: stringAt(ruled, 'apiVersion') ?? apiVersion,
    kind,
    metadata: { ...rest, ...identity },
  };
}
