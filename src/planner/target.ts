import type { Cluster, ConnectionOptions } from '../cluster/cluster.js';
import { rememberingDryRuns } from '../cluster/remembering.js';
import { deployerOf } from '../intent/deployer.js';
import { isAside, type Intent } from '../intent/step.js';
import type { TargetName } from '../plan/incomplete.js';
import type { Problem } from '../plan/types.js';
import type { Forecast } from '../predict/predict.js';
import { failsCommand, type Prediction } from '../predict/prediction.js';
import { ruled } from './apply-rules.js';
import { findingOf } from './findings.js';
import type { PlannedTarget } from './gating.js';
import { runningHooks } from './hooks.js';
import {
  maskedCommandHooks,
  maskedError,
  maskedPredictions,
  maskedProblems,
  maskedRelease,
  maskedUnchecked,
  maskerOf,
} from './masking.js';
import type { PlanOptions } from './options.js';
import { problemList } from './problem-list.js';
import { forecastFromSources } from './source-mode.js';

interface TargetRequest {
  readonly name: TargetName;
  readonly intent: Intent;
  /** With none, only sources are compared. */
  readonly cluster: Cluster | null;
  /** What the cluster was opened by, where that may name the deployer. */
  readonly connection?: ConnectionOptions;
  /** What the deploys of other targets will have applied to the cluster by then. */
  readonly past?: readonly Prediction[];
}

/** A target, and its part of the `past` of a later one. */
export interface Stage {
  readonly target: PlannedTarget;
  readonly applied: readonly Prediction[];
  /** The steps that are refused, or not reached. */
  readonly unapplied: readonly Prediction[];
  /** The steps that fail the command. */
  readonly failed: readonly Prediction[];
}

/**
 * Predicts what comes of an intent, and compares, masks and filters that into a target. If an object changes meanwhile,
 * this throws; wrap the making of the intent and this call in `untilSettled`.
 */
export async function planTarget(request: TargetRequest, options: PlanOptions): Promise<PlannedTarget> {
  return (await planStage(request, options)).target;
}

export async function planStage(request: TargetRequest, options: PlanOptions): Promise<Stage> {
  const { intent } = request;
  if (!intent.amendment) return planIntent(request, options);
  const cluster = request.cluster && rememberingDryRuns(request.cluster);
  const provisional = await planIntent({ ...request, cluster }, options);
  const amendment = await intent.amendment;
  return amendment ? planIntent({ ...request, cluster, intent: { ...intent, ...amendment } }, options) : provisional;
}

async function planIntent(request: TargetRequest, given: PlanOptions): Promise<Stage> {
  const { name, intent, cluster } = request;
  const options: PlanOptions = cluster ? given : { ...given, mode: 'source' };
  const identifying = options.omitsStamps ? undefined : cluster?.identify();
  const forecast = await forecastOf(request, options).catch((error: unknown) => {
    throw maskedError(error, intent, options);
  });
  const { predictions } = forecast;
  const masker = maskerOf(intent, predictions, cluster, options);
  const findings = maskedPredictions(predictions, masker)
    .filter(({ step }) => !isAside(step))
    .map((prediction) => findingOf(prediction, masker, options));

  const found = [
    ...(intent.problems ?? []),
    ...predictions.flatMap(({ problems }) => problems),
    ...findings.flatMap(({ problems }) => problems),
    ...forecast.problems,
  ];
  const problems = problemList(found, forecast.failsMidway ? consequencesOf(intent, forecast) : []);

  const hooks = runningHooks(predictions, masker, options);
  const { changes, hookChanges, drift, unchecked, ...hiding } = await ruled(
    { findings, hookFindings: hooks.findings, unchecked: [...(intent.unchecked ?? []), ...forecast.unchecked] },
    options,
  );

  const identity = await identifying;
  const target = {
    ...name,
    ...(identity && { identity }),
    complete: !intent.incomplete,
    releases: (intent.releases ?? []).map((release) => maskedRelease(release, masker)),
    changes: changes.filter((change) => change !== undefined),
    drift,
    ...hiding,
    hooks: hooks.list(hookChanges),
    ...(intent.commandHooks?.length && { commandHooks: maskedCommandHooks(intent.commandHooks, masker) }),
    problems: maskedProblems(problems, masker),
    ...(unchecked.length > 0 && { unchecked: maskedUnchecked(unchecked, masker) }),
  };
  const failed = forecast.stepwise.filter((one) => failsCommand(one) && one.step.onFailure !== 'ignore');
  const unapplied = forecast.stepwise.filter(({ outcome }) => outcome !== 'applied');
  return { target, applied: forecast.applied, unapplied, failed };
}

function consequencesOf({ ifFailing = [], recoveries = [] }: Intent, { stepwise }: Forecast): Problem[] {
  const failing = stepwise.filter((one) => failsCommand(one) || one.step.isRecovery);
  const releases = new Set(failing.map(({ step }) => step.release));
  const started = recoveries.filter(({ release }) => releases.has(release));
  return [...ifFailing, ...started.flatMap(({ warning }) => warning ?? [])];
}

async function forecastOf(
  { intent, cluster, connection, past }: TargetRequest,
  options: PlanOptions,
): Promise<Forecast> {
  const { mode } = options;
  if (!cluster || mode === 'source') return forecastFromSources(intent.steps);
  const setting = { cluster, mode, past, deployer: deployerOf(connection, options.asDeployer) };
  if (options.forecast === false) return (await import('../predict/predict.js')).predict(intent, setting);
  return (await import('../rollout/forecast.js')).predictWithRollouts(intent, setting);
}
