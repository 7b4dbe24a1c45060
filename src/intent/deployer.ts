import type { ConnectionOptions } from '../cluster/cluster.js';

/** What is known of who will run the command. */
export interface Deployer {
  /** The user has said that the credentials are the deployer's. */
  readonly isStated: boolean;
  /** The identity that the command itself names. */
  readonly user: string | undefined;
  readonly groups: readonly string[];
}

export function deployerOf(connection: ConnectionOptions | undefined, isStated = false): Deployer {
  return { isStated, user: connection?.as, groups: connection?.asGroups ?? [] };
}
