import type { Cluster, ConnectionOptions } from '../cluster/cluster.js';
import { connector, type Connector } from '../cluster/connect.js';
import { parseKubeconfig, type Kubeconfig } from '../cluster/kubeconfig.js';
import { resolveSettings, type Settings } from '../cluster/settings.js';
import type { Host } from '../host/host.js';
import { writePrivate } from '../host/temporary.js';
import { KplanError } from '../objects/errors.js';
import { entriesOf, getIn, stringAt } from '../objects/json.js';
import { describeRef, type KubeObject } from '../objects/object.js';
import { bytesAt } from '../objects/secret.js';
import { decodeText, toBase64 } from '../objects/text.js';
import type { Member } from '../orchestrators/sveltos/targets/inventory.js';
import type { Management } from './management.js';

/**
 * What a kubeconfig from a Secret may use of this machine. Whoever can write the Secret could otherwise run programs
 * here, or have a token file sent to a server of theirs. A certificate authority's file is sent nowhere.
 */
export type Trust = 'nothing' | 'authority-files' | 'everything';

/** The user's own kubeconfig. */
export interface OwnAccess {
  readonly connect: Connector;
  /** From the command line. */
  readonly options: ConnectionOptions;
}

export interface Opened {
  readonly cluster: Cluster;
  /** What helm must be given to reach the same. */
  readonly connection: ConnectionOptions;
}

/** Opens one cluster, as the given user if any. */
export type Door = (as: string | undefined) => Opened;

export interface DoorSetting {
  readonly management: Management;
  readonly own: OwnAccess;
  readonly trust: Trust;
  /** Where helm's kubeconfig goes: private, and there for as long as the door is used. */
  readonly kubeconfigFile: string;
  readonly host: Host;
}

export function ownDoor({ connect, options }: OwnAccess, host: Host): Door {
  return (as) => {
    const connection = { ...options, ...(as && { as }) };
    return { cluster: connect(connection, host.signal), connection };
  };
}

export async function doorTo({ object, context }: Member, setting: DoorSetting): Promise<Door> {
  const { management, own, trust, kubeconfigFile, host } = setting;
  if (context !== undefined) return ownDoor({ ...own, options: { ...own.options, context } }, host);
  const { text, source } = await kubeconfigOf(object, management);
  const config = withTrust(parseKubeconfig(text, source, trust === 'everything' ? host.cwd : undefined), trust, host);
  // Helm reads YAML a little differently, so it gets what was checked and never the Secret's own text.
  const forHelm = trust === 'everything' ? text : kubeconfigFrom(resolveSettings(config, {}, host));
  const kubeconfig = writePrivate(kubeconfigFile, forHelm);
  const connect = connector(parseKubeconfig(forHelm, source, trust === 'everything' ? host.cwd : undefined), host);
  return ownDoor({ connect, options: { kubeconfig, requestTimeoutMs: own.options.requestTimeoutMs } }, host);
}

function withTrust(config: Kubeconfig, trust: Trust, { cwd }: Host): Kubeconfig {
  if (trust !== 'authority-files') return config;
  return {
    ...config,
    clusters: new Map([...config.clusters].map(([name, entry]) => [name, { ...entry, folder: cwd }])),
  };
}

async function kubeconfigOf(cluster: KubeObject, management: Management): Promise<{ text: string; source: string }> {
  const { namespace, name } = cluster.metadata;
  const hint = 'Plan it by a kubeconfig context of your own, with -f and --clusters FILE.';
  if (getIn(cluster, ['spec', 'pullMode']) === true) {
    throw new KplanError('pull-mode', 'the cluster is in pull mode, so the management cluster has no way into it', {
      hint,
    });
  }
  if (getIn(cluster, ['spec', 'workloadIdentity'])) {
    throw new KplanError('workload-identity', "the cluster's credentials come from a cloud provider", { hint });
  }
  const isSveltos = cluster.kind === 'SveltosCluster';
  const secretName = isSveltos
    ? stringAt(cluster, 'spec', 'kubeconfigName') || `${name}-sveltos-kubeconfig`
    : `${name}-kubeconfig`;
  const ref = { apiVersion: 'v1', kind: 'Secret', namespace, name: secretName };
  const secret = await management.get(ref);
  const keys = entriesOf(secret?.data).map(([key]) => key);
  const key = stringAt(cluster, 'spec', 'kubeconfigKeyName') || (keys.includes('value') ? 'value' : keys[0]);
  const bytes = bytesAt(secret, key ?? '');
  if (bytes) return { text: decodeText(bytes), source: describeRef(ref) };
  const fault = secret ? `has no key ${key ?? 'at all'}` : 'does not exist';
  throw new KplanError('kubeconfig-not-found', `the cluster's kubeconfig ${describeRef(ref)} ${fault}`, { hint });
}

function kubeconfigFrom({ endpoint, identity, actAs }: Settings): string {
  const encoded = (pem: string | undefined): string | undefined => pem && toBase64(pem);
  const cluster = {
    server: endpoint.server.href.replace(/\/$/, ''),
    'certificate-authority-data': encoded(endpoint.authority),
    'insecure-skip-tls-verify': endpoint.insecure,
    'tls-server-name': endpoint.serverName,
    'proxy-url': endpoint.proxy?.href,
  };
  const user = {
    token: identity.token,
    ...identity.basic,
    'client-certificate-data': encoded(identity.certificate?.cert),
    'client-key-data': encoded(identity.certificate?.key),
    as: actAs['impersonate-user']?.[0],
    'as-groups': actAs['impersonate-group'],
  };
  const name = 'cluster';
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  });
}
