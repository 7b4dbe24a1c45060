// Stand-ins for Flux's definitions, with their defaults, and small objects of those kinds.
export const REMOTE = 'https://git.example/fleet.git';
export const KUSTOMIZE = 'kustomize.toolkit.fluxcd.io';
const SOURCE = 'source.toolkit.fluxcd.io';

const open = (properties) => ({
  type: 'object',
  'x-kubernetes-preserve-unknown-fields': true,
  ...(properties && { properties }),
});
const usually = (value) => ({ type: typeof value, default: value });
const CHART = { version: usually('*'), reconcileStrategy: usually('ChartVersion') };

const KINDS = {
  Kustomization: [
    `${KUSTOMIZE}/v1`,
    {
      force: usually(false),
      postBuild: open({ substituteFrom: { type: 'array', items: open({ optional: usually(false) }) } }),
    },
  ],
  HelmRelease: [
    'helm.toolkit.fluxcd.io/v2',
    { chart: open({ spec: open(CHART) }), uninstall: open({ deletionPropagation: usually('background') }) },
  ],
  GitRepository: [`${SOURCE}/v1`, { timeout: usually('60s') }],
  HelmRepository: [`${SOURCE}/v1`, { provider: usually('generic') }],
  HelmChart: [`${SOURCE}/v1`, CHART],
  OCIRepository: [`${SOURCE}/v1`],
  Bucket: [`${SOURCE}/v1`],
  ArtifactGenerator: ['source.extensions.fluxcd.io/v1beta1'],
};

export const pluralOf = (kind) => `${kind.toLowerCase().replace(/y$/, 'ie')}s`;

export const FLUX_DEFINITIONS = Object.entries(KINDS).map(([kind, [apiVersion, spec]]) => {
  const [group, name] = apiVersion.split('/');
  const schema = { openAPIV3Schema: open({ spec: open(spec), status: open() }) };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${pluralOf(kind)}.${group}` },
    spec: {
      group,
      names: { kind, plural: pluralOf(kind) },
      scope: 'Namespaced',
      versions: [{ name, served: true, storage: true, schema, subresources: { status: {} } }],
    },
  };
});

export function fluxObject(kind, name, spec, namespace = 'flux-system') {
  return { apiVersion: KINDS[kind][0], kind, metadata: { name, namespace }, spec };
}

/** One that reads the checkout. */
export function kustomization(name, path, spec = {}) {
  return fluxObject('Kustomization', name, {
    path,
    prune: true,
    sourceRef: { kind: 'GitRepository', name: 'flux-system' },
    ...spec,
  });
}

export const CHECKOUT_SOURCE = fluxObject('GitRepository', 'flux-system', { url: REMOTE, ref: { branch: 'main' } });

/** An object as that Kustomization applies it. */
export function appliedBy(name, object) {
  const labels = { ...object.metadata.labels, [`${KUSTOMIZE}/name`]: name, [`${KUSTOMIZE}/namespace`]: 'flux-system' };
  return { ...object, metadata: { ...object.metadata, labels } };
}

export function inventoryOf(objects) {
  const entries = objects.map(({ apiVersion, kind, metadata: { namespace = '', name } }) => ({
    id: [namespace, name, apiVersion.split('/').at(-2) ?? '', kind].join('_'),
    v: apiVersion.split('/').at(-1),
  }));
  return { inventory: { entries } };
}
