// Sessions for a deploy that follows others on one cluster.
import { deployerOf } from '../intent/deployer.js';
import { amended, type Intent } from '../intent/step.js';
import type { Session } from '../intent/tool.js';
import { clusterAfter } from '../predict/cluster-after.js';
import { predictStepwise } from '../predict/predict.js';
import type { Prediction } from '../predict/prediction.js';

/** After the deploys of other targets, whose results are known. Give the planner the same `past`. */
export function sessionAfterPast(past: readonly Prediction[], session: Session): Session {
  if (session.mode === 'source' || past.length === 0) return session;
  const earlier = { steps: past.map(({ step }) => step), applied: async () => past };
  return { ...session, cluster: clusterAfter(earlier, session.cluster) };
}

/**
 * After earlier deploys of the same target: join their intents for the planner. With a cluster that remembers its dry runs,
 * none is made twice.
 */
export function sessionAfter(earlier: Intent, session: Session, past: readonly Prediction[]): Session {
  const { cluster, connection, mode, asDeployer } = session;
  if (mode === 'source' || earlier.steps.length === 0) return session;
  const applied = async (): Promise<Prediction[]> => {
    const { stepwise } = await predictStepwise(await amended(earlier), {
      cluster,
      mode,
      deployer: deployerOf(connection, asDeployer),
      past,
    });
    return stepwise.filter(({ outcome }) => outcome === 'applied');
  };
  return { ...session, cluster: clusterAfter({ steps: earlier.steps, applied }, cluster) };
}
