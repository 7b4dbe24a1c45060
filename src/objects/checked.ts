import type * as z from 'zod';
import { KplanError } from './errors.js';
import { getIn, withoutNulls, type Json } from './json.js';
import { formatPath } from './path.js';

/** The value as the schema reads it. Nulls count as absent, as they do for the API server. */
export function checked<T>(schema: z.ZodType<T>, value: Json, input: { code: string; where: string }): T {
  // A plan reads too few values of one schema for zod's compiled parser to pay off.
  const result = schema.safeParse(withoutNulls(value), { jitless: true });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const keys = (issue?.path ?? []).map((key) => (typeof key === 'number' ? key : String(key)));
  const found = getIn(value, keys);
  const fault = found == null ? 'is required' : (issue?.message ?? '').replace(/^Invalid \w+: /, '');
  const mustBeText = issue?.code === 'invalid_type' && issue.expected === 'string' && found != null;
  const howToMakeText =
    typeof found === 'object' ? 'Write it as a block of text, after a |.' : 'Put the value in quotes.';
  throw new KplanError(input.code, [input.where, formatPath(keys), fault].filter(Boolean).join(': '), {
    hint: mustBeText ? howToMakeText : 'Correct that field.',
  });
}
