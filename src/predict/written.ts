// One object, as a run of steps leaves it. Pure.
import { isSent } from '../intent/step.js';
import { describeRef, isTerminating, type KubeObject, type Ref } from '../objects/object.js';
import { afterDeletion } from './finalizers.js';
import type { Prediction } from './prediction.js';

export interface Written {
  readonly ref: Ref;
  /** What the cluster holds now. */
  readonly stored: KubeObject | null;
  /** Null where it has gone. While finalizers hold it, it is still here, and terminating. */
  readonly object: KubeObject | null;
  /** Pointers into `object`, known only once applied. */
  readonly unknown: readonly string[];
  /** The stored object has been deleted, so `object` is another of the same name. */
  readonly isAnew: boolean;
  /** Whether any of the steps altered what it holds. */
  readonly isChanged: boolean;
  /** The last of those steps. */
  readonly by: Prediction;
}

/** `before` is undefined where no step has written the object yet. */
export function writtenAfter(before: Written | undefined, prediction: Prediction): Written | undefined {
  const { step, predicted, unknown, recreated, action } = prediction;
  const deletes = step.write.mechanism === 'delete';
  if (deletes ? !step.live : !isSent(step)) return before;
  const object = deletes && step.live ? afterDeletion(step.live) : predicted;
  return {
    ref: step.ref,
    stored: before ? before.stored : step.live,
    object,
    unknown,
    isAnew: before?.isAnew === true || recreated === true || !object,
    isChanged: before?.isChanged === true || action !== 'unchanged',
    by: prediction,
  };
}

export function writtenBy(predictions: readonly Prediction[]): Written | undefined {
  return predictions.reduce<Written | undefined>(writtenAfter, undefined);
}

/** The object, unless it has gone or is about to. */
export function lasting({ object }: Written): KubeObject | null {
  return object && !isTerminating(object) ? object : null;
}

/** Why a step is unverified that this object has a say in. */
export function changedEarlier(ref: Ref): string {
  return `${describeRef(ref)} changes earlier in this command`;
}
