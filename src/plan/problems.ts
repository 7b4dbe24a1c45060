// The only place that builds a problem. The linter holds other files to that.
import { KplanError, messageOf } from '../objects/errors.js';
import { FAILURE_CODES, type ProblemCode } from './codes.js';
import type { Problem } from './types.js';

type ProblemDetails = Pick<Problem, 'object' | 'path' | 'manager' | 'hint' | 'breaks' | 'lacks'>;

const FAILURES: ReadonlySet<string> = new Set(FAILURE_CODES);

/** The code decides whether it is an error or a warning. */
export function problemOf(code: ProblemCode, message: string, details: ProblemDetails = {}): Problem {
  return withDetails({ severity: FAILURES.has(code) ? 'error' : 'warning', code, message }, details);
}

/** An error that stopped the planning of a target or of a part of one, as data. */
export function problemFrom(error: unknown): Problem {
  const { code, hint } = error instanceof KplanError ? error : { code: 'internal-error', hint: undefined };
  return withDetails({ severity: 'error', code, message: messageOf(error) }, { hint });
}

/** For a failure that kplan cannot be sure of, or that this tool lets pass. */
export function asWarning(problem: Problem): Problem {
  return { ...problem, severity: 'warning' };
}

/** For a fault in something that the command waits for. */
export function asError(problem: Problem): Problem {
  return { ...problem, severity: 'error' };
}

export function isError({ severity }: Problem): boolean {
  return severity === 'error';
}

function withDetails(problem: Problem, { object, path, manager, hint, breaks, lacks }: ProblemDetails): Problem {
  return {
    ...problem,
    ...(object && { object }),
    ...(path !== undefined && { path }),
    ...(manager !== undefined && { manager }),
    ...(hint && { hint }),
    ...(breaks && { breaks }),
    ...(lacks && { lacks }),
  };
}
