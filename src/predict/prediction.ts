import type { Access } from '../cluster/access.js';
import type { Step } from '../intent/step.js';
import { hasSameContent, isTerminating, type KubeObject, type Ref } from '../objects/object.js';
import { asWarning, isError } from '../plan/problems.js';
import type { Action, Evidence, LostData, Outcome, Problem } from '../plan/types.js';

/** What comes of one step, taken by itself. */
export interface Verdict {
  /** Null for an object that goes. For a refused step, an estimate of what was asked for. */
  readonly predicted: KubeObject | null;
  readonly evidence: Evidence;
  /** Any of severity `error` means that the step is refused. */
  readonly problems: readonly Problem[];
  /** Why the server did not check this very request. */
  readonly unverified?: string;
  /** That reason is a lack of permission. */
  readonly isDryRunForbidden?: boolean;
  /** A rollback has had the last word, so the result need not follow the manifest. */
  readonly includesRecovery?: boolean;
  /** The server's words, where the credentials may write the role or binding, but not grant what it grants. */
  readonly escalation?: string;
  /** Requests of the step that the credentials may not make, where they need not be the deployer's. */
  readonly lacks?: readonly Access[];
  /** The earlier object that changes what admission does to this one. */
  readonly admissionChangedBy?: Ref;
  /** The object is deleted and created anew. */
  readonly recreated?: true;
  /** It is refused only after its deletion, so `predicted` is what it is really left as. */
  readonly leftHalfway?: true;
}

/** A verdict, with the step that it is about. */
export interface Judged extends Verdict {
  /** Its `live` is the state that the verdict rests on. */
  readonly step: Step;
  /** Desired as the server would store it, where a field that it lacks tells of a removal by hand. */
  readonly intended?: KubeObject;
}

/** What comes of one step, among the others. */
export interface Prediction extends Judged {
  readonly action: Action;
  readonly outcome: Outcome;
  /** Pointers into `predicted`. */
  readonly unknown: readonly string[];
  /** For a definition or a namespace, where its objects could be counted. */
  readonly lostData?: LostData;
}

export function isRefused({ problems }: Verdict): boolean {
  return problems.some(isError);
}

/** Whether the tool gets to the step, and fails on it. */
export function failsCommand(prediction: Prediction): boolean {
  const { step, outcome } = prediction;
  return outcome !== 'not-reached' && !step.blocked && (isRefused(prediction) || step.timesOut === true);
}

export function withProblems<V extends Verdict>(verdict: V, problems: readonly Problem[]): V {
  return problems.length === 0 ? verdict : { ...verdict, problems: [...verdict.problems, ...problems] };
}

/** The verdict stands, but was not reached as the real step will be. The first reason is kept. */
export function unconfirmed<V extends Verdict>(verdict: V, reason: string): V {
  return { ...verdict, unverified: verdict.unverified ?? reason };
}

/** The refusals that `isDoubtful` picks may not happen, so they become warnings. */
export function doubted<V extends Verdict>(
  verdict: V,
  reason: string,
  isDoubtful: (problem: Problem) => boolean = () => true,
): V {
  const problems = verdict.problems.map((problem) => (isDoubtful(problem) ? asWarning(problem) : problem));
  const isLifted = isRefused(verdict) && !problems.some(isError);
  // For a refused step, what is predicted is only an estimate.
  return { ...unconfirmed(verdict, reason), problems, ...(isLifted && { evidence: 'local' }) };
}

/** The refusals that `isLapsed` picks will not happen, though no dry run could show what does. */
export function withoutRefusals<V extends Verdict>(
  verdict: V,
  reason: string,
  isLapsed: (problem: Problem) => boolean,
): V {
  const unsure = doubted(verdict, reason, isLapsed);
  return { ...unsure, problems: unsure.problems.filter((problem) => !isLapsed(problem)) };
}

export function actionOf({ live, orphan, write }: Step, verdict: Verdict): Action {
  const { predicted, recreated } = verdict;
  if (orphan && live) return 'orphan';
  if (!predicted) {
    const isGoneAnyway = !live || (write.mechanism === 'delete' && isTerminating(live));
    return isGoneAnyway && !isRefused(verdict) ? 'unchanged' : 'delete';
  }
  if (!live || write.mechanism === 'create') return 'create';
  if (recreated) return 'replace';
  return hasSameContent(live, predicted) && !isRefused(verdict) ? 'unchanged' : 'update';
}
