// Helm waits for ever on a request. Its log tells a server that has stopped answering from a release that is large.
import { parseDuration, usageError, type GivenFlag } from '../../flags/flags.js';
import type { Environment } from '../../host/host.js';
import type { TimeLimit } from '../../host/time-limit.js';
import { KplanError } from '../../objects/errors.js';

/** Has Helm's client write a line for each answer that it gets. */
export const LOG_REQUESTS: GivenFlag = { name: 'v', value: '6' };

/** Ample for what Helm does between two requests: downloading a chart, rendering it, and any post-renderer. */
const USUAL_SILENCE = '90s';
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function silenceLimit(env: Environment): TimeLimit {
  const written = env.KPLAN_HELM_SILENCE || USUAL_SILENCE;
  const ms = parseDuration(written);
  if (!ms) throw usageError(`KPLAN_HELM_SILENCE cannot be ${JSON.stringify(written)}`, 'Give a duration such as 5m.');
  const error = new KplanError('timed-out', `helm has had no answer from the API server for ${ms / 1000} s`, {
    hint: 'Check that the cluster is up. If a download, a login or a post-renderer takes that long, set KPLAN_HELM_SILENCE=10m.',
  });
  return { ms: Math.min(ms, LONGEST_TIMER_MS), error };
}

export function withoutRequestLog(stderr: string): string {
  return stderr.replace(/^I\d{4} [\d:.]+ +\d+ [\w.-]+:\d+\] .*\n/gm, '');
}
