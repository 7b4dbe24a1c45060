// Says whether the workloads will still run once the predicted steps are applied.
import { optionalReads } from '../cluster/optional-reads.js';
import { rememberingDryRuns, rememberingReads } from '../cluster/remembering.js';
import type { Intent, Step } from '../intent/step.js';
import { keyOf } from '../objects/object.js';
import type { Problem } from '../plan/types.js';
import { predict, type Forecast, type PredictSetting } from '../predict/predict.js';
import { problemsIn } from './problems.js';
import { readingAhead } from './read-ahead.js';
import { readsFrom } from './reads.js';
import { scenesOf } from './scenes.js';
import { timeoutsIn, waitKeyOf, type Timeout } from './waits.js';

type Deploy = Pick<Intent, 'steps' | 'recoveries'>;

/** As `predict`, with what the result does to the workloads. A wait that times out changes that result. */
export async function predictWithRollouts(intent: Deploy, given: PredictSetting): Promise<Forecast> {
  const waits = intent.steps.some(({ wait }) => wait);
  const setting = waits ? { ...given, cluster: rememberingDryRuns(given.cluster) } : given;
  const { mode, past = [] } = setting;
  const cluster = rememberingReads(rememberingDryRuns(given.cluster));
  const onVerdict = mode === 'three-way' ? undefined : readingAhead(intent.steps, past, cluster);
  const hoped = await predict(intent, { ...setting, onVerdict });

  const optional = optionalReads();
  const makesDryRuns = mode !== 'three-way' && !hoped.predictions.some(({ isDryRunForbidden }) => isDryRunForbidden);
  const reads = readsFrom({ cluster, optional, makesDryRuns });
  const scenes = scenesOf(hoped.stepwise, past, reads);
  const [timeouts, ifAllComesUp] = await Promise.all([timeoutsIn(hoped.stepwise, scenes), problemsIn(scenes.final())]);

  const completed = (forecast: Forecast, problems: readonly Problem[]): Forecast => ({
    ...forecast,
    problems: [...forecast.problems, ...problems],
    unchecked: [...forecast.unchecked, ...optional.unchecked()],
  });
  if (timeouts.length === 0) return completed(hoped, ifAllComesUp);

  const failed = await predict({ ...intent, steps: timingOut(intent.steps, timeouts) }, setting);
  const errors = errorsReached(timeouts, failed);
  const afterwards = await problemsIn(scenesOf(failed.stepwise, past, reads).final());
  const said = new Set(errors.map(identityOf));
  return completed(failed, [...errors, ...afterwards.filter((problem) => !said.has(identityOf(problem)))]);
}

function timingOut(steps: readonly Step[], timeouts: readonly Timeout[]): Step[] {
  const keys = new Set(timeouts.map(({ step }) => waitKeyOf(step)));
  return steps.map((step) => (step.wait && keys.has(waitKeyOf(step)) ? { ...step, timesOut: true } : step));
}

/** The first timeout keeps the tool from most of the others. */
function errorsReached(timeouts: readonly Timeout[], { applied }: Forecast): Problem[] {
  const reached = new Set(applied.filter(({ step }) => step.timesOut).map(({ step }) => waitKeyOf(step)));
  return timeouts.filter(({ step }) => reached.has(waitKeyOf(step))).flatMap(({ problems }) => problems);
}

function identityOf({ object, code, path }: Problem): string {
  return JSON.stringify([object && keyOf(object), code, path]);
}
