// Steps, and what they are made from, as plain data: for the tables of decisions in test/unit.
import { groupOf, refOf } from '../../src/objects/object.js';

const type = (apiVersion, kind, resource, more) => ({
  apiVersion,
  kind,
  resource,
  namespaced: true,
  verbs: ['get', 'list'],
  ...more,
});
const CLUSTER_WIDE = { namespaced: false };

const TYPES = [
  type('v1', 'ConfigMap', 'configmaps', { shortNames: ['cm'] }),
  type('v1', 'LimitRange', 'limitranges'),
  type('v1', 'Namespace', 'namespaces', CLUSTER_WIDE),
  type('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims'),
  type('v1', 'Pod', 'pods', { categories: ['all'] }),
  type('v1', 'Secret', 'secrets'),
  type('v1', 'Service', 'services', { categories: ['all'] }),
  type('apps/v1', 'Deployment', 'deployments', { shortNames: ['deploy'], categories: ['all'] }),
  type('batch/v1', 'Job', 'jobs'),
  type('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'customresourcedefinitions', CLUSTER_WIDE),
  type(
    'admissionregistration.k8s.io/v1',
    'ValidatingWebhookConfiguration',
    'validatingwebhookconfigurations',
    CLUSTER_WIDE,
  ),
  type('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicy', 'validatingadmissionpolicies', CLUSTER_WIDE),
  type('example.com/v1', 'Widget', 'widgets'),
  type('serving.example.com/v1', 'Service', 'services'),
];

/** The kinds that the tables take to be served. */
export const SERVED = {
  types: TYPES,
  find: ({ apiVersion, kind }) => TYPES.find((one) => one.apiVersion === apiVersion && one.kind === kind),
  preferred: (group, kind) => TYPES.find((one) => groupOf(one.apiVersion) === group && one.kind === kind),
};

export function objectOf(apiVersion, kind, name, fields) {
  return { apiVersion, kind, ...fields, metadata: { name, ...fields?.metadata } };
}

export function widget(spec, metadata) {
  return objectOf('example.com/v1', 'Widget', 'one', { spec, metadata });
}

/** A definition of a namespaced kind in example.com, whose `spec` has these properties. */
export function definitionOf(kind, properties = {}) {
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties } } } };
  return objectOf('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${kind.toLowerCase()}s.example.com`, {
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
}

/** A manifest as a tool has it once it has read the cluster. */
export function observed(object, live = null) {
  return { object, source: 'test', ref: refOf(object), type: SERVED.find(object), live };
}

/** A step that creates the object or, given `live`, replaces it. `fields` has the last word. */
export function stepOf(object, { live = null, ...fields } = {}) {
  return {
    ref: refOf(object),
    type: SERVED.find(object),
    previous: null,
    desired: object,
    submitted: object,
    live,
    write: { mechanism: live ? 'replace' : 'create' },
    manager: 'tool',
    onFailure: 'continue',
    ...fields,
  };
}

/** The live object, with fields that a manager holds. `fieldsV1` is in the server's notation. */
export function heldBy(object, manager, fieldsV1, operation = 'Update') {
  const entry = { manager, operation, apiVersion: object.apiVersion, fieldsType: 'FieldsV1', fieldsV1 };
  const managedFields = [...(object.metadata.managedFields ?? []), entry];
  return { ...object, metadata: { ...object.metadata, managedFields } };
}

/** Its mechanism or, where the tool itself refuses, the problem's code. */
export function writeOf({ write }) {
  return write.mechanism === 'refuse' ? write.problem.code : write.mechanism;
}
