// A disruption budget that will allow no eviction, and so holds up every drain of a node.
import { firstOfEach } from '../../objects/grouping.js';
import { getIn, own } from '../../objects/json.js';
import { keyOf, keyOfObject, refOf, type KubeObject } from '../../objects/object.js';
import { matchesSelector, requirementsOf } from '../../objects/selector.js';
import { counted } from '../../objects/text.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { AUTOSCALER, DEPLOYMENT, DISRUPTION_BUDGET, STATEFUL_SET } from '../kinds.js';
import {
  changesOf,
  differsAt,
  formerSelfOf,
  gathered,
  namespacesOf,
  resultsOf,
  type Moment,
  type Scene,
} from '../scene.js';
import { scaled } from '../strategy.js';
import { hasReplicas, numberAt, replicasOf, workloadsIn } from '../workload.js';
import { scaleTargetOf } from './scale-targets.js';

const COUNTED = [DEPLOYMENT, STATEFUL_SET];

export async function blockedEvictions(scene: Scene): Promise<Problem[]> {
  const edited = changesOf(scene, DISRUPTION_BUDGET).filter((change) => differsAt(change, 'spec'));
  const rescaled = changesOf(scene, ...COUNTED).filter((change) => differsAt(change, 'spec', 'replicas'));
  const nearby = await gathered(namespacesOf(rescaled), (namespace) =>
    scene.after.list(DISRUPTION_BUDGET, { namespace }),
  );
  const budgets = firstOfEach([...resultsOf(edited), ...nearby], keyOfObject);
  return gathered(budgets, async (budget) => {
    const ref = refOf(budget);
    const pods = await podsHeldBy(budget, scene.after);
    if (pods === 0) return [];
    const previous = formerSelfOf(budget, scene);
    if (previous && (await podsHeldBy(previous, scene.before)) > 0) return [];
    const field = own(budget.spec, 'maxUnavailable') === undefined ? 'minAvailable' : 'maxUnavailable';
    const message = `with ${counted(pods, 'pod')} and ${field}: ${own(budget.spec, field)}, it will allow no eviction, so their nodes cannot be drained`;
    const hint = 'Run more replicas, or use maxUnavailable: 1.';
    return [problemOf('eviction-blocked', message, { object: ref, path: `spec.${field}`, hint })];
  });
}

/** How many pods the budget covers, if it lets none of them go though all are healthy. Otherwise 0. */
async function podsHeldBy(budget: KubeObject, moment: Moment): Promise<number> {
  const { namespace } = budget.metadata;
  const selector = own(budget.spec, 'selector');
  if (!selector) return 0;
  const [workloads, autoscalers = []] = await Promise.all([
    workloadsIn(moment, namespace, COUNTED),
    moment.list(AUTOSCALER, { namespace }),
  ]);
  const floors = new Map(autoscalers.map((one) => [keyOf(scaleTargetOf(one)), numberAt(one, 'spec', 'minReplicas')]));
  const pods = workloads
    .filter(({ pod }) => matchesSelector(requirementsOf(selector), pod.labels))
    .filter(hasReplicas)
    .reduce((sum, workload) => sum + Math.max(replicasOf(workload), floors.get(keyOf(workload.ref)) ?? 0), 0);
  const unavailable = getIn(budget, ['spec', 'maxUnavailable']);
  const spare =
    unavailable === undefined
      ? pods - scaled(own(budget.spec, 'minAvailable') ?? 0, pods, Math.ceil)
      : scaled(unavailable, pods, Math.ceil);
  return spare > 0 ? 0 : pods;
}
