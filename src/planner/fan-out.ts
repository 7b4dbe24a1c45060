// Plans many clusters side by side. One that fails or stalls costs only its own targets.
import pLimit from 'p-limit';
import type { Host } from '../host/host.js';
import { withTimeLimit, type TimeLimit } from '../host/time-limit.js';
import { incompleteTarget, type TargetName } from '../plan/incomplete.js';
import { problemFrom } from '../plan/problems.js';
import type { PlannedTarget } from './gating.js';

interface FanOutLimits {
  /** Clusters planned at once. */
  readonly concurrency: number;
  /** For each cluster. */
  readonly timeLimit: TimeLimit;
}

/** The results are in the order of the clusters. If `planOne` throws, no further cluster is begun. */
export function fanOut<C, R>(
  clusters: readonly C[],
  { concurrency, timeLimit }: FanOutLimits,
  host: Host,
  planOne: (cluster: C, host: Host) => Promise<R>,
): Promise<R[]> {
  let done = 0;
  const showProgress = (): void => host.progress({ activity: 'Planning clusters', done, total: clusters.length });
  showProgress();
  const limit = pLimit(concurrency);
  const common = { ...host, fanOut: {} };
  return limit.map(clusters, async (cluster) => {
    try {
      return await asOneOfMany(common, timeLimit, (own) => planOne(cluster, own));
    } catch (error) {
      limit.clearQueue();
      throw error;
    } finally {
      done++;
      showProgress();
    }
  });
}

/** Lends one cluster a host with a time limit of its own, and no progress to show. */
export async function asOneOfMany<R>(host: Host, timeLimit: TimeLimit, plan: (host: Host) => Promise<R>): Promise<R> {
  const result = await withTimeLimit({ ...host, progress: () => {} }, timeLimit, plan);
  // The end of the whole run must not pass for the failure of one cluster.
  host.signal.throwIfAborted();
  return result;
}

interface FailureHandling {
  /** For an error that every cluster would meet alike, and that so ends the run. */
  readonly endsRun?: (error: unknown) => boolean;
  readonly maskMessage?: (message: string) => string;
}

/** The target, or an incomplete one that says what stopped it. */
export async function targetOrIncomplete(
  name: TargetName,
  plan: () => Promise<PlannedTarget>,
  { endsRun, maskMessage }: FailureHandling,
): Promise<PlannedTarget> {
  try {
    return await plan();
  } catch (error) {
    if (endsRun?.(error)) throw error;
    const problem = problemFrom(error);
    return incompleteTarget(name, [{ ...problem, message: maskMessage?.(problem.message) ?? problem.message }]);
  }
}
