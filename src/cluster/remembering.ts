import { addTo, once, type Group } from '../objects/grouping.js';
import { equal } from '../objects/json.js';
import { versionedKeyOf, type KubeObject } from '../objects/object.js';
import type { Cluster, DryRunRequest, DryRunResult, Wanted } from './cluster.js';

function keyOfWanted({ type, namespace, name }: Wanted): string {
  return versionedKeyOf({ ...type, namespace, name });
}

export function isSameRequest({ body, ...one }: DryRunRequest, { body: otherBody, ...other }: DryRunRequest): boolean {
  return JSON.stringify(one) === JSON.stringify(other) && equal(body, otherBody);
}

/** The same cluster, except that a dry run which is asked for again gets its first verdict. */
export function rememberingDryRuns(cluster: Cluster): Cluster {
  const made = new Map<string, Group<{ request: DryRunRequest; result: Promise<DryRunResult> }>>();
  return {
    ...cluster,
    dryRun(request) {
      const key = keyOfWanted(request);
      const earlier = made.get(key)?.find((known) => isSameRequest(known.request, request));
      if (earlier) return earlier.result;
      const result = cluster.dryRun(request);
      addTo(made, key, { request, result });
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
    get: (type, name) => once(objects, versionedKeyOf({ ...name, ...type }), () => cluster.get(type, name)),
    list: (type, query) =>
      once(lists, JSON.stringify([type.apiVersion, type.kind, query]), () => cluster.list(type, query)),
  };
}

/** The same cluster, which has begun to read these objects. If that fails, each is read when it is asked for. */
export function havingRead(likely: readonly Wanted[], cluster: Cluster): Cluster {
  const byKey = async (wanted: readonly Wanted[]): Promise<Map<string, KubeObject | null>> => {
    const found = await cluster.getMany(wanted);
    return new Map(wanted.map((one, index) => [keyOfWanted(one), found[index] ?? null]));
  };
  const likelyKeys = new Set(likely.map(keyOfWanted));
  const reading = byKey(likely).catch(() => undefined);
  return {
    ...cluster,
    async getMany(wanted) {
      const [early, others] = await Promise.all([
        reading.then((found) => found ?? byKey(wanted.filter((one) => likelyKeys.has(keyOfWanted(one))))),
        byKey(wanted.filter((one) => !likelyKeys.has(keyOfWanted(one)))),
      ]);
      return wanted.map((one) => early.get(keyOfWanted(one)) ?? others.get(keyOfWanted(one)) ?? null);
    },
  };
}
