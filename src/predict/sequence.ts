// Puts the verdicts in the tool's order, to see how far a failing command gets.
import type { Step } from '../intent/step.js';
import { equal } from '../objects/json.js';
import { contentOf, keyOf, type KubeObject } from '../objects/object.js';
import type { Action, Outcome } from '../plan/types.js';
import { nodePortLedger } from './node-ports.js';
import { isRefused, type Prediction, type Verdict } from './prediction.js';
import { QuotaLedger } from './quota.js';
import { unknownIn } from './unknown.js';

export type Judged = Verdict & Pick<Prediction, 'step' | 'intended'>;

export function sequence(judged: readonly Judged[], quotas: readonly KubeObject[]): Prediction[] {
  const [ledger, claimNodePorts] = [new QuotaLedger(quotas), nodePortLedger()];
  const [failed, stopped] = [new Set<string | undefined>(), new Set<string | undefined>()];
  const unapplied = new Set<string>();
  let haltedBy: { readonly release: string | undefined } | undefined;

  const predictions = judged.map((alone): Prediction => {
    const { recreatedAs } = alone.step;
    const step = alone.recreated && recreatedAs ? { ...alone.step, submitted: recreatedAs } : alone.step;
    const { release } = step;
    const together = isRefused(alone) ? [] : [...claimNodePorts(step), ...ledger.charge(step, alone)];
    const verdict = together.length > 0 ? { ...alone, problems: [...alone.problems, ...together] } : alone;
    const isSkipped =
      step.blocked ||
      stopped.has(release) ||
      (step.needsSuccess && failed.has(release)) ||
      (unapplied.size > 0 && step.waitsFor?.some((ref) => unapplied.has(keyOf(ref)))) ||
      (haltedBy && release !== undefined && haltedBy.release !== release);
    // Where the tool gives up because of this very object, it is the object that is rejected.
    const fails = isSkipped ? step.blocked && step.write.mechanism === 'refuse' : isRefused(verdict);
    const outcome: Outcome = fails && !verdict.leftHalfway ? 'rejected' : isSkipped ? 'not-reached' : 'applied';
    if (fails || isSkipped) unapplied.add(keyOf(step.ref));
    if (fails || step.blocked) failed.add(release);
    if (fails && step.onFailure === 'stop') stopped.add(release);
    if (step.haltsOthers && failed.has(release)) haltedBy ??= { release };
    const unknown = unknownIn(step, verdict);
    return { ...verdict, step, action: actionOf(step, verdict), outcome, unknown };
  });
  return predictions.map((prediction) => {
    const { step, outcome, action } = prediction;
    const isUndone =
      step.undoneOnFailure && failed.has(step.release) && outcome === 'applied' && action !== 'unchanged';
    return isUndone ? { ...prediction, outcome: 'rolled-back' } : prediction;
  });
}

function actionOf({ live, orphan, write }: Step, verdict: Verdict): Action {
  const { predicted, recreated } = verdict;
  if (orphan && live) return 'orphan';
  if (!predicted) return isRefused(verdict) || (live && !live.metadata.deletionTimestamp) ? 'delete' : 'unchanged';
  if (!live || write.mechanism === 'create') return 'create';
  if (recreated) return 'replace';
  return isRefused(verdict) || !equal(contentOf(live), contentOf(predicted)) ? 'update' : 'unchanged';
}
