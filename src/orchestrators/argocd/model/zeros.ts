// Argo CD reads its objects into Go's structs, which cannot tell an empty field from none. Pure.
import { entriesOf, isEmpty, isList, isObject, type Json } from '../../../objects/json.js';

/** These hold whatever the user writes, or mean something even when false or zero. */
const KEPT_WHOLE = ['valuesObject', 'labels', 'annotations', 'commonLabels', 'commonAnnotations', 'enabled', 'count'];
/** These say something by being there at all. */
const KEPT_EMPTY = ['automated', 'plugin', 'managedNamespaceMetadata'];

export function withoutZeros(value: Json): Json {
  if (isList(value)) return value.map(withoutZeros);
  if (!isObject(value)) return value;
  const children = entriesOf(value).map(([key, child]): [string, Json] => [
    key,
    KEPT_WHOLE.includes(key) ? child : withoutZeros(child),
  ]);
  return Object.fromEntries(children.filter(([key, child]) => !isZero(key, child)));
}

function isZero(key: string, value: Json): boolean {
  if (value === null) return true;
  if (typeof value === 'object') return isEmpty(value) && !KEPT_EMPTY.includes(key);
  return !value && !KEPT_WHOLE.includes(key);
}
