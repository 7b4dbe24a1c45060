import { differences, type Difference } from '../objects/differences.js';
import { getIn, mapChildren, setIn, type Json } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { formatPath, parsePointer } from '../objects/path.js';
import type { Sides } from '../objects/sides.js';
import { UNKNOWN } from '../plan/placeholders.js';
import type { FieldChange } from '../plan/types.js';

export type Explain = (difference: Difference) => Pick<FieldChange, 'cause' | 'manager'>;

export function fieldChanges({ before, after }: Sides, explain: Explain): FieldChange[] {
  if (!before || !after) return [];
  return differences(before, after).map((difference) => ({
    path: formatPath(difference.path),
    ...(difference.before !== undefined && { before: difference.before }),
    ...(difference.after !== undefined && { after: difference.after }),
    ...explain(difference),
    ...(difference.reordered && { reordered: true }),
  }));
}

/** Explains the differences of filtered states by those of the whole ones: a filter may have moved things. */
export function explainLike(fields: readonly FieldChange[]): Explain {
  const byPath = new Map(fields.map((field) => [field.path, field]));
  return (difference) => {
    const path = formatPath(difference.path);
    const twin = byPath.get(path) ?? fields.find((field) => field.path.startsWith(path) || path.startsWith(field.path));
    return { cause: twin?.cause ?? 'edit', ...(twin?.manager && { manager: twin.manager }) };
  };
}

/** A dry run's placeholder, or one draw of a random value, would mislead anyone who took it for the real one. */
export function withUnknown(object: KubeObject | null, pointers: readonly string[]): KubeObject | null {
  const blank = (value: Json): Json => (typeof value === 'object' ? mapChildren(value, blank) : UNKNOWN);
  return pointers.map(parsePointer).reduce((result, keys) => {
    const value = getIn(result, keys);
    return value === undefined ? result : setIn(result, keys, blank(value));
  }, object);
}
