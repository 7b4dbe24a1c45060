import { withRunWide } from '../plan/run-wide.js';
import { FORMAT_VERSION, type Plan } from '../plan/types.js';
import { withoutSupplied } from '../rollout/other-targets.js';
import { gated, NO_GATES, type PlannedTarget } from './gating.js';
import type { PlanOptions } from './options.js';

/** Call it once every target is planned: only then is it known which rules matched nothing. */
export function assemblePlan(planned: readonly PlannedTarget[], options: PlanOptions): Plan {
  const { mode, rules, gates = NO_GATES, ruleTexts = [] } = options;
  // With no target, no rule could have matched.
  const hasTargets = planned.some(({ placeholder }) => !placeholder);
  const targets = withRunWide(withoutSupplied(planned), { problems: hasTargets ? rules?.unmatched() : [] });
  return {
    formatVersion: FORMAT_VERSION,
    mode,
    ...(planned.some(({ identity }) => identity) && { plannedAt: new Date().toISOString() }),
    ...(ruleTexts.length > 0 && { rules: ruleTexts }),
    ...gated(targets, gates, mode),
  };
}
