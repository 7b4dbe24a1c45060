// The clusters that a helmfile's releases go to. Each is opened once.
import type { Cluster, ConnectionOptions, OpenedCluster } from '../../cluster/cluster.js';
import { connector, type Connector } from '../../cluster/connect.js';
import { loadKubeconfig } from '../../cluster/kubeconfig.js';
import type { Host } from '../../host/host.js';
import { once } from '../../objects/grouping.js';
import type { WantedRelease } from './releases.js';

export interface Destination {
  /** The context's name. */
  readonly name: string | null;
  /** Throws if the kubeconfig does not lead there. */
  open(): OpenedCluster;
}

interface Destinations {
  of(release: WantedRelease): Promise<Destination>;
  /** Whatever fails is reported once the cluster is needed. */
  openEarly(release: WantedRelease): void;
  close(): void;
}

/** One kubeconfig. */
interface Loaded {
  readonly current: string | undefined;
  readonly connect: Connector;
}

export function destinationsFor(host: Host): Destinations {
  const kubeconfigs = new Map<string | undefined, Promise<Loaded>>();
  const destinations = new Map<string, Destination>();
  const opened: Cluster[] = [];
  const load = async (options: ConnectionOptions): Promise<Loaded> => {
    const kubeconfig = await loadKubeconfig(options, host);
    return { current: kubeconfig.currentContext, connect: connector(kubeconfig, host) };
  };
  const of: Destinations['of'] = async ({ command }) => {
    const { current, connect } = await once(kubeconfigs, command.connection.kubeconfig, () => load(command.connection));
    // A release that names the current context goes to the same cluster as one that names none.
    const context = command.connection.context ?? current;
    const connection = { ...command.connection, namespace: undefined, context };
    let cluster: Cluster | undefined;
    const open = (): OpenedCluster => {
      if (!cluster) {
        cluster = connect(connection);
        opened.push(cluster);
      }
      void cluster.identify();
      return { cluster, connection };
    };
    return once(destinations, JSON.stringify(connection), () => ({ name: context ?? null, open }));
  };
  const greet = async (release: WantedRelease): Promise<unknown> => {
    const { cluster } = (await of(release)).open();
    return Promise.all([cluster.discover(), cluster.version()]);
  };
  return {
    of,
    openEarly: (release) => void greet(release).catch(() => {}),
    close() {
      for (const cluster of opened) cluster.close();
    },
  };
}
