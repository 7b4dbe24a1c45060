import { deployerOf } from '../intent/deployer.js';
import type { Intent } from '../intent/step.js';
import type { Session } from '../intent/tool.js';
import { clusterAfter } from '../predict/cluster-after.js';

/** The session for a deploy that follows these others on one cluster. Join their intents for the planner. */
export function sessionAfter(earlier: Intent, session: Session): Session {
  const { cluster, connection, mode, asDeployer } = session;
  if (mode === 'source' || earlier.steps.length === 0) return session;
  return {
    ...session,
    cluster: clusterAfter(earlier, { cluster, mode, deployer: deployerOf(connection, asDeployer) }),
  };
}
