// The cluster as one step will find it: the live one, with the predictions of the earlier steps laid over it.
import type { Cluster, ObjectName, ResourceType } from '../cluster/cluster.js';
import { rememberingReads } from '../cluster/remembering.js';
import type { Step } from '../intent/step.js';
import { addTo, type Group } from '../objects/grouping.js';
import { groupKindOf, hasGeneratedName, keyOf, keyOfObject, type KubeObject, type Ref } from '../objects/object.js';
import type { Prediction } from './prediction.js';
import { writtenAfter, type Written } from './written.js';

export interface View {
  /** Undefined where no earlier step writes the object. It waits only for the steps that might. */
  written(ref: Ref): Promise<Written | undefined>;
  /** Those objects of these kinds that earlier steps change. A kind is like `Deployment.apps`. */
  changed(...kinds: readonly string[]): Promise<Written[]>;
  /** The same, of any kind, by their names. */
  named(names: readonly string[]): Promise<Written[]>;
  get(type: ResourceType, name: ObjectName): Promise<KubeObject | null>;
  /** In all namespaces, unless one is given. */
  list(type: ResourceType, namespace?: string): Promise<KubeObject[]>;
}

/** Each read is made once, however many steps ask. */
export type StoredObjects = Pick<View, 'get' | 'list'>;

export function storedObjects(cluster: Cluster): StoredObjects {
  const { get, list } = rememberingReads(cluster);
  return { get, list: (type, namespace) => list(type, { namespace }) };
}

export interface Past {
  readonly steps: readonly Step[];
  readonly stored: StoredObjects;
  predictionAt(index: number): Promise<Prediction>;
  /** Whether the step at `reader` finds what the one at `writer` was to write. */
  counts(prediction: Prediction, indexes: { readonly writer: number; readonly reader: number }): boolean;
}

/** Gives the view before the step at any index. */
export function viewsOver({ steps, stored, predictionAt, counts }: Past): (reader: number) => View {
  const writers = new Map<string, Group<number>>();
  const keysByKind = new Map<string, Group<string>>();
  const keysByName = new Map<string, Group<string>>();
  for (const [index, { ref }] of steps.entries()) {
    if (hasGeneratedName(ref)) continue;
    const key = keyOf(ref);
    if (!writers.has(key)) {
      addTo(keysByKind, groupKindOf(ref), key);
      addTo(keysByName, ref.name, key);
    }
    addTo(writers, key, index);
  }

  return (reader) => {
    const writtenAt = async (key: string): Promise<Written | undefined> => {
      let written: Written | undefined;
      for (const writer of writers.get(key) ?? []) {
        if (writer >= reader) break;
        const prediction = await predictionAt(writer);
        if (counts(prediction, { writer, reader })) written = writtenAfter(written, prediction);
      }
      return written;
    };
    const changedAmong = async (keys: readonly string[]): Promise<Written[]> => {
      const all = await Promise.all(keys.map(writtenAt));
      return all.flatMap((written) => (written?.isChanged ? [written] : []));
    };
    const changed: View['changed'] = (...kinds) => changedAmong(kinds.flatMap((kind) => keysByKind.get(kind) ?? []));
    return {
      written: (ref) => writtenAt(keyOf(ref)),
      changed,
      named: (names) => changedAmong(names.flatMap((name) => keysByName.get(name) ?? [])),
      async get(type, name) {
        const written = await writtenAt(keyOf({ ...name, ...type }));
        return written ? written.object : stored.get(type, name);
      },
      async list(type, namespace) {
        const [objects, changes] = await Promise.all([stored.list(type, namespace), changed(groupKindOf(type))]);
        return overlaid(
          objects,
          changes.filter(({ ref }) => !namespace || ref.namespace === namespace),
        );
      },
    };
  };
}

export function overlaid(objects: readonly KubeObject[], changes: readonly Written[]): KubeObject[] {
  const replaced = new Set(changes.map(({ ref }) => keyOf(ref)));
  const untouched = objects.filter((object) => !replaced.has(keyOfObject(object)));
  return [...untouched, ...changes.flatMap(({ object }) => object ?? [])];
}
