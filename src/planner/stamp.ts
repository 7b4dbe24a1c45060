// Which live object a change was planned from, so that a later look at the cluster can tell whether it has moved.
import { writersOf } from '../compare/writers.js';
import { isSent } from '../intent/step.js';
import { equal } from '../objects/json.js';
import type { Change } from '../plan/types.js';
import type { Prediction } from '../predict/prediction.js';

export function stampOf(prediction: Prediction): Pick<Change, 'uid' | 'resourceVersion' | 'writers'> {
  const { live, manager } = prediction.step;
  const { uid, resourceVersion } = live?.metadata ?? {};
  if (!live || !uid || !resourceVersion) return {};
  if (prediction.action !== 'unchanged') return { uid, resourceVersion };
  const writers = writersOf(live);
  if (!mayWriteAgain(prediction)) return { uid, resourceVersion, writers };
  const others = writers.filter((writer) => writer.manager !== manager);
  return { uid, resourceVersion, writers: [...others, { manager, fields: 0, writesAgain: true }] };
}

/** A request that changes no content may still change who owns the fields, or the tool's record. */
function mayWriteAgain({ step, predicted, evidence }: Prediction): boolean {
  return isSent(step) && (evidence !== 'server' || !equal(predicted?.metadata, step.live?.metadata));
}
