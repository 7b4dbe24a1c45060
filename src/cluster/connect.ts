import type { Host } from '../host/host.js';
import { once } from '../objects/grouping.js';
import { stringAt } from '../objects/json.js';
import { stringifyJson } from '../objects/json-text.js';
import type { ClusterIdentity } from '../plan/types.js';
import type { Cluster, ConnectionOptions, Discovery, ObjectName } from './cluster.js';
import { credentialsFor, type Credentials } from './credentials.js';
import { readDiscovery } from './discovery.js';
import { getObjects, listedEarlier, type Listings } from './get-many.js';
import { loadKubeconfig, type Kubeconfig } from './kubeconfig.js';
import { failureOf, isSuccess, type Reply } from './reply.js';
import { dryRun, getObject, listObjects, requestFor } from './requests.js';
import { schemaCache, type SchemaCache } from './schema-cache.js';
import { schemaReader } from './schemas.js';
import { resolveSettings, type Settings } from './settings.js';
import { openTransport, type Transport } from './transport.js';
import { NAMESPACES } from './well-known.js';

/** Opens a cluster of one kubeconfig; `options.kubeconfig` is not read. `signal` ends this cluster's requests alone. */
export type Connector = (options: ConnectionOptions, signal?: AbortSignal) => Cluster;

/** Reads and checks the kubeconfig. Nothing is sent, and no plugin is started, until the cluster is first used. */
export async function connect(options: ConnectionOptions, host: Host): Promise<Cluster> {
  return connector(await loadKubeconfig(options, host), host)(options);
}

/** For many contexts of one kubeconfig. Those with the same user log in once, and equal schemas are parsed once. */
export function connector(kubeconfig: Kubeconfig, host: Host): Connector {
  const logins = new Map<string, Credentials>();
  const cache = schemaCache(host);
  return (options, signal = host.signal) => {
    const settings = resolveSettings(kubeconfig, options, host);
    const { identity } = settings;
    const credentials = once(logins, stringifyJson(identity), () => credentialsFor(identity, host));
    const { requestTimeoutMs } = options;
    const transport = openTransport({ settings, credentials, requestTimeoutMs, host: { ...host, signal } });
    return clusterOver(transport, settings, cache);
  };
}

function clusterOver(transport: Transport, { context, namespace, endpoint }: Settings, cache: SchemaCache): Cluster {
  let version: Promise<Reply> | undefined;
  const versionReply = (): Promise<Reply> => (version ??= transport.send({ segments: ['version'] }));
  let discovery: Promise<Discovery> | undefined;
  let identity: Promise<ClusterIdentity> | undefined;
  const listings: Listings = new Map();
  const inNamespace = <T extends ObjectName>(name: T): T => (name.namespace ? name : { ...name, namespace });
  return {
    context,
    namespace,
    version: () => versionReply().then(gitVersionIn),
    identify: () => (identity ??= readClusterIdentity(transport, endpoint.server)),
    discover: () => (discovery ??= readDiscovery(transport)),
    schemaOf: schemaReader(transport, cache),
    get: (type, name) => getObject(transport, inNamespace({ type, namespace: name.namespace, name: name.name })),
    getMany: (wanted) => getObjects(transport, wanted.map(inNamespace), listings),
    list: async (type, query = {}) =>
      (await listedEarlier(listings, type, query)) ?? listObjects(transport, type, query),
    readRaw: async (read) => {
      const { code, text } = await (read.about === 'version' ? versionReply() : transport.send(requestFor(read)));
      return { code, text };
    },
    dryRun: (request) => dryRun(transport, inNamespace(request)),
    secrets: transport.secrets,
    close: transport.close,
  };
}

/** Kubernetes gives a cluster no id. The namespace kube-system cannot be deleted, so its uid serves as one. */
async function readClusterIdentity(transport: Transport, { origin, pathname }: URL): Promise<ClusterIdentity> {
  const system = await getObject(transport, { type: NAMESPACES, name: 'kube-system' }).catch(() => null);
  const uid = system?.metadata.uid;
  return { server: origin + pathname.replace(/\/$/, ''), ...(uid && { uid }) };
}

function gitVersionIn(reply: Reply): string {
  const version = isSuccess(reply) ? stringAt(reply.json, 'gitVersion') : undefined;
  if (version === undefined) throw failureOf(reply, "read the cluster's version");
  return version;
}
