import { equal, withoutNulls } from '../objects/json.js';
import { contentOf, type KubeObject } from '../objects/object.js';
import { foldStringData } from '../objects/secret.js';
import type { Action } from '../plan/types.js';
import type { Forecast } from '../predict/predict.js';
import type { Prediction } from '../predict/prediction.js';
import type { Step } from '../predict/step.js';

/** A manifest as it is compared with another: a null sets nothing. */
export function asSource(object: KubeObject | null): KubeObject | null {
  return object && contentOf(foldStringData(withoutNulls(object)));
}

function actionOf({ previous, desired, orphan }: Step): Action {
  if (orphan) return 'orphan';
  if (!previous || !desired) return desired ? 'create' : 'delete';
  return equal(asSource(previous), asSource(desired)) ? 'unchanged' : 'update';
}

/** `source` mode asks nothing of the cluster: what is desired stands for what will be. */
export function forecastFromSources(steps: readonly Step[]): Forecast {
  const predictions = steps.map((step): Prediction => {
    const problems = step.write.mechanism === 'refuse' ? [step.write.problem] : [];
    return {
      step,
      action: actionOf(step),
      outcome: problems.length > 0 ? 'rejected' : step.blocked ? 'not-reached' : 'applied',
      predicted: step.desired,
      evidence: 'local',
      problems,
      unknown: (step.unknown ?? []).map((pointer) => pointer.replace(/^\/stringData/, '/data')),
      unverified: step.unverified,
    };
  });
  return { predictions, problems: [] };
}
