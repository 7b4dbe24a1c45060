// The clusters that a controller deploys to.
import type { Cluster, OpenedCluster } from '../cluster/cluster.js';
import { rememberingDryRuns } from '../cluster/remembering.js';
import type { Opener } from '../fleet/access.js';
import { KplanError } from '../objects/errors.js';
import { once } from '../objects/grouping.js';

/** The controller's own cluster, or a remote one. */
export interface Destination extends OpenedCluster {
  readonly name: string | null;
  readonly isRemote: boolean;
  /** The same cluster, as another user. */
  as(user: string): Cluster;
}

export interface OpenDestinations {
  readonly home: Destination;
  /** Throws if the cluster does not answer, with a code that costs only what is deployed there. */
  remote(name: string, open: Opener, source: string): Promise<Destination>;
  /** All but the cluster that was given. */
  close(): void;
}

/** `given` is the cluster that the controller runs in, and `reopen` opens that as another user. */
export function openDestinations(given: OpenedCluster, reopen: Opener): OpenDestinations {
  const opened: Cluster[] = [];
  const kept = (one: OpenedCluster): OpenedCluster => {
    opened.push(one.cluster);
    return one;
  };
  const destinationOver = ({ cluster, connection }: OpenedCluster, open: Opener, name?: string): Destination => {
    const byUser = new Map<string, Cluster>();
    return {
      name: name ?? cluster.context,
      isRemote: name !== undefined,
      cluster: rememberingDryRuns(cluster),
      connection,
      as: (user) => once(byUser, user, () => kept(open(user)).cluster),
    };
  };
  return {
    home: destinationOver(given, reopen),
    async remote(name, open, source) {
      const remote = kept(open(undefined));
      await remote.cluster.discover().catch((cause: unknown) => {
        if (!(cause instanceof KplanError)) throw cause;
        throw new KplanError('source-unreachable', `the cluster of ${source}: ${cause.message}`, {
          hint: cause.hint,
          cause,
        });
      });
      return destinationOver(remote, open, name);
    },
    close() {
      for (const cluster of opened) cluster.close();
    },
  };
}
