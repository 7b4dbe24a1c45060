// Lays the predictions of a command's steps over what is read from the cluster.
import { namespaceRef } from '../cluster/well-known.js';
import { groupBy, once } from '../objects/grouping.js';
import { listAt, stringAt } from '../objects/json.js';
import { groupKindOf, hasGeneratedName, isTerminating, keyOf, type KubeObject } from '../objects/object.js';
import { matchesSelector } from '../objects/selector.js';
import type { Prediction } from '../predict/prediction.js';
import { overlaid } from '../predict/view.js';
import { lasting, writtenBy, type Written } from '../predict/written.js';
import { isOneOf, type Kind } from './kinds.js';
import type { Reads } from './reads.js';
import type { Moment, Query, Scene, Transition } from './scene.js';

export interface Scenes {
  /** Once the steps before this index are through. */
  upTo(end: number): Scene;
  final(): Scene;
}

/** `past` is what other targets will have applied. It is none of this command's doing, so it is part of `before`. */
export function scenesOf(stepwise: readonly Prediction[], past: readonly Prediction[], reads: Reads): Scenes {
  const stored = withKnown(reads.stored, [...past, ...stepwise]);
  const hookKeys = new Set(stepwise.flatMap(({ step }) => (step.hook ? keyOf(step.ref) : [])));
  // The tool's records are Secrets or ConfigMaps too, but no pod reads them.
  const counts = ({ step, outcome }: Prediction): boolean =>
    outcome === 'applied' && (!step.isBookkeeping || hookKeys.has(keyOf(step.ref)));
  const counted = stepwise.filter(counts);
  const before = momentAfter(past, stored);
  const final = momentAfter([...past, ...counted], stored);

  const sceneOf = (applied: readonly Prediction[]): Scene => {
    const telling = applied.filter(({ step }) => !step.isFollowed);
    const changes = byObject(telling).flatMap(transitionOf);
    const byKey = new Map(changes.map((change) => [keyOf(change.ref), change]));
    return {
      before,
      after: applied.length === counted.length ? final : momentAfter([...past, ...applied], stored),
      final,
      changes,
      deployed: telling.flatMap(({ step, predicted }) => (step.orphan ? [] : (predicted ?? []))),
      preparedBy: applied.find(({ step }) => step.preparedBy)?.step.preparedBy,
      changeTo: (ref) => byKey.get(keyOf(ref)),
      servesGroup: reads.servesGroup,
      dryRunPod: reads.dryRunPod,
    };
  };
  const byEnd = new Map<number, Scene>();
  const byCount = new Map<number, Scene>();
  const upTo = (end: number): Scene =>
    once(byEnd, end, () => {
      const applied = stepwise.slice(0, end).filter(counts);
      return once(byCount, applied.length, () => sceneOf(applied));
    });
  return { upTo, final: () => upTo(stepwise.length) };
}

function byObject(predictions: readonly Prediction[]): Prediction[][] {
  return groupBy(predictions, (one) => (hasGeneratedName(one.step.ref) ? one : keyOf(one.step.ref)));
}

/** The tool has read the objects of its own steps already. */
function withKnown(stored: Moment, predictions: readonly Prediction[]): Moment {
  const known = new Map(predictions.toReversed().map(({ step }) => [keyOf(step.ref), step.live]));
  return { ...stored, get: async (ref) => known.get(keyOf(ref)) ?? stored.get(ref) };
}

function transitionOf(predictions: readonly Prediction[]): Transition[] {
  const written = writtenBy(predictions);
  if (!written?.isChanged) return [];
  const before = written.stored && !isTerminating(written.stored) ? written.stored : null;
  const after = lasting(written);
  if (!before && !after) return [];
  const isReplaced = written.isAnew && before !== null && after !== null;
  return [{ ref: written.ref, before, after, isReplaced, isHook: written.by.step.hook !== undefined }];
}

function momentAfter(applied: readonly Prediction[], stored: Moment): Moment {
  const writes = byObject(applied).flatMap((predictions): Written | [] => writtenBy(predictions) ?? []);
  const byKey = new Map(writes.map((written) => [keyOf(written.ref), written]));
  const deleted = writes.filter((written) => !lasting(written));
  const deletedKeys = new Set(deleted.map(({ ref }) => keyOf(ref)));
  const deletedUids = new Set(deleted.flatMap((written) => written.stored?.metadata.uid ?? []));

  /** The server deletes an object along with its namespace, or with the last of its owners. */
  const lasts = (object: KubeObject): boolean => {
    if (isTerminating(object)) return false;
    if (deleted.length === 0) return true;
    const owners = listAt(object, 'metadata', 'ownerReferences');
    const losesOwners = owners.length > 0 && owners.every((owner) => deletedUids.has(stringAt(owner, 'uid') ?? ''));
    return !losesOwners && !deletedKeys.has(keyOf(namespaceRef(object.metadata.namespace ?? '')));
  };

  const listed = async (kind: Kind, query: Query): ReturnType<Moment['list']> => {
    const { namespace, selector = [] } = query;
    const objects = await stored.list(kind, query);
    if (!objects) return undefined;
    const changes = writes.filter(({ ref }) => isOneOf(ref, kind) && (!namespace || ref.namespace === namespace));
    const all = changes.length > 0 ? overlaid(objects, changes) : objects;
    return all.filter((object) => lasts(object) && matchesSelector(selector, object.metadata.labels));
  };
  const lists = new Map<string, ReturnType<Moment['list']>>();

  return {
    async get(ref) {
      const written = byKey.get(keyOf(ref));
      const object = written ? written.object : await stored.get(ref);
      return object && (lasts(object) ? object : null);
    },
    list: (kind, query = {}) => once(lists, groupKindOf(kind) + JSON.stringify(query), () => listed(kind, query)),
  };
}
