import type { Host } from '../host/host.js';
import { KplanError } from '../objects/errors.js';
import { problemFrom } from '../plan/incomplete.js';
import type { Intent } from './step.js';

/** Faults of the whole target: going on to its next part would only meet them again. */
const FATAL = ['cluster-unreachable', 'cluster-untrusted', 'unauthorized', 'changed-while-planning'];

/** A part of a profile that cannot be planned costs only itself, and is named. */
export function failedIntent(error: unknown, host: Pick<Host, 'signal'>): Intent {
  host.signal.throwIfAborted();
  if (!(error instanceof KplanError) || FATAL.includes(error.code)) throw error;
  return { steps: [], problems: [problemFrom(error)], incomplete: true };
}

export function joinIntents(intents: readonly Intent[]): Intent {
  const problems = intents.flatMap((intent) => intent.problems ?? []);
  return {
    steps: intents.flatMap(({ steps }) => steps),
    releases: intents.flatMap(({ releases = [] }) => releases),
    problems: [...new Map(problems.map((problem) => [JSON.stringify(problem), problem])).values()],
    ifFailing: intents.flatMap(({ ifFailing = [] }) => ifFailing),
    secrets: intents.flatMap(({ secrets = [] }) => secrets),
    ...(intents.some(({ incomplete }) => incomplete) && { incomplete: true }),
  };
}
