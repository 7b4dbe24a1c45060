import { setTimeout } from 'node:timers/promises';

/** Waits, and ends early and quietly on an abort. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return setTimeout(ms, undefined, { signal }).catch(() => {});
}

/** Doubles with each failure. The jitter keeps things that failed together from being tried again together. */
export function backoffMs(failures: number, firstMs: number, longestMs: number): number {
  return Math.min(longestMs, firstMs * 2 ** (failures - 1)) * (0.8 + Math.random() / 5);
}
