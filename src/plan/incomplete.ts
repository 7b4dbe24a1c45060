import { KplanError, messageOf } from '../objects/errors.js';
import type { Problem, Target } from './types.js';

export type TargetName = Pick<Target, 'cluster' | 'profile'>;

/** An error that stopped the planning of one target, as data. */
export function problemFrom(error: unknown): Problem {
  const known = error instanceof KplanError ? error : undefined;
  const problem: Problem = { severity: 'error', code: known?.code ?? 'internal-error', message: messageOf(error) };
  return known?.hint ? { ...problem, hint: known.hint } : problem;
}

export function incompleteTarget(name: TargetName, problems: readonly Problem[]): Target {
  return { ...name, complete: false, releases: [], changes: [], drift: [], hooks: [], problems };
}
