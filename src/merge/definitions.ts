// What a CustomResourceDefinition says of its objects.
import { getIn, isObject, listAt, own, stringAt } from '../objects/json.js';
import { groupOf, versionOf, type KubeObject } from '../objects/object.js';
import type { Schema } from './schema.js';

export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';

/** `Kind.group` of the objects that a CRD defines. */
export function kindDefinedBy(definition: KubeObject): string {
  return `${stringAt(definition, 'spec', 'names', 'kind')}.${stringAt(definition, 'spec', 'group')}`;
}

export function schemaIn(definition: KubeObject | null, apiVersion: string): Schema | undefined {
  if (stringAt(definition, 'spec', 'group') !== groupOf(apiVersion)) return undefined;
  const version = listAt(definition, 'spec', 'versions').find((item) => own(item, 'name') === versionOf(apiVersion));
  const schema = getIn(version, ['schema', 'openAPIV3Schema']);
  return own(version, 'served') === true && isObject(schema) ? (schema as Schema) : undefined;
}
