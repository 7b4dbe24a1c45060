import type { ConnectionOptions, OpenedCluster } from '../cluster/cluster.js';
import { connector, type Connector } from '../cluster/connect.js';
import { parseKubeconfig, type Kubeconfig } from '../cluster/kubeconfig.js';
import { resolveSettings, type Settings } from '../cluster/settings.js';
import type { Host } from '../host/host.js';
import { writePrivate } from '../host/temporary.js';
import { toBase64 } from '../objects/text.js';
import type { InputText } from '../sources/files.js';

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

/** Opens one cluster, as the given user if any. */
export type Opener = (as: string | undefined) => OpenedCluster;

export interface AccessSetting {
  readonly own: OwnAccess;
  readonly trust: Trust;
  /** Where helm's kubeconfig goes: private, and there for as long as the cluster is used. */
  readonly kubeconfigFile: string;
  readonly host: Host;
}

export function openerFor({ connect, options }: OwnAccess, host: Host): Opener {
  return (as) => {
    const connection = { ...options, ...(as && { as }) };
    return { cluster: connect(connection, host.signal), connection };
  };
}

/** For a kubeconfig that someone else wrote. */
export function openerFromKubeconfig({ text, source }: InputText, setting: AccessSetting): Opener {
  const { own, trust, kubeconfigFile, host } = setting;
  const folder = trust === 'everything' ? host.cwd : undefined;
  const config = withTrust(parseKubeconfig(text, source, folder), trust, host);
  // Helm reads YAML a little differently, so it gets what was checked and never the Secret's own text.
  const forHelm = trust === 'everything' ? text : kubeconfigFrom(resolveSettings(config, {}, host));
  const kubeconfig = writePrivate(kubeconfigFile, forHelm);
  const connect = connector(parseKubeconfig(forHelm, source, folder), host);
  return openerFor({ connect, options: { kubeconfig, requestTimeoutMs: own.options.requestTimeoutMs } }, host);
}

function withTrust(config: Kubeconfig, trust: Trust, { cwd }: Host): Kubeconfig {
  if (trust !== 'authority-files') return config;
  return {
    ...config,
    clusters: new Map([...config.clusters].map(([name, entry]) => [name, { ...entry, folder: cwd }])),
  };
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
