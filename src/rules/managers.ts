// Rules that go by who owns a field, from `managedFields`.
import { fieldsUnder, holds, isLeaf, readOwners, type Owner } from '../merge/ownership.js';
import { differences, type Difference } from '../objects/differences.js';
import {
  getIn,
  isEmpty,
  isObject,
  keyedChildren,
  objectAt,
  type Json,
  type JsonObject,
  type Place,
} from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { isSecret } from '../objects/secret.js';
import type { Side, Sides } from '../objects/sides.js';
import { matchesGlob } from '../objects/text.js';
import { withoutPlaces } from './hiding.js';
import type { RuledPair } from './rules.js';

const SIDES = ['before', 'after'] as const;

export function ownersIn(pair: RuledPair, side: Side, pattern: string): Owner[] {
  const owners = readOwners(pair.managedFields[side]).filter(({ manager }) => matchesGlob(pattern, manager));
  if (!isSecret(pair.ref)) return owners;
  // Server-side apply records `stringData` as it was sent, though it is stored as `data`.
  return owners.map(({ fields, ...owner }) => {
    const data = { ...objectAt(fields, 'f:data'), ...objectAt(fields, 'f:stringData') };
    return { ...owner, fields: isEmpty(data) ? fields : { ...fields, 'f:data': data } };
  });
}

function hide(sides: Sides, placesOf: (difference: Difference) => Record<Side, readonly Place[]>): Sides {
  if (!sides.before || !sides.after) return sides;
  const found = differences(sides.before, sides.after)
    .filter(({ reordered }) => !reordered)
    .map(placesOf);
  const without = (side: Side): KubeObject | null => {
    const places = found.flatMap((ofDifference) => ofDifference[side]);
    return withoutPlaces(sides[side], places);
  };
  return { before: without('before'), after: without('after') };
}

function whole({ beforeKeys, afterKeys }: Difference): Record<Side, readonly Place[]> {
  return { before: beforeKeys ? [beforeKeys] : [], after: afterKeys ? [afterKeys] : [] };
}

/** Hides the differences in fields that the deploying tool owns neither before nor after. */
export function onlyOwned(pair: RuledPair, sides: Sides): Sides {
  // Without the server's word on who will own what, every difference may be the tool's.
  if (pair.managedFields.after.length === 0) return sides;
  const owners = { before: ownersIn(pair, 'before', pair.manager), after: ownersIn(pair, 'after', pair.manager) };
  return hide(sides, (difference) => {
    const isOwned = (side: Side): boolean => {
      const keys = difference[`${side}Keys`];
      return !!keys && owners[side].some((owner) => holds(owner, sides[side], keys));
    };
    return difference.path[0] === 'apiVersion' || SIDES.some(isOwned) ? { before: [], after: [] } : whole(difference);
  });
}

/** Hides the differences in fields that a manager owns. A list item that it owns only a part of is still shown. */
export function withoutManager(pair: RuledPair, sides: Sides, manager: string): Sides {
  const owners = { before: ownersIn(pair, 'before', manager), after: ownersIn(pair, 'after', manager) };
  return hide(sides, (difference) => {
    const [before = [], after = []] = SIDES.map((side) => {
      const keys = difference[`${side}Keys`];
      return keys ? owners[side].flatMap(({ fields }) => ownedAt(fields, sides[side], keys)) : [];
    });
    const depth = difference.path.length;
    return [...before, ...after].some((keys) => keys.length === depth) ? whole(difference) : { before, after };
  });
}

/** `keys` itself if the fields cover all that is there; otherwise the map entries under it that they cover. */
function ownedAt(fields: JsonObject, object: Json, keys: Place): readonly Place[] {
  let node: JsonObject | undefined = fields;
  for (const [depth, key] of keys.entries()) {
    if (depth > 0 && isLeaf(node)) return [keys];
    node = fieldsUnder(node, getIn(object, keys.slice(0, depth)), key);
    if (!node) return [];
  }
  const value = getIn(object, keys);
  if (isLeaf(node)) return [keys];
  const children = keyedChildren(value).map(([key]) => key);
  const owned = children.flatMap((key) => ownedAt(fields, object, [...keys, key]));
  const isAll = owned.filter(({ length }) => length === keys.length + 1).length === children.length;
  const isItem = isObject(value) && typeof keys.at(-1) === 'number';
  // A manager that made an item owns its defaults too, though an apply does not list them.
  if (isAll || (isItem && '.' in node)) return [keys];
  return isItem ? [] : owned;
}
