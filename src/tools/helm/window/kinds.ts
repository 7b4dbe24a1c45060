// The kinds that the window serves, and the discovery documents that tell of them. Pure.
import type { ResourceType, ServedVersion } from '../../../cluster/cluster.js';
import { groupBy } from '../../../objects/grouping.js';
import type { Json } from '../../../objects/json.js';
import { groupOf, versionOf } from '../../../objects/object.js';
import { found, type Answer } from './answers.js';

/** The versions with these types too. A kind that is served already stays as it is. */
export function withTypes(versions: readonly ServedVersion[], added: readonly ResourceType[]): ServedVersion[] {
  const byName = new Map(versions.map((version) => [version.apiVersion, version]));
  for (const type of added) {
    const { apiVersion } = type;
    const { types = [], subresources = [] } = byName.get(apiVersion) ?? {};
    if (types.some(({ kind }) => kind === type.kind)) continue;
    byName.set(apiVersion, { apiVersion, types: [...types, type], subresources });
  }
  return [...byName.values()];
}

interface GroupsRequest {
  readonly root: 'api' | 'apis';
  /** Of the document: `v2`, or `v2beta1` for an older client. */
  readonly format: string;
  /** Added to the name of every resource. */
  readonly suffix: string;
}

/** The version of aggregated discovery that a client asks for first, if any. */
export function groupsFormatIn(accept: string): string | undefined {
  return /g=apidiscovery\.k8s\.io;v=(v2|v2beta1);/.exec(accept)?.[1];
}

/** Aggregated discovery, whatever the cluster itself offers. */
export function groupsDocument(versions: readonly ServedVersion[], { root, format, suffix }: GroupsRequest): Answer {
  const underRoot = versions.filter(({ apiVersion }) => (groupOf(apiVersion) === '') === (root === 'api'));
  const items = groupBy(underRoot, ({ apiVersion }) => groupOf(apiVersion)).map((group) => ({
    metadata: { name: groupOf(group[0].apiVersion) },
    versions: group.map((version) => versionEntry(version, suffix)),
  }));
  return {
    ...found({ kind: 'APIGroupDiscoveryList', apiVersion: `apidiscovery.k8s.io/${format}`, metadata: {}, items }),
    contentType: `application/json;g=apidiscovery.k8s.io;v=${format};as=APIGroupDiscoveryList`,
  };
}

function versionEntry({ apiVersion, types = [], subresources, isStale }: ServedVersion, suffix: string): Json {
  const version = versionOf(apiVersion);
  // Subresources are listed for their kinds, such as Scale and Eviction, which count among a chart's capabilities.
  const resources = [...types, ...subresources].map((type) => ({
    resource: type.resource + suffix,
    responseKind: { group: groupOf(apiVersion), version, kind: type.kind },
    scope: type.namespaced ? 'Namespaced' : 'Cluster',
    singularResource: type.singular,
    verbs: type.verbs,
    shortNames: type.shortNames,
  }));
  return { version, resources, freshness: isStale ? 'Stale' : 'Current' };
}

export function kindsDocument(apiVersion: string, types: readonly ResourceType[]): Answer {
  const resources = types.map(({ resource, singular = '', kind, namespaced, verbs }) => ({
    name: resource,
    singularName: singular,
    kind,
    namespaced,
    verbs,
  }));
  return found({ kind: 'APIResourceList', apiVersion: 'v1', groupVersion: apiVersion, resources });
}
