import { KplanError } from '../../objects/errors.js';
import { goPattern, type GoPattern } from '../../objects/go-pattern.js';
import {
  getIn,
  isList,
  isObject,
  listAt,
  objectAt,
  own,
  stringAt,
  type Json,
  type Key,
  type Place,
} from '../../objects/json.js';
import { stringifyJson } from '../../objects/json-text.js';

/** Every item of a list: `{allIndexes: true}`. */
const EACH = Symbol('each');
/** A path in a kapp Config: map keys, list indexes, and patterns over map keys. */
export type FieldPath = readonly (Key | typeof EACH | GoPattern)[];

export function invalidConfig(where: string, fault: string): KplanError {
  return new KplanError('invalid-kapp-config', `${where}: ${fault}`, { hint: 'kapp refuses this Config too.' });
}

/** `spec.containers.*.env`, for kplan's own tables. */
export function dotted(text: string): FieldPath {
  return text.split('.').map((key) => (key === '*' ? EACH : key));
}

export function readFieldPath(written: Json | undefined, where: string): FieldPath {
  if (!isList(written) || written.length === 0) throw invalidConfig(where, 'a path must be a list, such as [spec, x]');
  return written.map((part) => {
    const index = own(part, 'index');
    const regex = stringAt(part, 'regex');
    if (typeof part === 'string') return part;
    if (typeof index === 'number') return index;
    if (own(part, 'allIndexes') !== undefined) return EACH;
    if (regex !== undefined) return readPattern(regex, where);
    throw invalidConfig(where, `${stringifyJson(part)} in a path is not a key, {index}, {allIndexes} or {regex}`);
  });
}

function readPattern(source: string, where: string): GoPattern {
  const pattern = goPattern(source);
  if (pattern) return pattern;
  throw invalidConfig(where, `${JSON.stringify(source)} is not a regular expression`);
}

/** Whether a part of a path names keys of a map, and not items of a list. */
export function namesKeys(part: FieldPath[number] | undefined): boolean {
  return typeof part === 'string' || typeof part === 'object';
}

/**
 * The places that a path names in `object`. A map key is followed whether or not it is there, a list item only if it
 * is. A pattern matches the keys of `object` and those at the same place in `others`.
 */
export function placesOf(object: Json, path: FieldPath, others: readonly Json[] = []): Key[][] {
  const next = (keys: Place, part: FieldPath[number]): Key[] => {
    if (typeof part === 'string') return isList(getIn(object, keys)) ? [] : [part];
    if (typeof part === 'object') {
      const names = new Set([object, ...others].flatMap((source) => Object.keys(objectAt(source, ...keys))));
      return [...names].filter((name) => part.test(name));
    }
    return [...listAt(object, ...keys).keys()].filter((index) => part === EACH || index === part);
  };
  return path.reduce<Key[][]>(
    (places, part) => places.flatMap((keys) => next(keys, part).map((key) => [...keys, key])),
    [[]],
  );
}

/** Those of the places that hold a map. */
export function mapsAt(object: Json, path: FieldPath): Key[][] {
  return placesOf(object, path).filter((keys) => isObject(getIn(object, keys)));
}
