import { isAside, isDeployed, type Step } from '../intent/step.js';
import { groupBy } from '../objects/grouping.js';
import { equal, withoutNulls } from '../objects/json.js';
import { contentOf, hasGeneratedName, keyOf, type KubeObject } from '../objects/object.js';
import { foldStringData } from '../objects/secret.js';
import type { Action, Outcome } from '../plan/types.js';
import type { Forecast } from '../predict/predict.js';
import { failsCommand, type Prediction } from '../predict/prediction.js';

/** A manifest as it is compared with another: a null sets nothing. */
export function asSource(object: KubeObject | null): KubeObject | null {
  return object && contentOf(foldStringData(withoutNulls(object)));
}

function actionOf({ previous, desired, orphan }: Step): Action {
  if (orphan) return 'orphan';
  if (!desired) return 'delete';
  if (!previous) return 'create';
  return equal(asSource(previous), asSource(desired)) ? 'unchanged' : 'update';
}

function outcomeOf({ write, blocked }: Step): Outcome {
  if (write.mechanism === 'refuse') return 'rejected';
  return blocked ? 'not-reached' : 'applied';
}

/** What is desired stands for what will be. */
export function predictionFromSources(step: Step): Prediction {
  return {
    step,
    action: actionOf(step),
    outcome: outcomeOf(step),
    predicted: step.desired,
    evidence: 'local',
    problems: step.write.mechanism === 'refuse' ? [step.write.problem] : [],
    unknown: (step.unknown ?? []).map((pointer) => pointer.replace(/^\/stringData/, '/data')),
    unverified: step.unverified,
  };
}

/** `source` mode asks nothing of the cluster. Of several manifests for one object, it shows the last. */
export function forecastFromSources(steps: readonly Step[]): Forecast {
  const isShown = (step: Step): boolean => !isAside(step) && !hasGeneratedName(step.ref);
  const twins = groupBy(steps.filter(isShown), ({ ref }) => keyOf(ref));
  const last = new Set(twins.map((group) => group.findLast(isDeployed) ?? group.at(-1)));
  const predictions = steps.filter((step) => !isShown(step) || last.has(step)).map(predictionFromSources);
  const failsMidway = predictions.some((one) => failsCommand(one) && !one.step.isBookkeeping);
  return {
    predictions,
    problems: [],
    unchecked: [],
    failsMidway,
    stepwise: predictions,
    applied: predictions.filter(({ outcome }) => outcome === 'applied'),
  };
}
