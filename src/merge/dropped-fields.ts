// What a custom resource loses when its definition's schema gets narrower. `status` is left aside: controllers rewrite it.
import { entriesOf, equal, isList, type Json } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { formatPath } from '../objects/path.js';
import { entrySchemaOf, fieldOf, keepsUnknown, type Schema } from './schema.js';

const NEVER_LOST = ['apiVersion', 'kind', 'metadata', 'status'];
const ANYTHING: Schema = { 'x-kubernetes-preserve-unknown-fields': true };

/** Whether some object that `before` allows would lose a field under `after`. */
export function dropsFields(before: Schema, after: Schema, isRoot = true): boolean {
  if (before === after) return false;
  const undeclared = keepsUnknown(before) ? ANYTHING : undefined;
  const drops = (declared: Schema | undefined, is: Schema | undefined): boolean => {
    const was = declared ?? undeclared;
    if (!was) return false;
    return is ? dropsFields(was, is, false) : !keepsUnknown(after);
  };
  const holdsFields = after.type === undefined || after.type === 'object';
  if (!holdsFields) return after.items !== undefined && drops(before.items, after.items);
  if (drops(entrySchemaOf(before), entrySchemaOf(after))) return true;
  const keys = Object.keys({ ...before.properties, ...after.properties });
  return keys
    .filter((key) => !isRoot || !NEVER_LOST.includes(key))
    .some((key) => drops(fieldOf(before, key), fieldOf(after, key)));
}

/** The fields of an object that `after` prunes, with `[*]` for any item. One that only holds its old default is no loss. */
export function droppedPaths(object: KubeObject, before: Schema, after: Schema): string[] {
  const found = new Set<string>();
  const visit = (value: Json, was: Schema | undefined, is: Schema | undefined, path: readonly string[]): void => {
    if (!is) return;
    if (isList(value)) return value.forEach((item) => visit(item, was?.items, is.items, [...path, '*']));
    const isResource = path.length === 0 || is['x-kubernetes-embedded-resource'];
    for (const [key, child] of entriesOf(value)) {
      if (isResource && NEVER_LOST.includes(key)) continue;
      const old = fieldOf(was, key);
      const next = fieldOf(is, key);
      // A map's keys are the user's data.
      const segment = was && !was.properties && was.additionalProperties ? '*' : key;
      if (next) visit(child, old, next, [...path, segment]);
      else if (!keepsUnknown(is) && !equal(child, old?.default)) found.add(formatPath([...path, segment]));
    }
  };
  visit(object, before, after, []);
  return [...found].map((path) => path.replaceAll('["*"]', '[*]'));
}
