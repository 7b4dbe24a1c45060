import { createHash } from 'node:crypto';
import type { Host } from '../host/host.js';
import { untilAborted, withTimeLimit } from '../host/time-limit.js';
import { KplanError } from '../objects/errors.js';

export interface Download {
  /** For errors. */
  readonly what: string;
  /** All that decides the outcome, credentials too: one tenant's login must not fetch for another. */
  readonly identity: unknown;
  readonly fetch: (host: Host) => Promise<Buffer>;
}

/** Fetches a thing once for all who ask. `signal` ends one caller's wait, and leaves the download to the others. */
export type Downloads = (download: Download, signal: AbortSignal) => Promise<Buffer>;

const TIME_LIMIT_MS = 120_000;

/** Without `keepMs`, results and failures last as long as the store. */
export function sharedDownloads(host: Host, keepMs?: { readonly result: number; readonly failure: number }): Downloads {
  const started = new Map<string, Promise<Buffer>>();
  const start = ({ what, fetch }: Download, key: string): Promise<Buffer> => {
    const error = new KplanError('source-unreachable', `${what}: not downloaded in ${TIME_LIMIT_MS / 1000} s`);
    const bytes = withTimeLimit(host, { ms: TIME_LIMIT_MS, error }, fetch);
    const forgetAfter = (ms: number) => (): void => void setTimeout(() => started.delete(key), ms).unref();
    if (keepMs) bytes.then(forgetAfter(keepMs.result), forgetAfter(keepMs.failure));
    started.set(key, bytes);
    return bytes;
  };
  return (download, signal) => {
    const key = createHash('sha256').update(JSON.stringify(download.identity)).digest('hex');
    return untilAborted(started.get(key) ?? start(download, key), signal);
  };
}
