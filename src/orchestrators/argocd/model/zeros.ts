// Argo CD reads its objects into Go's structs, which cannot tell an empty field from none. Pure.
import { entriesOf, isEmpty, isList, isObject, type Json } from '../../../objects/json.js';

/** These say something by being there at all, or hold whatever the user writes. */
const KEPT_WHOLE = ['valuesObject', 'labels', 'annotations', 'commonLabels', 'commonAnnotations', 'enabled', 'count'];
const KEPT_EMPTY = ['automated', 'plugin', 'managedNamespaceMetadata'];

export function withoutZeros(value: Json): Json {
  if (isList(value)) return value.map(withoutZeros);
  if (!isObject(value)) return value;
  const kept = entriesOf(value).flatMap(([key, given]) => {
    const child = KEPT_WHOLE.includes(key) ? given : withoutZeros(given);
    if (child !== null && typeof child === 'object') {
      return isEmpty(child) && !KEPT_EMPTY.includes(key) ? [] : [[key, child]];
    }
    return child || (child !== null && KEPT_WHOLE.includes(key)) ? [[key, child]] : [];
  });
  return Object.fromEntries(kept);
}
