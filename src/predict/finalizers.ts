// What finalizers make of a deletion.
import { isSent } from '../intent/step.js';
import { listAt } from '../objects/json.js';
import { isTerminating, withMetadata, type KubeObject } from '../objects/object.js';
import { problemOf } from '../plan/problems.js';
import { doubted, isRefused, unconfirmed, withProblems, type Judged } from './prediction.js';

/** Kubernetes' own controllers take these off without waiting for anyone. */
const PASSING = [
  'foregroundDeletion',
  'orphan',
  'batch.kubernetes.io/job-tracking',
  'customresourcecleanup.apiextensions.k8s.io',
  'service.kubernetes.io/load-balancer-cleanup',
];

function holdersOf(object: KubeObject | null): string[] {
  const finalizers = listAt(object, 'metadata', 'finalizers').map(String);
  return finalizers.filter((name) => !PASSING.includes(name));
}

/** What a step that follows at once will find. */
export function afterDeletion(live: KubeObject): KubeObject | null {
  if (holdersOf(live).length === 0) return null;
  return isTerminating(live) ? live : withMetadata(live, { deletionTimestamp: new Date().toISOString() });
}

/** A write that leaves a terminating object with nothing to wait for removes it. */
function isReleased(object: KubeObject): boolean {
  const waits = [listAt(object, 'metadata', 'finalizers'), listAt(object, 'spec', 'finalizers')].flat();
  return isTerminating(object) && waits.length === 0 && !object.metadata.deletionGracePeriodSeconds;
}

/** `isJustDeleted`: an earlier step has deleted the object. */
export function withFinalizers(judged: Judged, isJustDeleted: boolean): Judged {
  const { step, predicted, recreated } = judged;
  const holders = holdersOf(step.live);
  const writesAgain = recreated === true || (isJustDeleted && step.submitted !== null);
  if (writesAgain && holders.length > 0) {
    const message = `it is written again after its deletion, and the finalizer ${holders.join(', ')} may still hold the old one`;
    const hint =
      'Unless a controller removes the finalizer in time, the command times out, or writes to an object that then goes.';
    const reason = 'a finalizer may keep the old object in its way';
    const unsure = recreated ? unconfirmed(judged, reason) : doubted(judged, reason);
    return withProblems(unsure, [problemOf('finalizer-holds', message, { object: step.ref, hint })]);
  }
  const isGone = predicted && isSent(step) && !recreated && !isRefused(judged) && isReleased(predicted);
  return isGone ? { ...judged, predicted: null } : judged;
}
