import { byCluster } from '../plan/join.js';
import type { Plan } from '../plan/types.js';
import type { Format } from './options.js';

/** Whether the format shows the plan's answer to `--expect`, `verify` or `drift` in place of the plan. */
export function drawsComparison({ comparison }: Plan, format: Format): boolean {
  return comparison !== undefined && format !== 'json';
}

/** JSON is the plan itself. Every other format is for readers. */
export function asDrawn(plan: Plan, format: Format): Plan {
  return format === 'json' ? plan : byCluster(plan);
}
