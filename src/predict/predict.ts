import type { Cluster } from '../cluster/cluster.js';
import { optionalReads, type OptionalReads } from '../cluster/optional-reads.js';
import { rememberingDryRuns } from '../cluster/remembering.js';
import type { Deployer } from '../intent/deployer.js';
import { isAside, type Intent } from '../intent/step.js';
import { firstOfEach } from '../objects/grouping.js';
import { describeRef } from '../objects/object.js';
import { counted } from '../objects/text.js';
import { asWarning, problemOf } from '../plan/problems.js';
import type { Mode, Problem, Unchecked } from '../plan/types.js';
import { admissionChanges } from './admission/admission.js';
import { withCascades } from './cascade.js';
import { withLostData } from './data-loss.js';
import { judgeFor, type VerdictListener } from './judge.js';
import { netResults } from './net.js';
import { permissionsLacking, permissionsOf, type Permissions } from './permissions.js';
import { failsCommand, isRefused, type Prediction } from './prediction.js';
import { quotaCharges } from './quota.js';
import { recoveryFailures, walkWithRecoveries } from './recovery.js';
import { storedObjects } from './view.js';
import { walk } from './walk.js';

export interface Forecast {
  /** One for each object, and one for each hook and record. */
  readonly predictions: readonly Prediction[];
  /** Those that belong to no single step. */
  readonly problems: readonly Problem[];
  readonly unchecked: readonly Unchecked[];
  /** The command begins to deploy, and is then refused, or undoes its work. */
  readonly failsMidway: boolean;
  /** The steps that take effect, one by one: the `past` of a later target. */
  readonly applied: readonly Prediction[];
  /** One for each step, whatever comes of it. */
  readonly stepwise: readonly Prediction[];
}

export interface PredictSetting {
  readonly cluster: Cluster;
  readonly mode: Exclude<Mode, 'source'>;
  readonly deployer: Deployer;
  /** What the deploys of other targets will have applied to this cluster by then. */
  readonly past?: readonly Prediction[];
  readonly onVerdict?: VerdictListener;
}

/** What comes of each step: by dry run where the mode and the cluster allow, otherwise locally. */
export async function predict(
  intent: Pick<Intent, 'steps' | 'recoveries'>,
  setting: PredictSetting,
): Promise<Forecast> {
  const { stepwise, optional, objectCounts, permissions } = await predictStepwise(intent, setting);
  const asked = stepwise.map((one) => (one.step.isRecovery ? { ...one, problems: [] } : forgiven(one)));
  const net = netResults(asked);
  const predictions = await withLostData(net, { cluster: setting.cluster, optional, objectCounts });
  return {
    predictions,
    problems: [
      ...recoveryFailures(stepwise),
      ...dryRunsForbidden(predictions),
      ...(await permissionsLacking(stepwise, permissions)),
      ...admissionChanges(stepwise),
    ],
    unchecked: [...optional.unchecked(), ...unverifiedHooks(predictions)],
    applied: stepwise.filter(({ outcome }) => outcome === 'applied'),
    stepwise,
    failsMidway: asked.some((one) => one.step.isRecovery || isRefusedMidway(one)),
  };
}

interface Stepwise {
  /** One for each step, those of recoveries included. */
  readonly stepwise: readonly Prediction[];
  readonly optional: OptionalReads;
  /** How many objects go with each definition, by its name. */
  readonly objectCounts: ReadonlyMap<string, number>;
  readonly permissions: Permissions;
}

export async function predictStepwise(
  intent: Pick<Intent, 'steps' | 'recoveries'>,
  { cluster: given, mode, deployer, past, onVerdict }: PredictSetting,
): Promise<Stepwise> {
  const cluster = intent.recoveries?.length ? rememberingDryRuns(given) : given;
  const optional = optionalReads();
  const stored = storedObjects(cluster);
  const permissions = permissionsOf(deployer, intent.steps, cluster);
  const judge = judgeFor({ cluster, mode, optional, permissions, onVerdict });
  const objectCounts = new Map<string, number>();
  const stepwise = await walkWithRecoveries(intent, {
    async expanded(steps) {
      const cascades = await withCascades(steps, cluster, optional);
      for (const [name, count] of cascades.objectCounts) objectCounts.set(name, count);
      return cascades.steps;
    },
    walk: (steps) => walk(steps, { stored, judge, charge: quotaCharges(steps, stored, optional) }, past),
  });
  return { stepwise, optional, objectCounts, permissions };
}

function isRefusedMidway(prediction: Prediction): boolean {
  return failsCommand(prediction) && isRefused(prediction) && !prediction.step.isBookkeeping;
}

/** A refusal that the tool passes over fails nothing. */
function forgiven(prediction: Prediction): Prediction {
  if (prediction.step.onFailure !== 'ignore' || !isRefused(prediction)) return prediction;
  const problems = prediction.problems.map((problem) => ({
    ...asWarning(problem),
    message: `${problem.message}; the command goes on without it`,
  }));
  return { ...prediction, problems };
}

function dryRunsForbidden(predictions: readonly Prediction[]): Problem[] {
  const count = predictions.filter(({ step, isDryRunForbidden }) => isDryRunForbidden && !isAside(step)).length;
  if (count === 0) return [];
  const message = `no permission to dry-run ${counted(count, 'object')}, so the plan is a three-way estimate there: admission, defaults and all but basic validation went unchecked`;
  return [problemOf('dry-run-forbidden', message, { hint: 'A dry run needs the same permissions as the write.' })];
}

/** A hook is no change, and so cannot be marked. A reason that some change gives already is not repeated. */
function unverifiedHooks(predictions: readonly Prediction[]): Unchecked[] {
  const given = new Set(predictions.flatMap(({ step, unverified }) => (isAside(step) ? [] : [unverified])));
  const hooks = predictions.flatMap(({ step, outcome, unverified: reason, isDryRunForbidden }): Unchecked[] => {
    if (!step.hook || outcome !== 'applied' || !reason || given.has(reason) || isDryRunForbidden) return [];
    const what = `whether the hook ${describeRef(step.ref)} can be created`;
    return [{ what, reason, gates: ['unverified'], object: step.ref }];
  });
  return firstOfEach(hooks, ({ what }) => what);
}
