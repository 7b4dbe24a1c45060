import type { Cluster, ListQuery, ResourceType } from '../cluster/cluster.js';
import { once } from '../objects/grouping.js';
import { groupOf, keyOf, keyOfObject, refOf, type GroupKind, type KubeObject, type Ref } from '../objects/object.js';
import { foldStringData } from '../objects/secret.js';
import { matchesSelector, parseSelector } from '../objects/selector.js';

/** What an orchestrator would find in its management cluster. A kind that is not served has no objects. */
export interface Management {
  /** `ref.namespace` is ignored for a cluster-scoped kind. */
  get(ref: Ref): Promise<KubeObject | null>;
  list(type: GroupKind, query?: ListQuery): Promise<readonly KubeObject[]>;
}

/** One object, or all that fit a query. */
export interface ManagementRead extends ListQuery {
  readonly type: ResourceType;
  readonly name?: string;
}

export const NO_MANAGEMENT: Management = { get: async () => null, list: async () => [] };

/** Reads each thing once, so that all who share it see one state. `beforeRead` lets a controller start to watch it. */
export function managementOf(cluster: Cluster, beforeRead?: (read: ManagementRead) => Promise<void>): Management {
  const answers = new Map<string, Promise<readonly KubeObject[]>>();
  const fetch = async (read: ManagementRead): Promise<readonly KubeObject[]> => {
    await beforeRead?.(read);
    const { type, name, ...query } = read;
    if (name === undefined) return cluster.list(type, query);
    const object = await cluster.get(type, { namespace: query.namespace, name });
    return object ? [object] : [];
  };
  const readOnce = (read: ManagementRead): Promise<readonly KubeObject[]> => {
    const key = JSON.stringify([read.type.apiVersion, read.type.kind, read.namespace, read.name, read.labelSelector]);
    return once(answers, key, () => fetch(read));
  };
  return {
    async get({ apiVersion, kind, namespace, name }) {
      const discovery = await cluster.discover();
      const type = discovery.find({ apiVersion, kind }) ?? discovery.preferred(groupOf(apiVersion), kind);
      if (!type) return null;
      const [object] = await readOnce({ type, namespace: type.namespaced ? namespace : undefined, name });
      return object ?? null;
    },
    async list({ group, kind }, query) {
      const type = (await cluster.discover()).preferred(group, kind);
      return type ? readOnce({ ...query, type }) : [];
    },
  };
}

/** The management cluster as it will be once these objects are applied to it. */
export function withStandIns(management: Management, objects: readonly KubeObject[]): Management {
  const standIns = new Map(objects.map((object) => [keyOfObject(object), foldStringData(object)]));
  return {
    async get(ref) {
      const standIn = standIns.get(keyOf(ref)) ?? standIns.get(keyOf({ ...ref, namespace: undefined }));
      // These have no status, so a pull request's preview needs no right to read the ones that it replaces.
      if (standIn && ['ConfigMap', 'Secret'].includes(standIn.kind)) return standIn;
      const live = await management.get(ref);
      return standIn ? withStatusOf(live, standIn) : live;
    },
    async list(type, query = {}) {
      const all = new Map((await management.list(type, query)).map((object) => [keyOfObject(object), object]));
      const selector = parseSelector(query.labelSelector ?? '');
      for (const [key, standIn] of standIns) {
        const { namespace, labels } = standIn.metadata;
        const fits = groupOf(standIn.apiVersion) === type.group && standIn.kind === type.kind;
        if (fits && namespace === (query.namespace ?? namespace) && matchesSelector(selector, labels)) {
          all.set(key, withStatusOf(all.get(key), standIn));
        }
      }
      return [...all.values()];
    },
  };
}

/** The management cluster as it will be once the objects with these keys are deleted. */
export function withoutObjects(management: Management, keys: ReadonlySet<string>): Management {
  const isGone = (ref: Ref): boolean => keys.has(keyOf(ref)) || keys.has(keyOf({ ...ref, namespace: undefined }));
  return {
    get: async (ref) => (isGone(ref) ? null : management.get(ref)),
    list: async (type, query) => (await management.list(type, query)).filter((object) => !isGone(refOf(object))),
  };
}

function withStatusOf(live: KubeObject | null | undefined, standIn: KubeObject): KubeObject {
  return live?.status ? { ...standIn, status: live.status } : standIn;
}
