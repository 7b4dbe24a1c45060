// Whether one request is tried again, and after how long.
import { Stalled, Unprocessed } from './link.js';
import type { Reply } from './reply.js';

type Setback = 'fault' | 'throttled' | 'unprocessed' | 'stalled' | 'unauthorized';

const BACKOFF_MS = [100, 300, 900, 1800];
const THROTTLED_MS = 1000;
const LONGEST_WAIT_MS = 30_000;
const MOST_RETRIES: Readonly<Record<Setback, number>> = {
  fault: BACKOFF_MS.length,
  throttled: 10,
  unprocessed: 100,
  stalled: 1,
  unauthorized: 3,
};

/** Undefined for a reply that another try would not alter. */
export function setbackOfReply({ code }: Reply): Setback | undefined {
  if (code === 429) return 'throttled';
  return code === 408 || code >= 500 ? 'fault' : undefined;
}

export function setbackOfError(error: unknown): Setback {
  if (error instanceof Stalled) return 'stalled';
  return error instanceof Unprocessed ? 'unprocessed' : 'fault';
}

export class Retries {
  private readonly left: Record<Setback, number>;
  private waitedMs = 0;

  /** A write that stalls has had all the time that the server gives one. */
  constructor(isWrite: boolean) {
    this.left = { ...MOST_RETRIES, ...(isWrite && { stalled: 0 }) };
  }

  /** Uses up a try, and gives the wait before it; undefined if it is time to give up. */
  after(setback: Setback, reply?: Reply): number | undefined {
    if (this.left[setback] === 0) return undefined;
    const waitMs = reply?.retryAfterMs ?? this.usualWait(setback);
    if (reply && this.waitedMs + waitMs > LONGEST_WAIT_MS) return undefined;
    this.left[setback]--;
    this.waitedMs += waitMs;
    return waitMs;
  }

  private usualWait(setback: Setback): number {
    if (setback === 'throttled') return THROTTLED_MS;
    if (setback !== 'fault') return 0;
    const jitter = 1 + Math.random() / 4;
    return (BACKOFF_MS[MOST_RETRIES.fault - this.left.fault] ?? 0) * jitter;
  }
}
