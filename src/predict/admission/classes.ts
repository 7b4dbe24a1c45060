// What admission takes from a StorageClass, an IngressClass or a PriorityClass that an earlier step writes. It reads those
// from a cache, which may lag behind the write, so the result is never certain.
import { getIn, own, removeIn, setIn, stringAt } from '../../objects/json.js';
import { describeRef, groupKindOf, type KubeObject } from '../../objects/object.js';
import { parseQuantity } from '../../objects/quantity.js';
import { asWarning, problemOf } from '../../plan/problems.js';
import { isCreation } from '../context.js';
import { unconfirmed, withoutRefusals, withProblems, type Judged } from '../prediction.js';
import type { View } from '../view.js';
import { changedEarlier, lasting } from '../written.js';

interface Defaulting {
  readonly classKind: string;
  /** In `spec`. */
  readonly field: string;
  isDefault(object: KubeObject): boolean;
}

const markedAs =
  (annotation: string): Defaulting['isDefault'] =>
  (object) =>
    object.metadata.annotations?.[annotation] === 'true';
const STORAGE_CLASS = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' };

/** By the kind that gets the default. */
const DEFAULTINGS: ReadonlyMap<string, Defaulting> = new Map([
  [
    'PersistentVolumeClaim',
    {
      classKind: groupKindOf(STORAGE_CLASS),
      field: 'storageClassName',
      isDefault: markedAs('storageclass.kubernetes.io/is-default-class'),
    },
  ],
  [
    'Ingress.networking.k8s.io',
    {
      classKind: 'IngressClass.networking.k8s.io',
      field: 'ingressClassName',
      isDefault: markedAs('ingressclass.kubernetes.io/is-default-class'),
    },
  ],
  [
    'Pod',
    {
      classKind: 'PriorityClass.scheduling.k8s.io',
      field: 'priorityClassName',
      isDefault: (object) => object.globalDefault === true,
    },
  ],
]);
const OLD_CLASS_ANNOTATIONS = ['kubernetes.io/ingress.class', 'volume.beta.kubernetes.io/storage-class'];

export async function withDefaultClass(judged: Judged, view: View): Promise<Judged> {
  const { step, predicted } = judged;
  const defaulting = DEFAULTINGS.get(groupKindOf(step.ref));
  if (!defaulting || !predicted || !isCreation(judged)) return judged;
  const { classKind, field } = defaulting;
  const keys = ['spec', field];
  const annotations = step.submitted?.metadata.annotations ?? {};
  if (getIn(step.submitted, keys) != null || OLD_CLASS_ANNOTATIONS.some((name) => name in annotations)) return judged;

  const isDefault = (object: KubeObject | null): boolean => object !== null && defaulting.isDefault(object);
  const classes = await view.changed(classKind);
  const given = classes.findLast((written) => isDefault(lasting(written)) && !isDefault(written.stored));
  if (given) {
    const named = setIn(predicted, keys, given.ref.name);
    const priority = own(given.object, 'value');
    const object = priority === undefined ? named : setIn(named, ['spec', 'priority'], priority);
    return unconfirmed({ ...judged, predicted: object }, changedEarlier(given.ref));
  }
  const taken = classes.find((written) => written.ref.name === getIn(predicted, keys) && !isDefault(lasting(written)));
  return taken ? unconfirmed({ ...judged, predicted: removeIn(predicted, keys) }, changedEarlier(taken.ref)) : judged;
}

/** A claim may grow only if its class allows that. */
export async function withExpansion(judged: Judged, view: View): Promise<Judged> {
  const { step, predicted } = judged;
  const sizeOf = (claim: KubeObject | null): bigint | undefined =>
    parseQuantity(getIn(claim, ['spec', 'resources', 'requests', 'storage']));
  if (groupKindOf(step.ref) !== 'PersistentVolumeClaim' || isCreation(judged)) return judged;
  if ((sizeOf(predicted) ?? 0n) <= (sizeOf(step.live) ?? 0n)) return judged;
  const written = await view.written({ ...STORAGE_CLASS, name: stringAt(step.live, 'spec', 'storageClassName') ?? '' });
  const expands = (object: KubeObject | null): boolean => object?.allowVolumeExpansion === true;
  if (!written || expands(written.stored) === expands(lasting(written))) return judged;

  const reason = changedEarlier(written.ref);
  if (expands(written.stored)) {
    const message = `it grows, and by then ${describeRef(written.ref)} no longer allows that`;
    return withProblems(unconfirmed(judged, reason), [
      asWarning(problemOf('admission-denied', message, { object: step.ref })),
    ]);
  }
  return withoutRefusals(judged, reason, ({ message }) => message.includes('must support resize'));
}
