// The places in an object whose values are secret, whatever they hold.
import {
  entriesOf,
  isList,
  isObject,
  own,
  stringAt,
  type Json,
  type JsonObject,
  type Key,
  type Place,
} from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { isSecret } from '../objects/secret.js';
import { isSecretKey, isSecretSetting } from './keys.js';

const DIGEST = /^(\w+[:-])?[\da-f]{32,}$/i;
/** These select or describe objects, so every part of the cluster reads them. */
const PUBLIC_FIELDS = new Set(['labels', 'matchLabels', 'selector', 'nodeSelector', 'managedFields']);
/** Under a secret-like key, a map with one of these says where the secret is kept. */
const REFERENCE_FIELD = /^(name|key|path|source|file|type|enabled|\w+(Name|Ref|From|File|Path))$/;

/** A definition only speaks of passwords, in its schema and its examples. */
export function mayHoldEvidentSecrets({ kind }: KubeObject): boolean {
  return kind !== 'CustomResourceDefinition';
}

/** `names` are those of known objects, which a field may refer to. */
export function secretPlacesIn(object: KubeObject, names?: ReadonlySet<string>): readonly Place[] {
  const places: Key[][] = [];
  const check = (label: string, value: Json | undefined, keys: Key[]): void => {
    if (isScalar(value) && isSecretSetting(label, String(value), names)) places.push(keys);
  };

  const visitList = (list: readonly Json[], keys: Place, inSecret: boolean): void =>
    list.forEach((item, index) => {
      const flag = list[index - 1];
      if (isFlag(flag) && !isFlag(item)) check(flag, item, [...keys, index]);
      visit(item, [...keys, index], inSecret);
    });

  const visitMap = (map: JsonObject, keys: Place, inSecret: boolean): void => {
    // Operators take whole Secrets as fields of their own objects.
    const isWholeSecret = map.kind === 'Secret' && map.apiVersion === 'v1';
    const label = stringAt(map, 'name') ?? stringAt(map, 'key');
    if (label !== undefined && map.value !== undefined) check(label, map.value, [...keys, 'value']);
    for (const key of Object.keys(map)) {
      const child = map[key];
      if (child === undefined || PUBLIC_FIELDS.has(key)) continue;
      if (isWholeSecret && (key === 'data' || key === 'stringData')) {
        places.push([...keys, key]);
        continue;
      }
      if (key === 'annotations') {
        for (const name of revealingAnnotations(child, inSecret)) places.push([...keys, key, name]);
      }
      if (isSecretKey(key)) {
        for (const [below, value] of heldBy(key, child)) check(key, value, [...keys, key, ...below]);
      }
      if (typeof child === 'object') visit(child, [...keys, key], inSecret || isWholeSecret);
    }
  };

  const visit = (value: Json, keys: Place, inSecret: boolean): void => {
    if (isList(value)) visitList(value, keys, inSecret);
    else if (isObject(value)) visitMap(value, keys, inSecret);
  };

  if (mayHoldEvidentSecrets(object)) visit(object, [], isSecret(object));
  return places;
}

function isScalar(value: Json | undefined): value is string | number | bigint {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint';
}

/** A flag whose value, if it has one, is the next argument. */
function isFlag(value: Json | undefined): value is string {
  return typeof value === 'string' && /^--?[a-z][\w.-]*(=|$)/.test(value);
}

/** What a secret-like key holds: its value, its list's items, its `value` field, or each entry of a map of passwords. */
function heldBy(key: string, value: Json): [Place, Json | undefined][] {
  if (isList(value)) return value.map((item, index) => [[index], item]);
  if (!isObject(value)) return [[[], value]];
  const entries = entriesOf(value);
  const isMapOfSecrets = /(password|token|key)s$/i.test(key) && !entries.some(([name]) => REFERENCE_FIELD.test(name));
  return isMapOfSecrets ? entries.map(([name, item]) => [[name], item]) : [[['value'], own(value, 'value')]];
}

/** An unsalted digest of a secret lets a reader test guesses; and some tools keep a packed copy of what they applied. */
function revealingAnnotations(annotations: Json, inSecret: boolean): string[] {
  return entriesOf(annotations).flatMap(([name, value]) => {
    const isDigest = DIGEST.test(String(value)) && (inSecret || /secret|password|token|credential/i.test(name));
    const isCopy = inSecret && /^(H4sI|\s*\{.*"(data|stringData)")/s.test(String(value));
    return isDigest || isCopy ? [name] : [];
  });
}

/** A checksum in an annotation. It is masked there, and is no password that could turn up elsewhere. */
export function isDigestAt(object: KubeObject, keys: Place): boolean {
  return keys.at(-2) === 'annotations' && DIGEST.test(stringAt(object, ...keys) ?? '');
}
