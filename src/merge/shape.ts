// Holds a built-in kind's manifest to the types in the server's OpenAPI schema.
import { entriesOf, isList, isObject, type Json, type Key, type Place } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { parseQuantity } from '../objects/quantity.js';
import { fieldOf, isClosed, type Schema } from './schema.js';

export interface Misfit {
  readonly keys: Place;
  /** Follows the field's path: "must be a list". */
  readonly message: string;
}

export interface Misfits {
  /** The server cannot decode these, or allows only other words. */
  readonly faults: readonly Misfit[];
  readonly unknownFields: readonly Place[];
}

const INT32 = 2 ** 31;
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

export function misfitsOf(object: KubeObject, schema: Schema): Misfits {
  const faults: Misfit[] = [];
  const unknownFields: Key[][] = [];
  const visit = (value: Json, node: Schema | undefined, keys: Place): void => {
    if (!node || value === null) return;
    const message = typeFault(value, node) ?? wordFault(value, node, keys);
    if (message) return void faults.push({ keys, message });
    if (isList(value)) return value.forEach((item, index) => visit(item, node.items, [...keys, index]));
    for (const [key, child] of entriesOf(value)) {
      const field = fieldOf(node, key);
      // A key such as `$patch` directs a strategic merge.
      const isUnknown = !field && isClosed(node) && child !== null && !key.startsWith('$');
      if (isUnknown) unknownFields.push([...keys, key]);
      else visit(child, field, [...keys, key]);
    }
  };
  visit(object, schema, []);
  return { faults, unknownFields };
}

function typeFault(
  value: Json,
  { type, format, definition, properties, additionalProperties }: Schema,
): string | undefined {
  const isInteger = typeof value === 'bigint' || Number.isInteger(value);
  const unless = (fits: boolean, what: string): string | undefined => (fits ? undefined : `must be ${what}`);
  if (definition === 'Quantity') {
    return unless(parseQuantity(String(value).trim()) !== undefined, 'a quantity, such as 100m or 1Gi');
  }
  if (format === 'int-or-string') return unless(isInteger || typeof value === 'string', 'an integer or a string');
  switch (type) {
    case 'string':
      if (typeof value !== 'string') return 'must be a string; put it in quotes';
      return unless(format !== 'byte' || isBase64(value), 'base64');
    case 'integer':
      return (
        unless(isInteger, 'an integer') ??
        unless(format !== 'int32' || Math.abs(Number(value)) < INT32, 'a 32-bit integer')
      );
    case 'boolean':
      return unless(typeof value === 'boolean', 'true or false');
    case 'array':
      return unless(isList(value), 'a list');
    default:
      // An object with neither is raw JSON, of any type.
      return unless(isObject(value) || !(properties || additionalProperties), 'a map');
  }
}

function isBase64(text: string): boolean {
  const joined = text.replace(/[\r\n]/g, '');
  return joined.length % 4 === 0 && BASE64.test(joined);
}

/** An empty word takes the default. Not every version validates a claim template, and none reads a status. */
function wordFault(value: Json, { enum: words }: Schema, keys: Place): string | undefined {
  const isUnread = keys.includes('volumeClaimTemplates') || keys[0] === 'status';
  if (!words || value === '' || isUnread || words.includes(value)) return undefined;
  return `must be one of: ${words.filter(Boolean).join(', ')}`;
}
