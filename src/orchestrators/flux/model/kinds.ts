// Flux's kinds, and the marks that it reads and writes.
import { groupOf, type GroupKind, type KubeObject, type Ref, type StringMap } from '../../../objects/object.js';

export const KUSTOMIZE = 'kustomize.toolkit.fluxcd.io';
export const HELM = 'helm.toolkit.fluxcd.io';
const SOURCE = 'source.toolkit.fluxcd.io';
const SOURCE_KINDS = ['GitRepository', 'OCIRepository', 'HelmRepository', 'HelmChart', 'Bucket', 'ExternalArtifact'];

export interface FluxKind extends GroupKind {
  /** The one that the newest Flux prefers. */
  readonly version: string;
}

export const FLUX_KINDS: readonly FluxKind[] = [
  { group: KUSTOMIZE, version: 'v1', kind: 'Kustomization' },
  { group: HELM, version: 'v2', kind: 'HelmRelease' },
  ...SOURCE_KINDS.map((kind) => ({ group: SOURCE, version: 'v1', kind })),
  { group: 'source.extensions.fluxcd.io', version: 'v1beta1', kind: 'ArtifactGenerator' },
];

export function isFluxKind({ apiVersion, kind }: Pick<Ref, 'apiVersion' | 'kind'>): boolean {
  return FLUX_KINDS.some((one) => one.kind === kind && one.group === groupOf(apiVersion));
}

/** The labels by which a Kustomization or a HelmRelease knows its objects. */
export function ownerLabels(group: string, { metadata: { name, namespace = '' } }: KubeObject): StringMap {
  return { [`${group}/name`]: name, [`${group}/namespace`]: namespace };
}

/** As a label or an annotation, in any case. */
export function hasMark(object: KubeObject | null, key: string, value: string): boolean {
  const { labels, annotations } = object?.metadata ?? {};
  return [labels?.[key], annotations?.[key]].some((found) => String(found).toLowerCase() === value.toLowerCase());
}
