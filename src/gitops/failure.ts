// Tells what Flux or Argo CD itself fails on from what kplan cannot evaluate.
import type { Host } from '../host/host.js';
import { failedIntent } from '../intent/join.js';
import type { Intent } from '../intent/step.js';
import { KplanError } from '../objects/errors.js';
import type { Ref } from '../objects/object.js';
import { problemOf } from '../plan/problems.js';

/** Of errors that come of what is in the source. */
const BUILD_FAULTS = ['build-failed', 'kustomize-failed', 'helm-failed', 'invalid-yaml', 'invalid-manifest'];

/** As a step's `preparedBy`. */
export const UNPLANNED = 'something that could not be planned';

export function buildFailure(message: string, hint?: string): KplanError {
  return new KplanError('build-failed', message, { hint });
}

export function missingDependency(message: string, hint?: string): KplanError {
  return new KplanError('missing-dependency', message, { hint });
}

/** The error, as a problem of the object that was being planned. */
export function intentOfError(error: unknown, object: Ref, host: Host): Intent {
  if (error instanceof KplanError && (BUILD_FAULTS.includes(error.code) || error.code === 'missing-dependency')) {
    const code = error.code === 'missing-dependency' ? error.code : 'build-failed';
    return { steps: [], problems: [problemOf(code, error.message, { object, hint: error.hint })] };
  }
  const intent = failedIntent(error, host);
  return { ...intent, problems: intent.problems?.map((problem) => ({ ...problem, object })) };
}
