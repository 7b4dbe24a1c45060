import type { Cluster } from '../cluster/cluster.js';
import type { Hook, Target } from '../plan/types.js';
import type { Forecast } from '../predict/predict.js';
import type { Prediction } from '../predict/prediction.js';
import type { Intent } from '../predict/step.js';
import { findingOf } from './findings.js';
import { maskedPredictions, maskedProblems, maskedRelease, maskerOf } from './masking.js';
import type { PlanOptions } from './options.js';
import { ruled } from './ruled.js';
import { forecastFromSources } from './source-mode.js';

export interface TargetRequest {
  readonly name: Pick<Target, 'cluster' | 'profile'>;
  readonly intent: Intent;
  /** With none, only sources are compared. */
  readonly cluster: Cluster | null;
}

/**
 * Predicts what comes of an intent, and compares, masks and filters that into a target. If an object changes meanwhile,
 * this throws; wrap the making of the intent and this call in `untilSettled`.
 */
export async function planTarget({ name, intent, cluster }: TargetRequest, given: PlanOptions): Promise<Target> {
  const options: PlanOptions = cluster ? given : { ...given, mode: 'source' };
  const forecast = await forecastOf(intent, cluster, options);
  const { predictions } = forecast;
  const masker = maskerOf(intent, predictions, cluster, options);
  const findings = maskedPredictions(predictions, masker)
    .filter(({ step }) => !step.aside)
    .map((prediction) => findingOf(prediction, masker, options));

  const found = [
    ...(intent.problems ?? []),
    ...predictions.flatMap(({ problems }) => problems),
    ...findings.flatMap(({ problems }) => problems),
    ...forecast.problems,
  ];
  const errors = found.filter(({ severity }) => severity === 'error');
  const hasStarted = predictions.some(
    ({ step, outcome }) => outcome === 'rejected' && !step.blocked && step.aside !== 'record',
  );
  const problems = [
    ...errors,
    ...(hasStarted ? (intent.ifFailing ?? []) : []),
    ...found.filter(({ severity }) => severity !== 'error'),
  ];

  return {
    ...name,
    complete: !intent.incomplete,
    releases: (intent.releases ?? []).map((release) => maskedRelease(release, masker)),
    ...(await ruled(findings, options)),
    hooks: predictions.flatMap(hookThatRuns),
    problems: maskedProblems(problems, masker),
  };
}

async function forecastOf({ steps }: Intent, cluster: Cluster | null, { mode }: PlanOptions): Promise<Forecast> {
  if (!cluster || mode === 'source') return forecastFromSources(steps);
  const { predict } = await import('../predict/predict.js');
  return predict(steps, cluster, mode);
}

function hookThatRuns({ step, outcome }: Prediction): Hook[] {
  return typeof step.aside === 'object' && outcome !== 'not-reached' ? [step.aside] : [];
}
