import type { ConnectionOptions, OpenedCluster } from '../cluster/cluster.js';
import { connector, type Connector } from '../cluster/connect.js';
import { parseKubeconfig, type Kubeconfig } from '../cluster/kubeconfig.js';
import type { Host } from '../host/host.js';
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
  const { own, trust, host } = setting;
  const folder = trust === 'everything' ? host.cwd : undefined;
  const config = withTrust(parseKubeconfig(text, source, folder), trust, host);
  return openerFor(
    { connect: connector(config, host), options: { requestTimeoutMs: own.options.requestTimeoutMs } },
    host,
  );
}

function withTrust(config: Kubeconfig, trust: Trust, { cwd }: Host): Kubeconfig {
  if (trust !== 'authority-files') return config;
  return {
    ...config,
    clusters: new Map([...config.clusters].map(([name, entry]) => [name, { ...entry, folder: cwd }])),
  };
}
