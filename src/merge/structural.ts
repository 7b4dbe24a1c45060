// What the server does to a custom resource with its definition's schema: prune, default, validate.
import {
  entriesOf,
  equal,
  isList,
  isObject,
  omit,
  own,
  put,
  type Draft,
  type Json,
  type JsonObject,
} from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import type { Path } from '../objects/path.js';
import { fieldOf, keepsUnknown, type Schema } from './schema.js';

export interface Conformed {
  readonly object: KubeObject;
  /** Fields that the schema does not declare. */
  readonly pruned: readonly Path[];
  /** Breaches of types, `required`, `enum` and bounds. Patterns, formats and CEL rules are not checked. */
  readonly violations: readonly { readonly path: Path; readonly fault: string }[];
}

const RESOURCE_FIELDS = ['apiVersion', 'kind', 'metadata'];

export function conform(object: KubeObject, schema: Schema): Conformed {
  const pruned: Path[] = [];
  const violations: { path: Path; fault: string }[] = [];

  const visit = (value: Json, node: Schema | undefined, path: Path): Json => {
    if (!node) return value;
    const fault = faultOf(value, node);
    if (fault) violations.push({ path, fault });
    if (isList(value)) return value.map((item, index) => visit(item, node.items, [...path, index]));
    return isObject(value) && !fault ? visitMap(value, node, path) : value;
  };
  const visitMap = (value: JsonObject, node: Schema, path: Path): Json => {
    const isResource = path.length === 0 || node['x-kubernetes-embedded-resource'];
    const kept: Draft = {};
    for (const [key, child] of entriesOf(value)) {
      const field = fieldOf(node, key);
      const isUnchecked = (isResource && RESOURCE_FIELDS.includes(key)) || (!field && keepsUnknown(node));
      if (isUnchecked) put(kept, key, child);
      else if (!field) pruned.push([...path, key]);
      else if (child !== null || field.nullable) put(kept, key, visit(child, field, [...path, key]));
    }
    for (const [key, field] of Object.entries(node.properties ?? {})) {
      if (field.default !== undefined && own(kept, key) === undefined) {
        put(kept, key, visit(field.default, field, [...path, key]));
      }
    }
    const missing = node.required?.filter((key) => own(kept, key) === undefined) ?? [];
    violations.push(...missing.map((key) => ({ path: [...path, key], fault: 'is required' })));
    return kept;
  };
  return { object: visit(object, schema, []) as KubeObject, pruned, violations };
}

function typeOf(value: Json): string {
  if (typeof value === 'bigint' || Number.isInteger(value)) return 'integer';
  return isList(value) ? 'array' : typeof value;
}

function faultOf(value: Json, node: Schema): string | undefined {
  if (value === null) return undefined;
  const type = typeOf(value);
  if (node.type && node.type !== type && !(node.type === 'number' && type === 'integer')) {
    return `must be of type ${node.type}`;
  }
  if (node.enum && !node.enum.some((allowed) => equal(allowed, value))) {
    return `must be one of: ${node.enum.join(', ')}`;
  }
  if (isList(value)) return outOfBounds(value.length, node.minItems, node.maxItems, ' items');
  if (typeof value === 'string') return outOfBounds([...value].length, node.minLength, node.maxLength, ' characters');
  return isObject(value) ? undefined : outOfBounds(Number(value), node.minimum, node.maximum);
}

function outOfBounds(size: number, least = -Infinity, most = Infinity, unit = ''): string | undefined {
  if (size < least) return `must be at least ${least}${unit}`;
  return size > most ? `must be at most ${most}${unit}` : undefined;
}

/** The parts of a schema that only describe, or that lead to other schemas. */
const NO_RULES = ['description', 'title', 'example', 'externalDocs', 'properties', 'items', 'additionalProperties'];

/** Whether the two schemas hold any part of this value to different rules, such as a pattern or a CEL expression. */
export function changesRulesFor(value: Json, before: Schema | undefined, after: Schema | undefined): boolean {
  const rulesOf = (schema: Schema | undefined): JsonObject => omit((schema ?? {}) as JsonObject, NO_RULES);
  if (!before && !after) return false;
  if (!equal(rulesOf(before), rulesOf(after))) return true;
  if (isList(value)) return value.some((item) => changesRulesFor(item, before?.items, after?.items));
  return entriesOf(value).some(([key, child]) => changesRulesFor(child, fieldOf(before, key), fieldOf(after, key)));
}
