// Puts the verdicts in the tool's order, to see how far a failing command gets.
import type { Step } from '../intent/step.js';
import { hasSameContent, keyOf, type KubeObject } from '../objects/object.js';
import type { Action, Outcome } from '../plan/types.js';
import { nodePortLedger } from './node-ports.js';
import { isRefused, type Prediction, type Verdict } from './prediction.js';
import { QuotaLedger } from './quota.js';
import { unknownIn } from './unknown.js';

export type Judged = Verdict & Pick<Prediction, 'step' | 'intended'>;

export function sequence(judged: readonly Judged[], quotas: readonly KubeObject[]): Prediction[] {
  const quotaLedger = new QuotaLedger(quotas);
  const claimNodePorts = nodePortLedger();
  const course = new Course();

  const predictions = judged.map((alone): Prediction => {
    const step = stepAsSent(alone);
    // A step that passes by itself may yet find that the earlier ones have taken what it needs.
    const shortages = isRefused(alone) ? [] : [...claimNodePorts(step), ...quotaLedger.charge(step, alone)];
    const verdict = { ...alone, problems: [...alone.problems, ...shortages] };
    const outcome = course.take(step, verdict);
    return { ...verdict, step, action: actionOf(step, verdict), outcome, unknown: unknownIn(step, verdict) };
  });
  return predictions.map((prediction) => {
    const { step, outcome, action } = prediction;
    const isUndone = step.undoneOnFailure && course.hasFailed(step) && outcome === 'applied' && action !== 'unchanged';
    return isUndone ? { ...prediction, outcome: 'rolled-back' } : prediction;
  });
}

function stepAsSent({ step, recreated }: Judged): Step {
  return recreated && step.recreatedAs ? { ...step, submitted: step.recreatedAs } : step;
}

/** The failures so far, and what they keep the tool from. The steps that belong to no release count as one release. */
class Course {
  private readonly failedReleases = new Set<Step['release']>();
  private readonly stoppedReleases = new Set<Step['release']>();
  private readonly unappliedObjects = new Set<string>();
  /** The first step whose failure stops all other releases. */
  private haltedAt: Step | undefined;

  /** Call it for each step, in order. */
  take(step: Step, verdict: Verdict): Outcome {
    const isReached = this.reaches(step);
    // Where the tool gives up because of this very object, it is the object that is rejected.
    const isCauseOfBlock = step.blocked === true && step.write.mechanism === 'refuse';
    const fails = isReached ? isRefused(verdict) : isCauseOfBlock;

    if (fails || !isReached) this.unappliedObjects.add(keyOf(step.ref));
    if (fails || step.blocked) this.failedReleases.add(step.release);
    if (fails && step.onFailure === 'stop') this.stoppedReleases.add(step.release);
    if (step.haltsOthers && this.hasFailed(step)) this.haltedAt ??= step;

    if (fails && !verdict.leftHalfway) return 'rejected';
    return isReached ? 'applied' : 'not-reached';
  }

  /** Whether anything in the step's release has failed. */
  hasFailed({ release }: Step): boolean {
    return this.failedReleases.has(release);
  }

  private reaches(step: Step): boolean {
    const { blocked, release, needsSuccess, waitsFor = [] } = step;
    if (blocked || this.stoppedReleases.has(release)) return false;
    if (needsSuccess && this.hasFailed(step)) return false;
    if (this.haltedAt && release !== undefined && release !== this.haltedAt.release) return false;
    // A step may wait for thousands of others.
    return this.unappliedObjects.size === 0 || !waitsFor.some((ref) => this.unappliedObjects.has(keyOf(ref)));
  }
}

function actionOf({ live, orphan, write }: Step, verdict: Verdict): Action {
  const { predicted, recreated } = verdict;
  if (orphan && live) return 'orphan';
  if (!predicted) {
    const isGoneAnyway = !live || Boolean(live.metadata.deletionTimestamp);
    return isGoneAnyway && !isRefused(verdict) ? 'unchanged' : 'delete';
  }
  if (!live || write.mechanism === 'create') return 'create';
  if (recreated) return 'replace';
  return hasSameContent(live, predicted) && !isRefused(verdict) ? 'unchanged' : 'update';
}
