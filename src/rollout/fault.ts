// What a check finds wrong with an object, before it is known whose doing that is, and when it strikes.
import type { Ref } from '../objects/object.js';
import type { ProblemCode } from '../plan/codes.js';
import { problemOf } from '../plan/problems.js';
import type { Breaks, Problem } from '../plan/types.js';

export interface Fault {
  readonly code: ProblemCode;
  /** Equal for one fault before the command and after it. */
  readonly about: string;
  readonly message: string;
  readonly path?: string;
  /** Hints are not masked, so they quote nothing from an object. */
  readonly hint: string;
  /** Why it may come to nothing. It is then a plain warning. */
  readonly doubt?: string;
  /** The object that is needed, and is not there. */
  readonly lacks?: Ref;
  /** No pod is even made. */
  readonly preventsPods?: true;
  /** How many pods do not come up, if not all. */
  readonly stalledPods?: number;
  /** It rests on kplan's own model, which pods that run with the same fault prove wrong. */
  readonly isEstimate?: true;
}

/** A fault, before the check gives it its code. */
export type Finding = Omit<Fault, 'code'>;

export function problemAbout(object: Ref, fault: Fault, breaks: Breaks | undefined): Problem {
  const { code, message, doubt, path, hint, lacks } = fault;
  if (doubt) return problemOf(code, `${message}; but ${doubt}`, { object, path, hint });
  return problemOf(code, message, { object, path, hint, breaks, lacks });
}

export function isAmong(faults: readonly Fault[], { code, about }: Fault): boolean {
  return faults.some((other) => other.code === code && other.about === about);
}
