// What follows a failure, such as a rollback, is a deploy like any other, from the state that the failure leaves.
import { isDeployed, type Intent, type Step } from '../intent/step.js';
import { isError } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import { failsCommand, type Prediction } from './prediction.js';

export interface Walking {
  /** Adds what the server makes of the steps. */
  expanded(steps: readonly Step[]): Promise<readonly Step[]>;
  walk(steps: readonly Step[]): Promise<Prediction[]>;
}

/** A recovery comes before the next release, whose steps may then fare otherwise. So each one means another walk. */
export async function walkWithRecoveries(
  { steps: planned, recoveries = [] }: Pick<Intent, 'steps' | 'recoveries'>,
  { expanded, walk }: Walking,
): Promise<Prediction[]> {
  let steps = await expanded(planned);
  let predictions = await walk(steps);
  for (const recovery of recoveries) {
    const own = predictions.filter(({ step }) => step.release === recovery.release);
    if (!own.some((one) => one.step.startsRecovery && one.step.onFailure !== 'ignore' && failsCommand(one))) continue;
    const created = own.filter(
      ({ step, action, outcome }) => isDeployed(step) && action === 'create' && outcome === 'applied',
    );
    const undoing = await expanded(await recovery.steps(created.map(({ step }) => step.ref)));
    const end = steps.findLastIndex(({ release }) => release === recovery.release) + 1;
    steps = steps.toSpliced(end, 0, ...undoing.map((step): Step => ({ ...step, isRecovery: true })));
    predictions = await walk(steps);
  }
  return predictions;
}

/** A recovery's warnings are about the old manifest, and of no use to the reader. */
export function recoveryFailures(predictions: readonly Prediction[]): Problem[] {
  const failing = predictions.filter((one) => one.step.isRecovery && failsCommand(one));
  return failing
    .flatMap(({ problems }) => problems.filter(isError))
    .map((problem) => ({
      ...problem,
      message: `the rollback fails on it: ${problem.message}`,
      hint: 'Mend what makes the command fail, so that no rollback is needed.',
    }));
}
