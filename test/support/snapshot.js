// What a cluster holds, read without any of kplan's code.
import { isDeepStrictEqual } from 'node:util';

const AGGREGATED = ['v2', 'v2beta1'].map(
  (v) => `application/json;g=apidiscovery.k8s.io;v=${v};as=APIGroupDiscoveryList`,
);
/** The server writes these by itself, whenever it likes. */
const SELF_WRITTEN =
  /^(events|leases|endpoints|endpointslices|ipaddresses|servicecidrs|componentstatuses|flowschemas|prioritylevelconfigurations)$/;
const BOOKKEEPING = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields'];
const RECORD_ANNOTATION =
  /^(kubectl\.kubernetes\.io\/last-applied-configuration|kapp\.k14s\.io\/original(-diff-md5)?)$/;

/** `Deployment.apps shop/web`. Takes a change or an object. */
export function identify({ apiVersion, kind, metadata, ...ref }) {
  const { namespace, name } = metadata ?? ref;
  const group = apiVersion.split('/').at(-2);
  return `${group ? `${kind}.${group}` : kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

export const rootOf = (apiVersion) => `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;

async function listableTypes(cluster) {
  const headers = { accept: AGGREGATED.join(',') };
  const roots = await Promise.all(['/api', '/apis'].map((url) => cluster.request('GET', url, { headers })));
  const types = roots
    .flatMap(({ body }) => body.items)
    .flatMap(({ metadata: { name: group }, versions }) =>
      versions.flatMap(({ version, resources = [] }) =>
        resources
          .filter(({ verbs, resource }) => verbs.includes('list') && !SELF_WRITTEN.test(resource))
          .map(({ resource, responseKind: { kind } }) => [
            `${resource}.${group}`,
            { apiVersion: group ? `${group}/${version}` : version, kind, resource },
          ]),
      ),
    );
  // The preferred version comes first, and the last entry for a key wins.
  return [...new Map(types.reverse()).values()];
}

/** The tools' own records, hooks, and what the server registers for itself: never among a plan's changes. */
function isNoChange({ type, metadata: { name, namespace, labels = {}, annotations = {} } }, withHooks) {
  return (
    type === 'helm.sh/release.v1' ||
    (labels.owner === 'helm' && name.startsWith('sh.helm.release.')) ||
    ('helm.sh/hook' in annotations && !withHooks) ||
    Object.keys(labels).some((key) => /^kapp\.k14s\.io\/is-app|^kube-aggregator\..*\/automanaged$/.test(key)) ||
    (namespace === 'kube-system' && /^(extension|kube)-apiserver-/.test(name))
  );
}

/** Maps each object's identity to `{ object, readAs(apiVersion) }`. `only` narrows it to some `types` in a `namespace`, `withHooks` or not. */
export async function snapshot(cluster, only) {
  const within = only ? `/namespaces/${only.namespace}` : '';
  const lists = (only?.types ?? (await listableTypes(cluster))).map(async ({ apiVersion, kind, resource }) => {
    const { status, body } = await cluster.request('GET', `${rootOf(apiVersion)}${within}/${resource}`);
    // Discovery lags a moment behind a deleted definition.
    if (status === 404) return [];
    if (status !== 200) throw new Error(`cannot list ${resource}: ${body.message}`);
    return body.items.map((item) => {
      const { namespace, name } = item.metadata;
      const tail = `${namespace ? `/namespaces/${namespace}` : ''}/${resource}/${encodeURIComponent(name)}`;
      const readAs = async (version) => (await cluster.request('GET', rootOf(version) + tail)).body;
      return { object: { ...item, apiVersion, kind }, readAs };
    });
  });
  const entries = (await Promise.all(lists)).flat().filter(({ object }) => !isNoChange(object, only?.withHooks));
  return new Map(entries.map((entry) => [identify(entry.object), entry]));
}

/** The part of an object that a plan must get right. */
export function substance({ status, metadata: { annotations = {}, ...metadata }, ...rest }) {
  const without = (map, drop) => Object.fromEntries(Object.entries(map).filter(([key]) => !drop(key)));
  const kept = without(annotations, (key) => RECORD_ANNOTATION.test(key));
  return {
    ...rest,
    metadata: {
      ...without(metadata, (key) => BOOKKEEPING.includes(key)),
      ...(Object.keys(kept).length > 0 && { annotations: kept }),
    },
  };
}

function whatHappened(was, is) {
  if (!was) return 'create';
  if (!is) return 'delete';
  if (is.metadata.uid !== was.metadata.uid) return 'replace';
  if (is.metadata.deletionTimestamp !== was.metadata.deletionTimestamp) return 'delete';
  return isDeepStrictEqual(substance(was), substance(is)) ? undefined : 'update';
}

/** `{ identity: action }` for each object that differs between two snapshots. */
export function actionsBetween(before, after) {
  const identities = [...new Set([...before.keys(), ...after.keys()])].sort();
  const actions = identities.map((id) => [id, whatHappened(before.get(id)?.object, after.get(id)?.object)]);
  return Object.fromEntries(actions.filter(([, action]) => action));
}
