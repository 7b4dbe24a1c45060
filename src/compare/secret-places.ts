import { entriesOf, isList, isObject, listAt, own, stringAt, type Json, type Key } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { isSecret } from '../objects/secret.js';
import { isSecretKey } from '../plan/secret-text.js';

const DIGEST = /^(\w+[:-])?[\da-f]{32,}$/i;

/** Places whose values are secret whatever they hold. */
export function secretPlacesIn(object: KubeObject): Key[][] {
  return object.kind === 'CustomResourceDefinition' ? [] : placesIn(object, [], isSecret(object));
}

function placesIn(value: Json, keys: readonly Key[], inSecret: boolean): Key[][] {
  if (isList(value))
    return value.flatMap((item, index) => (typeof item === 'object' ? placesIn(item, [...keys, index], inSecret) : []));
  if (!isObject(value)) return [];
  // Operators take whole Secrets as fields of their own objects.
  const isWholeSecret = value.kind === 'Secret' && value.apiVersion === 'v1';
  return entriesOf(value).flatMap(([key, child]): Key[][] => {
    if (typeof child !== 'object' && !isWholeSecret) return [];
    const here = [...keys, key];
    if (isWholeSecret && (key === 'data' || key === 'stringData')) return [here];
    if (key === 'annotations') return revealing(child, inSecret).map((name) => [...here, name]);
    const variables =
      key === 'env'
        ? listAt(child).flatMap((item, index) => (isSecretVariable(item) ? [[...here, index, 'value']] : []))
        : [];
    return [...variables, ...placesIn(child, here, inSecret || isWholeSecret)];
  });
}

/** An unsalted digest of a secret lets a reader test guesses; and some tools keep a packed copy of what they applied. */
function revealing(annotations: Json, inSecret: boolean): string[] {
  return entriesOf(annotations).flatMap(([name, value]) => {
    const isDigest = DIGEST.test(String(value)) && (inSecret || /secret|password|token|credential/i.test(name));
    const isCopy = inSecret && /^(H4sI|\s*\{.*"(data|stringData)")/s.test(String(value));
    return isDigest || isCopy ? [name] : [];
  });
}

function isSecretVariable(item: Json): boolean {
  const [name, value] = [stringAt(item, 'name') ?? '', own(item, 'value')];
  // FOO_SECRET usually names a Secret, and $(FOO) refers to another variable.
  return (
    isSecretKey(name) &&
    !/(?<!client_|jwt_)secrets?$/i.test(name) &&
    !!value &&
    !/^(\$\(\w+\)|true|false)$/.test(String(value))
  );
}
