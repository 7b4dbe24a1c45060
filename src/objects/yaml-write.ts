import { dump, FAILSAFE_SCHEMA, Type } from 'js-yaml';
import type { Json } from './json.js';
import { resolveScalar } from './yaml-scalars.js';

/** Text that Kubernetes reads as a string, but other YAML readers take for a date, a merge or a number. */
const AMBIGUOUS = /^(\d{4}-\d\d?-\d\d?([Tt\s]|$)|<<$|=$|[-+]?(0[xob][\da-fA-F_]+|[\d_.]+[eE][-+]?\d+)$)/;

const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    new Type('!plain', {
      kind: 'scalar',
      // The writer quotes each string for which this holds.
      resolve: (text: string) => resolveScalar(text) !== text || AMBIGUOUS.test(text),
      predicate: (value: unknown) => value === null || ['boolean', 'number', 'bigint'].includes(typeof value),
      represent: (value: unknown) => String(value),
    }),
  ],
});

/** YAML that Kubernetes reads back as the same value. Ends with a newline. */
export function toYaml(
  value: Json,
  options: { readonly sortKeys?: boolean; readonly quotingType?: '"' | "'" } = {},
): string {
  return dump(value, { schema: SCHEMA, noRefs: true, lineWidth: -1, quotingType: '"', skipInvalid: true, ...options });
}
