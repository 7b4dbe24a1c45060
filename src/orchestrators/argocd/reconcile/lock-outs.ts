// An Application may manage its own project, or its cluster's Secret, and so take away its own right to sync. Pure.
import { groupBy } from '../../../objects/grouping.js';
import type { Unit } from '../model/scope.js';

/**
 * `units` are those of two rounds that undo each other. One that syncs in the first is barred in the second by what it has
 * written, and so has not written it. In truth its sync is made, and is its last.
 */
export function lockOutsAmong(units: readonly Unit[]): Unit[] {
  return groupBy(units, ({ id }) => id).flatMap((versions) => {
    const syncing = versions.find(hasSteps);
    const barred = versions.find((unit) => !hasSteps(unit));
    if (!syncing || !barred) return [];
    const afterwards = (barred.intent.problems ?? []).map((problem) => ({
      ...problem,
      message: `after this sync it can make no other: ${problem.message}`,
    }));
    const problems = [...(syncing.intent.problems ?? []), ...afterwards];
    return [{ ...syncing, intent: { ...syncing.intent, problems } }];
  });
}

function hasSteps({ intent, waiting }: Unit): boolean {
  return intent.steps.length > 0 || waiting !== undefined;
}
