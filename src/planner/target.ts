import type { Cluster } from '../cluster/cluster.js';
import { knownSecrets } from '../compare/known-secrets.js';
import { PLAIN_MASK } from '../compare/mask-style.js';
import { maskerFor, NO_MASK, type Masker } from '../compare/mask.js';
import { getIn } from '../objects/json.js';
import { leavesOf } from '../plan/secret-text.js';
import type { Hook, Problem, Release, Target } from '../plan/types.js';
import type { Forecast } from '../predict/predict.js';
import type { Prediction } from '../predict/prediction.js';
import type { Intent } from '../predict/step.js';
import { findingOf } from './findings.js';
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
  const masker = options.showSecrets ? NO_MASK : maskerOf(intent, predictions, cluster, options);
  const findings = predictions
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
    problems: problems.map((problem) => maskedProblem(problem, masker)),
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

function maskerOf(
  intent: Intent,
  predictions: readonly Prediction[],
  cluster: Cluster | null,
  { maskStyle, rules }: PlanOptions,
): Masker {
  const objects = predictions
    .filter(({ step }) => step.aside !== 'record')
    .flatMap(({ step, predicted }) => [step.previous, step.desired, step.submitted, step.live, predicted])
    .filter((object) => object !== null);
  const byRule = objects.flatMap(
    (object) => rules?.secretPlaces(object).flatMap((keys) => leavesOf(getIn(object, keys))) ?? [],
  );
  const known = knownSecrets({
    objects,
    values: (intent.releases ?? []).flatMap(({ before, after }) => [before?.values ?? {}, after?.values ?? {}]),
    texts: [...(intent.secrets ?? []), ...(cluster?.secrets() ?? []), ...byRule.map(({ text }) => text)],
    names: predictions.map(({ step }) => step.ref),
  });
  const { inObject, inValues } = intent.secretPlaces ?? {};
  return maskerFor(
    known,
    maskStyle ?? PLAIN_MASK,
    (object) => [...(rules?.secretPlaces(object) ?? []), ...(inObject?.(object) ?? [])],
    inValues,
  );
}

function maskedRelease(release: Release, masker: Masker): Release {
  const { before, after } = release;
  const [was, is] = masker.values(before?.values ?? {}, after?.values ?? {});
  return { ...release, before: before && { ...before, values: was }, after: after && { ...after, values: is } };
}

function maskedProblem(problem: Problem, masker: Masker): Problem {
  const { message, path } = problem;
  return { ...problem, message: masker.text(message), ...(path && { path: masker.text(path) }) };
}
