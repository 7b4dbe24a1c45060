import { addTo, type Group } from '../objects/grouping.js';
import { equal } from '../objects/json.js';
import type { Cluster, DryRunRequest, DryRunResult } from './cluster.js';

/** The same cluster, except that a dry run which is asked for again gets its first verdict. */
export function rememberingDryRuns(cluster: Cluster): Cluster {
  const made = new Map<string, Group<{ body: DryRunRequest['body']; result: Promise<DryRunResult> }>>();
  return {
    ...cluster,
    dryRun(request) {
      const { body, ...rest } = request;
      const key = JSON.stringify(rest);
      const earlier = made.get(key)?.find((known) => equal(known.body, body));
      if (earlier) return earlier.result;
      const result = cluster.dryRun(request);
      addTo(made, key, { body, result });
      return result;
    },
  };
}
