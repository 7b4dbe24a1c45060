// Counts the objects that are lost with a definition or a namespace, or that lose a field to a narrower schema.
import type { Cluster, ResourceType } from '../cluster/cluster.js';
import { deletableTypes } from '../cluster/discovery.js';
import type { OptionalReads, Purpose } from '../cluster/optional-reads.js';
import { isAside, type Step } from '../intent/step.js';
import { CRD, schemaIn } from '../merge/definitions.js';
import { droppedPaths, dropsFields } from '../merge/dropped-fields.js';
import type { Schema } from '../merge/schema.js';
import { listAt, own, stringAt } from '../objects/json.js';
import { describeRef, groupKindOf, keyOf, keyOfObject, type KubeObject } from '../objects/object.js';
import { compareText } from '../objects/text.js';
import type { LostData } from '../plan/types.js';
import type { Prediction } from './prediction.js';

interface Counting {
  readonly cluster: Cluster;
  readonly optional: OptionalReads;
  readonly steps: readonly Step[];
  /** How many objects each definition has, by its name, where they have been listed already. */
  readonly objectCounts: ReadonlyMap<string, number>;
}

export function objectsDeletedWith({ ref }: Step): Purpose {
  return { what: `which objects are deleted with ${describeRef(ref)}`, gates: ['delete', 'loses-data'], object: ref };
}

/** Where the objects cannot be counted, `lostData` stays absent, and a deletion is taken to lose some. */
export function withLostData(
  predictions: readonly Prediction[],
  setting: Omit<Counting, 'steps'>,
): Promise<Prediction[]> {
  const counting = { ...setting, steps: predictions.map(({ step }) => step) };
  return Promise.all(
    predictions.map(async (prediction) => {
      const lostData = await lostBy(prediction, counting);
      return lostData ? { ...prediction, lostData } : prediction;
    }),
  );
}

async function lostBy({ step, action, predicted }: Prediction, counting: Counting): Promise<LostData | undefined> {
  const kind = groupKindOf(step.ref);
  const isDeleted = action === 'delete' || action === 'replace';
  if (!step.live || isAside(step)) return undefined;
  if (kind === 'Namespace' && isDeleted) return lostWithNamespace(step, counting);
  if (kind === CRD && isDeleted) return lostWithDefinition(step, counting);
  return kind === CRD && action === 'update' && predicted ? lostToSchema(step, predicted, counting) : undefined;
}

/** Kubernetes puts these into every namespace. */
const IN_EVERY_NAMESPACE = ['ServiceAccount default', 'ConfigMap kube-root-ca.crt'];

async function lostWithNamespace(step: Step, { cluster, optional }: Counting): Promise<LostData | undefined> {
  const types = deletableTypes(await cluster.discover()).filter(({ namespaced }) => namespaced);
  const query = { namespace: step.ref.name, metadataOnly: true };
  const purpose = { ...objectsDeletedWith(step), gates: ['loses-data'] };
  const lists = await Promise.all(types.map((type) => optional.ifPossible(cluster.list(type, query), purpose)));
  if (lists.includes(undefined)) return undefined;
  const objects = lists.flatMap((list) => list ?? []);
  return {
    objects: objects.filter(({ kind, metadata }) => !IN_EVERY_NAMESPACE.includes(`${kind} ${metadata.name}`)).length,
  };
}

async function typeDefinedBy(definition: KubeObject | null, cluster: Cluster): Promise<ResourceType | undefined> {
  const group = stringAt(definition, 'spec', 'group') ?? '';
  const kind = stringAt(definition, 'spec', 'names', 'kind') ?? '';
  const discovery = await cluster.discover();
  return discovery.find({ apiVersion: storedVersionOf(definition), kind }) ?? discovery.preferred(group, kind);
}

function storedVersionOf(definition: KubeObject | null): string {
  const stored = listAt(definition, 'spec', 'versions').find((version) => own(version, 'storage') === true);
  return `${stringAt(definition, 'spec', 'group')}/${stringAt(stored, 'name')}`;
}

async function lostWithDefinition(
  step: Step,
  { cluster, optional, objectCounts }: Counting,
): Promise<LostData | undefined> {
  const known = objectCounts.get(step.ref.name);
  if (known !== undefined) return { objects: known };
  const type = await typeDefinedBy(step.live, cluster);
  const objects =
    type && (await optional.ifPossible(cluster.list(type, { metadataOnly: true }), objectsDeletedWith(step)));
  return objects && { objects: objects.length };
}

/** The server prunes an object by its own version's schema on every read, and by the stored version's on every write. */
function schemasAhead(definition: KubeObject, apiVersion: string): Schema[] {
  const isConverted = stringAt(definition, 'spec', 'conversion', 'strategy') === 'Webhook';
  const versions = new Set([apiVersion, ...(isConverted ? [] : [storedVersionOf(definition)])]);
  return [...versions].flatMap((version) => schemaIn(definition, version) ?? []);
}

async function lostToSchema(step: Step, predicted: KubeObject, counting: Counting): Promise<LostData | undefined> {
  const { cluster, optional, steps } = counting;
  const type = await typeDefinedBy(step.live, cluster);
  const before = type && schemaIn(step.live, type.apiVersion);
  if (!type || !before) return undefined;
  const narrower = schemasAhead(predicted, type.apiVersion).filter((after) => dropsFields(before, after));
  if (narrower.length === 0) return undefined;
  const objects = await optional.ifPossible(cluster.list(type), {
    what: `whether any ${type.kind} holds a field that ${describeRef(step.ref)} drops`,
    gates: ['loses-data'],
    object: step.ref,
  });
  if (!objects) return undefined;

  const dropped = (object: KubeObject | null): string[] =>
    object ? narrower.flatMap((after) => droppedPaths(object, before, after)) : [];
  const stepFor = new Map(steps.map((other) => [keyOf(other.ref), other]));
  const lost = objects.map((object) => {
    const planned = stepFor.get(keyOfObject(object));
    if (planned?.write.mechanism === 'delete') return [];
    // A field that the same command takes out of the object's manifest goes on purpose, and the plan shows that.
    const kept = dropped(planned?.desired ?? null);
    const removed = planned?.desired ? dropped(planned.previous).filter((path) => !kept.includes(path)) : [];
    return dropped(object).filter((path) => !removed.includes(path));
  });
  return {
    objects: lost.filter(({ length }) => length > 0).length,
    fields: [...new Set(lost.flat())].sort(compareText),
  };
}
