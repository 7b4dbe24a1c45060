import { setMaxListeners } from 'node:events';
import { KplanError } from '../objects/errors.js';
import type { Host } from './host.js';

export interface TimeLimit {
  readonly ms: number;
  /** What is thrown when the time is up. */
  readonly error: Error;
}

/** Lends a host whose signal also aborts when the time is up. */
export async function withTimeLimit<H extends Pick<Host, 'signal'>, T>(
  host: H,
  limit: TimeLimit,
  use: (host: H) => Promise<T>,
): Promise<T> {
  host.signal.throwIfAborted();
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const follow = (): void => controller.abort(host.signal.reason);
  const timer = setTimeout(() => controller.abort(limit.error), Math.min(limit.ms, 2 ** 31 - 1));
  host.signal.addEventListener('abort', follow);
  try {
    return await use({ ...host, signal: controller.signal });
  } finally {
    clearTimeout(timer);
    host.signal.removeEventListener('abort', follow);
  }
}

/** Holds the planning of one cluster to `--timeout`, if there is one. */
export function withinTimeout<T>(host: Host, ms: number | undefined, plan: (host: Host) => Promise<T>): Promise<T> {
  return ms === undefined ? plan(host) : withTimeLimit(host, planningLimit(ms), plan);
}

export function planningLimit(ms: number): TimeLimit {
  return { ms, error: new KplanError('timed-out', `no plan within ${ms / 1000} s`, { hint: 'Raise --timeout.' }) };
}

/** Stops waiting for work that is shared with others, and so goes on. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal.reason);
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', stop));
  });
}
