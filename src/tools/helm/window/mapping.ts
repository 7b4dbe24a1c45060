// The kinds that are served after a render. Helm reads them all anew for each object that it has rendered, twice on an
// upgrade, so the fewer there are, the sooner it ends. Pure.
import type { ResourceType, ServedVersion } from '../../../cluster/cluster.js';
import type { Ref } from '../../../objects/object.js';
import { withTypes } from './kinds.js';

type Kind = Pick<Ref, 'apiVersion' | 'kind'>;

export interface Mapping {
  /** The API versions that the render is likely to use. All, if there is no telling. */
  readonly likely?: readonly string[];
  /** Kinds that an earlier run could not map. Each is served, whether the cluster has it or not. */
  readonly missed?: readonly Kind[];
}

/** Those that a new version of a chart often adds an object of. */
const COMMON = [
  'v1',
  'apps/v1',
  'autoscaling/v2',
  'batch/v1',
  'networking.k8s.io/v1',
  'policy/v1',
  'rbac.authorization.k8s.io/v1',
];

/** A guess from the last revision. A wrong one costs another run of helm, and changes nothing else. */
export function likelyAfter(manifest: string): string[] {
  const used = [...manifest.matchAll(/apiVersion"?: *["']?([\w./-]+)/g)].map(([, apiVersion = '']) => apiVersion);
  return [...new Set([...COMMON, ...used])];
}

export function forMapping(versions: readonly ServedVersion[], { likely, missed = [] }: Mapping): ServedVersion[] {
  const wanted = likely && [...likely, ...missed.map(({ apiVersion }) => apiVersion)];
  const bare = versions
    .filter(({ apiVersion }) => wanted?.includes(apiVersion) ?? true)
    .map((version) => ({ ...version, types: version.types?.map(bareType), subresources: [] }));
  return withTypes(bare, missed.map(madeUpType));
}

function bareType({ apiVersion, kind, resource, namespaced }: ResourceType): ResourceType {
  return { apiVersion, kind, resource, namespaced, verbs: [] };
}

function madeUpType({ apiVersion, kind }: Kind): ResourceType {
  return { apiVersion, kind, resource: `${kind.toLowerCase()}s`, namespaced: true, verbs: [] };
}
