// The types that a CustomResourceDefinition will add to discovery. Pure.
import { listAt, own, stringAt } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import type { ResourceType } from './cluster.js';

const USUAL_VERBS = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];

/** One for each version that a CRD serves. */
export function typesDefinedBy(definition: KubeObject): ResourceType[] {
  const served = listAt(definition, 'spec', 'versions').filter((version) => own(version, 'served') === true);
  return served.map((version) => ({
    apiVersion: `${stringAt(definition, 'spec', 'group')}/${stringAt(version, 'name')}`,
    kind: stringAt(definition, 'spec', 'names', 'kind') ?? '',
    resource: stringAt(definition, 'spec', 'names', 'plural') ?? '',
    namespaced: stringAt(definition, 'spec', 'scope') !== 'Cluster',
    verbs: USUAL_VERBS,
  }));
}
