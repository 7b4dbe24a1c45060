// Targets on one cluster are planned apart, unless one depends on the other. Yet one may bring what another lacks.
import { keyOf } from '../objects/object.js';
import { isError } from '../plan/problems.js';
import type { Problem, Target } from '../plan/types.js';

/** An error stays: the deploy that waits may well be the first to run. */
export function withoutSupplied<T extends Target>(targets: readonly T[]): readonly T[] {
  const isSupplied = (problem: Problem, target: T): boolean => {
    const { lacks } = problem;
    if (!lacks || isError(problem)) return false;
    return targets
      .filter((other) => other !== target && other.cluster === target.cluster)
      .flatMap(({ changes }) => changes)
      .some((change) => change.after && change.outcome === 'applied' && keyOf(change) === keyOf(lacks));
  };
  return targets.map((target) => ({
    ...target,
    problems: target.problems.filter((problem) => !isSupplied(problem, target)),
  }));
}
