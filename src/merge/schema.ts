import type { Json } from '../objects/json.js';

/**
 * An OpenAPI v3 schema, with the field names of the standard, so a CRD's `openAPIV3Schema` is one as it stands.
 * `$ref` and `allOf` wrappers are already resolved, so a schema may contain itself.
 */
export interface Schema {
  readonly type?: string;
  readonly format?: string;
  readonly default?: Json;
  readonly nullable?: boolean;
  readonly required?: readonly string[];
  readonly enum?: readonly Json[];
  readonly minimum?: number;
  readonly maximum?: number;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | boolean;
  readonly items?: Schema;
  /** The last word of the definition that a `$ref` named, such as `Quantity`. */
  readonly definition?: string;
  readonly 'x-kubernetes-patch-strategy'?: string;
  readonly 'x-kubernetes-patch-merge-key'?: string;
  readonly 'x-kubernetes-list-type'?: string;
  readonly 'x-kubernetes-list-map-keys'?: readonly string[];
  readonly 'x-kubernetes-map-type'?: string;
  readonly 'x-kubernetes-preserve-unknown-fields'?: boolean;
  readonly 'x-kubernetes-embedded-resource'?: boolean;
  readonly 'x-kubernetes-int-or-string'?: boolean;
}

/** The schema of a declared property; undefined for the keys of a free-form map. */
export function propertyOf(schema: Schema | undefined, key: string): Schema | undefined {
  return schema?.properties && Object.hasOwn(schema.properties, key) ? schema.properties[key] : undefined;
}

/** The schema of the values of a free-form map. */
export function entrySchemaOf(schema: Schema | undefined): Schema | undefined {
  return typeof schema?.additionalProperties === 'object' ? schema.additionalProperties : undefined;
}

/** The schema of the value under any key. */
export function fieldOf(schema: Schema | undefined, key: string): Schema | undefined {
  return propertyOf(schema, key) ?? entrySchemaOf(schema);
}

/** Whether the server keeps the fields of a custom resource that this part of its schema does not declare. */
export function keepsUnknown(schema: Schema): boolean {
  return schema['x-kubernetes-preserve-unknown-fields'] === true || schema.additionalProperties === true;
}

/** Whether a map has only the fields that its schema declares. */
export function isClosed(schema: Schema | undefined): boolean {
  return schema?.properties !== undefined && !schema.additionalProperties;
}
