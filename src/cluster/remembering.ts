import { addTo, once, type Group } from '../objects/grouping.js';
import { equal } from '../objects/json.js';
import { keyOf } from '../objects/object.js';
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

/** The same cluster, except that a get or a list which is asked for again gets its first answer. */
export function rememberingReads(cluster: Cluster): Cluster {
  const objects = new Map<string, ReturnType<Cluster['get']>>();
  const lists = new Map<string, ReturnType<Cluster['list']>>();
  return {
    ...cluster,
    get: (type, name) =>
      once(objects, `${type.apiVersion} ${keyOf({ ...name, ...type })}`, () => cluster.get(type, name)),
    list: (type, query) =>
      once(lists, JSON.stringify([type.apiVersion, type.kind, query]), () => cluster.list(type, query)),
  };
}
