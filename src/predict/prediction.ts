import type { Step } from '../intent/step.js';
import type { KubeObject } from '../objects/object.js';
import { isError } from '../plan/problems.js';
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
  /** The object is deleted and created anew. */
  readonly recreated?: true;
  /** It is refused only after its deletion, so `predicted` is what it is really left as. */
  readonly leftHalfway?: true;
}

/** What comes of one step, among the others. */
export interface Prediction extends Verdict {
  /** Its `live` is the state that the verdict rests on. */
  readonly step: Step;
  readonly action: Action;
  readonly outcome: Outcome;
  /** Pointers into `predicted`. */
  readonly unknown: readonly string[];
  /** Desired as the server would store it, where a field that it lacks tells of a removal by hand. */
  readonly intended?: KubeObject;
  /** For a definition or a namespace, where its objects could be counted. */
  readonly lostData?: LostData;
}

export function isRefused({ problems }: Verdict): boolean {
  return problems.some(isError);
}
