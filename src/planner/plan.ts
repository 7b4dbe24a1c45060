import { FORMAT_VERSION, type Plan, type Target } from '../plan/types.js';
import type { PlanOptions } from './options.js';

/** Call it once every target is planned: only then is it known which rules matched nothing. */
export function assemblePlan(targets: readonly Target[], { mode, rules }: PlanOptions): Plan {
  const unmatched = rules?.unmatched() ?? [];
  const warned = targets.map((target, index) =>
    index === 0 ? { ...target, problems: [...target.problems, ...unmatched] } : target,
  );
  return { formatVersion: FORMAT_VERSION, mode, targets: warned };
}
