import type { Schema } from '../merge/schema.js';
import {
  entriesOf,
  getIn,
  isObject,
  listAt,
  omit,
  own,
  stringAt,
  type Json,
  type JsonObject,
} from '../objects/json.js';
import { groupOf, versionOf } from '../objects/object.js';
import type { ResourceType, TypeSchema } from './cluster.js';
import { rootOf } from './discovery.js';

const GVK = 'x-kubernetes-group-version-kind';

/** The schema of a kind in its group's OpenAPI v3 document. */
export function publishedSchema(document: Json, type: ResourceType): TypeSchema | undefined {
  const group = groupOf(type.apiVersion);
  const version = versionOf(type.apiVersion);
  const isType = (gvk: Json): boolean =>
    own(gvk, 'kind') === type.kind && own(gvk, 'version') === version && (own(gvk, 'group') ?? '') === group;
  const definitions = getIn(document, ['components', 'schemas']);
  const found = entriesOf(definitions).find(([, definition]) => listAt(definition, GVK).some(isType))?.[1];
  if (!isObject(found)) return undefined;
  const scope = type.namespaced ? ['namespaces', '{namespace}'] : [];
  const path = ['', ...rootOf(type.apiVersion), ...scope, type.resource, '{name}'].join('/');
  const patchTypes = getIn(document, ['paths', path, 'patch', 'requestBody', 'content']);
  return {
    schema: resolver(definitions)(found),
    strategic: own(patchTypes, 'application/strategic-merge-patch+json') !== undefined,
  };
}

/** Follows references a level at a time, when a level is read: schemas are large, and some contain themselves. */
function resolver(definitions: Json | undefined): (written: JsonObject) => Schema {
  const resolved = new Map<JsonObject, Schema>();
  const resolve = (written: JsonObject): Schema => {
    const known = resolved.get(written);
    if (known) return known;
    const flat = flatten(written, definitions);
    const schema = { ...flat };
    const lazily = (field: string, make: (value: JsonObject) => unknown): void => {
      const value = flat[field];
      let made: unknown;
      if (isObject(value)) Object.defineProperty(schema, field, { get: () => (made ??= make(value)) });
    };
    lazily('items', resolve);
    lazily('additionalProperties', resolve);
    lazily('properties', (properties) =>
      Object.fromEntries(entriesOf(properties).map(([name, child]) => [name, isObject(child) ? resolve(child) : {}])),
    );
    resolved.set(written, schema);
    return schema;
  };
  return resolve;
}

/** What stands beside a reference, such as a patch strategy, overrides the definition. */
function flatten(written: JsonObject, definitions: Json | undefined): JsonObject {
  const name = (stringAt(written, '$ref') ?? stringAt(written, 'allOf', 0, '$ref'))?.split('/').at(-1);
  if (name === undefined) return written;
  const definition = own(definitions, name);
  return {
    ...(isObject(definition) && definition),
    ...omit(written, ['$ref', 'allOf']),
    definition: name.split('.').at(-1),
  };
}
