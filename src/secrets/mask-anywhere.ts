// Masks what a finder finds, anywhere in a value.
import { mapChildren, type Json } from '../objects/json.js';
import { withSpansReplaced } from './span.js';
import type { SecretFinder } from './text.js';

/** The states of an object share most of their parts, so each list and map is searched only once. */
export function maskingAnywhere(find: SecretFinder, maskOf: (secret: string) => string): (value: Json) => Json {
  const clean = new Set<Json>();
  const masked = (value: Json): Json => {
    if (typeof value === 'boolean') return value;
    if (typeof value !== 'object') {
      const text = String(value);
      const spans = find(text);
      return spans.length > 0 ? withSpansReplaced(text, spans, maskOf) : value;
    }
    if (clean.has(value)) return value;
    const result = mapChildren(value, masked);
    if (result === value) clean.add(value);
    return result;
  };
  return masked;
}
