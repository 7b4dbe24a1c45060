import { entriesOf, isList, isObject, type Json } from '../../objects/json.js';

/** A template expression that builds the value. Passing it as Helm values would turn every integer into a float. */
export function literalOf(value: Json): string {
  if (value === null) return 'nil';
  if (isList(value)) return `(list ${value.map(literalOf).join(' ')})`;
  if (isObject(value)) {
    const pairs = entriesOf(value).map(([key, item]) => `${quoted(key)} ${literalOf(item)}`);
    return `(dict ${pairs.join(' ')})`;
  }
  if (typeof value === 'string') return quoted(value);
  if (typeof value === 'boolean') return String(value);
  return typeof value === 'bigint' || Number.isSafeInteger(value) ? `(int64 ${value})` : `(float64 "${value}")`;
}

/** JSON's escapes are Go's too, except for half a surrogate pair, which the trip through UTF-8 replaces. */
export function quoted(text: string): string {
  return JSON.stringify(Buffer.from(text).toString());
}
