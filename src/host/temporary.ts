// Files that only this user can read, and that are gone however the work ends.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { KplanError, messageOf } from '../objects/errors.js';
import type { Host } from './host.js';

type TemporaryHost = Pick<Host, 'env' | 'noteLeftover'>;

function temporaryPath({ env }: TemporaryHost): string {
  return path.resolve(env.TMPDIR || os.tmpdir(), `kplan-${crypto.randomUUID().slice(-12)}`);
}

function creating<T>(create: () => T): T {
  try {
    return create();
  } catch (cause) {
    throw new KplanError('file-unreadable', `cannot make a temporary file: ${messageOf(cause)}`, {
      hint: 'Set TMPDIR to a folder that you can write to.',
      cause,
    });
  }
}

/** Lends a folder, and removes it however `use` ends. */
export async function withTempFolder<T>(host: TemporaryHost, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = temporaryPath(host);
  const cleared = host.noteLeftover?.({ path: folder });
  creating(() => fs.mkdirSync(folder, { mode: 0o700 }));
  try {
    return await use(folder);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    cleared?.();
  }
}

/**
 * Lends a path at which other programs can read credentials. On Linux the file is unlinked while it is still empty, so
 * not even a kill leaves them behind.
 */
export async function withCredentialFile<T>(host: TemporaryHost, use: (file: string) => Promise<T>): Promise<T> {
  if (process.platform !== 'linux') return withTempFolder(host, (folder) => use(path.join(folder, 'credentials')));
  const file = temporaryPath(host);
  const cleared = host.noteLeftover?.({ path: file });
  const descriptor = creating(() => fs.openSync(file, 'wx', 0o600));
  try {
    fs.unlinkSync(file);
    cleared?.();
    return await use(`/proc/${fs.readlinkSync('/proc/self')}/fd/${descriptor}`);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Writes a file that only this user can read, with its parent folders, and returns its path. */
export function writePrivate(file: string, content: string | Uint8Array): string {
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  fs.writeFileSync(file, content, { mode: 0o600 });
  return file;
}

/** A reader sees the old file or the new one, never a part. */
export function writeAtomically(file: string, content: string | Uint8Array, host: Pick<Host, 'noteLeftover'>): void {
  const draft = `${file}.${crypto.randomUUID()}.tmp`;
  const cleared = host.noteLeftover?.({ path: draft });
  try {
    fs.writeFileSync(draft, content, { mode: 0o600 });
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
    cleared?.();
  }
}
