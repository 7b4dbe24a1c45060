// Stand-ins for Argo CD's definitions, and small objects of those kinds.
import { REMOTE } from './flux-objects.js';
import { configMap, secret } from './objects.js';

export const IN_CLUSTER = 'https://kubernetes.default.svc';
export const FINALIZER = 'resources-finalizer.argocd.argoproj.io';
const HOME = { namespace: 'argocd' };

export const ARGO_DEFINITIONS = ['Application', 'ApplicationSet', 'AppProject'].map((kind) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.argoproj.io` },
  spec: {
    group: 'argoproj.io',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    scope: 'Namespaced',
    versions: [
      {
        name: 'v1alpha1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
}));

export function argoObject(kind, name, spec, metadata = {}) {
  return { apiVersion: 'argoproj.io/v1alpha1', kind, metadata: { name, ...HOME, ...metadata }, spec };
}

/** By default it allows everything. */
export function project(name, spec = {}) {
  return argoObject('AppProject', name, {
    sourceRepos: ['*'],
    destinations: [{ server: '*', namespace: '*' }],
    clusterResourceWhitelist: [{ group: '*', kind: '*' }],
    ...spec,
  });
}

export const namespace = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
export const argoSettings = (data = {}, name = 'argocd-cm') => configMap(name, data, HOME);

export function argoSecret(type, name, data, labels = {}) {
  return secret(name, data, { ...HOME, labels: { 'argocd.argoproj.io/secret-type': type, ...labels } });
}

/** It reads the checkout's folder of its own name, and syncs that into the namespace `shop` by itself, with pruning. */
export function application(name, { source, syncPolicy, ...spec } = {}, metadata = {}) {
  const usual = {
    project: 'default',
    ...(!spec.sources && { source: { repoURL: REMOTE, targetRevision: 'main', path: name, ...source } }),
    destination: { server: IN_CLUSTER, namespace: 'shop' },
    syncPolicy: { automated: { prune: true }, ...syncPolicy },
  };
  return JSON.parse(JSON.stringify(argoObject('Application', name, { ...usual, ...spec }, metadata)));
}

/** With annotations under argocd.argoproj.io/. */
export function annotated(object, given) {
  const added = Object.entries(given).map(([key, value]) => [`argocd.argoproj.io/${key}`, String(value)]);
  const annotations = { ...object.metadata.annotations, ...Object.fromEntries(added) };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** An object as that Application has applied it. */
export function appliedBy({ metadata, spec }, given) {
  const { apiVersion, kind } = given;
  const { name, namespace: home = spec.destination.namespace } = given.metadata;
  const isClusterWide = /^(Namespace|Cluster|CustomResource)/.test(kind);
  const placed = { ...given, metadata: { ...given.metadata, ...(!isClusterWide && { namespace: home }) } };
  const group = apiVersion.split('/').at(-2) ?? '';
  const object = annotated(placed, { 'tracking-id': `${metadata.name}:${group}/${kind}:${home}/${name}` });
  const { status, ...recorded } = object;
  const annotations = {
    ...object.metadata.annotations,
    'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(recorded),
  };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** The Application with its status, and then its objects, as a sync leaves them. */
export function synced(app, objects, { status = 'Synced', revision = '0'.repeat(40) } = {}) {
  const applied = objects.map((object) => appliedBy(app, object));
  const resources = applied.map(({ apiVersion, kind, metadata }) => ({
    group: apiVersion.split('/').at(-2),
    version: apiVersion.split('/').at(-1),
    kind,
    namespace: metadata.namespace,
    name: metadata.name,
  }));
  const { source, sources } = app.spec;
  const operationState = { phase: 'Succeeded', syncResult: { revision, source, sources } };
  return [
    { ...app, status: { resources, sync: { status, revision, comparedTo: { source, sources } }, operationState } },
    ...applied,
  ];
}
