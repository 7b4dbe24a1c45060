// Comparing with a plan, which holds a placeholder for each secret and for each value that is known only later. Pure.
import { keyedChildren, type Json } from '../objects/json.js';
import { escapeRegExp } from '../objects/text.js';
import { MASKS, UNKNOWN } from '../plan/placeholders.js';

const PLACEHOLDER = new RegExp([UNKNOWN, ...Object.values(MASKS)].map(escapeRegExp).join('|'));

export function hasPlaceholder(value: Json | undefined): boolean {
  return typeof value === 'string' && PLACEHOLDER.test(value);
}

export function placeholdersIn(value: Json | undefined): number {
  if (hasPlaceholder(value)) return 1;
  return keyedChildren(value).reduce((sum, [, child]) => sum + placeholdersIn(child), 0);
}

/** Whether some text in the place of each placeholder gives this value. */
export function couldBe(planned: string, value: Json): boolean {
  const [first = '', ...middle] = planned.split(PLACEHOLDER);
  const last = middle.pop() ?? '';
  if (typeof value !== 'string') return first + middle.join('') + last === '';
  let at = first.length;
  for (const part of middle) {
    const start = value.indexOf(part, at);
    if (start < 0) return false;
    at = start + part.length;
  }
  return value.startsWith(first) && value.endsWith(last) && at <= value.length - last.length;
}
