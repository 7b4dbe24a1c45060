import type { Intent } from '../intent/step.js';
import type { Plan } from '../plan/types.js';
import type { PlanOptions } from './options.js';
import { assemblePlan } from './plan.js';
import { planTarget } from './target.js';

/** Compares two sets of manifests with no cluster, so in `source` mode whatever the options say. */
export async function planWithoutCluster(intent: Intent, given: PlanOptions): Promise<Plan> {
  const options: PlanOptions = { ...given, mode: 'source' };
  const target = await planTarget({ name: { cluster: null }, intent, cluster: null }, options);
  return assemblePlan([target], options);
}
