import { KplanError } from '../objects/errors.js';
import { addTo, firstOfEach, type Group } from '../objects/grouping.js';
import { isList, listAt, own, stringAt, type Json } from '../objects/json.js';
import { groupKindOf, groupOf } from '../objects/object.js';
import type { Discovery, ResourceType, ServedVersion } from './cluster.js';
import { failureOf, isSuccess } from './reply.js';
import type { Transport } from './transport.js';

const AGGREGATED = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList,`)
  .join('')
  .concat('application/json');

/** The URL segments of a group at a version. */
export function rootOf(apiVersion: string): string[] {
  return apiVersion.includes('/') ? ['apis', ...apiVersion.split('/')] : ['api', apiVersion];
}

export async function readDiscovery(transport: Transport): Promise<Discovery> {
  const served = (await Promise.all(['api', 'apis'].map((root) => readRoot(transport, root)))).flat();
  const types = served.flatMap((version) => version.types ?? []);
  const byKind = new Map<string, Group<ResourceType>>();
  for (const type of types) addTo(byKind, type.kind, type);

  const search = (kind: string, fits: (apiVersion: string) => boolean): ResourceType | undefined => {
    const first = byKind.get(kind)?.find(({ apiVersion }) => fits(apiVersion));
    // Where two resources of one version share a kind, as on OpenShift, client-go takes the last.
    const found = byKind.get(kind)?.findLast(({ apiVersion }) => apiVersion === first?.apiVersion);
    const broken = found ? undefined : served.find((version) => !version.types && fits(version.apiVersion));
    if (!broken) return found;
    throw new KplanError('api-unavailable', `cannot look up ${kind}: the API ${broken.apiVersion} does not answer`, {
      hint: '`kubectl get apiservices` shows why it is unavailable.',
    });
  };
  return {
    types,
    versions: served,
    find: ({ apiVersion, kind }) => search(kind, (candidate) => candidate === apiVersion),
    preferred: (group, kind) => search(kind, (candidate) => groupOf(candidate) === group),
  };
}

async function readRoot(transport: Transport, root: string): Promise<ServedVersion[]> {
  const reply = await transport.send({ segments: [root], accept: AGGREGATED });
  const kind = isSuccess(reply) ? own(reply.json, 'kind') : undefined;
  if (kind === 'APIGroupDiscoveryList') return listAt(reply.json, 'items').flatMap(aggregatedGroup);
  if (kind !== 'APIVersions' && kind !== 'APIGroupList') throw failureOf(reply, "list the cluster's APIs");
  // Before Kubernetes 1.27, and behind some proxies, each group must be asked by itself.
  const apiVersions = [...texts(reply.json, 'versions'), ...listAt(reply.json, 'groups').flatMap(legacyVersions)];
  return Promise.all(apiVersions.map((apiVersion) => readLegacyVersion(transport, apiVersion)));
}

function texts(value: Json | undefined, field: string): string[] {
  return listAt(value, field).map(String);
}

function aggregatedGroup(group: Json): ServedVersion[] {
  const name = stringAt(group, 'metadata', 'name');
  return listAt(group, 'versions').map((version) => {
    const apiVersion = [name, stringAt(version, 'version')].filter(Boolean).join('/');
    if (own(version, 'freshness') === 'Stale') return { apiVersion, types: undefined, subresources: [], isStale: true };
    return versionOver(
      apiVersion,
      listAt(version, 'resources').flatMap((resource) => aggregatedTypes(resource, apiVersion)),
    );
  });
}

/** A resource, and then its subresources. */
function aggregatedTypes(resource: Json, apiVersion: string): ResourceType[] {
  const typeOf = (entry: Json, name: string): ResourceType => ({
    apiVersion,
    kind: stringAt(entry, 'responseKind', 'kind') ?? '',
    resource: name,
    namespaced: own(resource, 'scope') === 'Namespaced',
    singular: stringAt(entry, 'singularResource'),
    ...commonFields(entry),
  });
  const name = stringAt(resource, 'resource') ?? '';
  const subresources = listAt(resource, 'subresources').map((entry) =>
    typeOf(entry, `${name}/${stringAt(entry, 'subresource')}`),
  );
  return [typeOf(resource, name), ...subresources].filter(({ kind }) => kind);
}

function versionOver(apiVersion: string, all: readonly ResourceType[]): ServedVersion {
  const isSubresource = ({ resource }: ResourceType): boolean => resource.includes('/');
  return { apiVersion, types: all.filter((type) => !isSubresource(type)), subresources: all.filter(isSubresource) };
}

function commonFields(resource: Json): Pick<ResourceType, 'verbs' | 'shortNames' | 'categories'> {
  return {
    verbs: texts(resource, 'verbs'),
    shortNames: texts(resource, 'shortNames'),
    categories: texts(resource, 'categories'),
  };
}

function legacyVersions(group: Json): string[] {
  const versions = [own(group, 'preferredVersion'), ...listAt(group, 'versions')];
  return [...new Set(versions.flatMap((version) => stringAt(version, 'groupVersion') ?? []))];
}

async function readLegacyVersion(transport: Transport, apiVersion: string): Promise<ServedVersion> {
  const reply = await transport.send({ segments: rootOf(apiVersion) });
  const resources = isSuccess(reply) ? own(reply.json, 'resources') : undefined;
  if (!isList(resources)) return { apiVersion, types: undefined, subresources: [] };
  const types = resources.map((resource) => ({
    apiVersion,
    kind: stringAt(resource, 'kind') ?? '',
    resource: stringAt(resource, 'name') ?? '',
    namespaced: own(resource, 'namespaced') === true,
    singular: stringAt(resource, 'singularName'),
    ...commonFields(resource),
  }));
  return versionOver(apiVersion, types);
}

/** Each kind whose objects can be found and deleted, at its preferred version. Events come and go by themselves. */
export function deletableTypes({ types }: Discovery): ResourceType[] {
  const deletable = types.filter(
    ({ verbs, kind }) => verbs.includes('list') && verbs.includes('delete') && kind !== 'Event',
  );
  return firstOfEach(deletable, groupKindOf);
}
