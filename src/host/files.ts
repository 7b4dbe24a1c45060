import fs from 'node:fs';
import path from 'node:path';
import { KplanError, messageOf, systemCodeOf } from '../objects/errors.js';
import { limitExceeded, LIMITS, mebibytes } from '../objects/limits.js';
import { decodeText } from '../objects/text.js';
import type { Host } from './host.js';

/** Collects a stream, refusing one that passes the limit on a file's size. */
export async function readAll(
  stream: AsyncIterable<Uint8Array>,
  source: string,
  mostBytes: number = LIMITS.fileBytes,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > mostBytes) throw limitExceeded(source, `${mebibytes(mostBytes)} for one file`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Reads a file or a pipe. `file` is named in errors as the user wrote it. */
export async function readBytes(
  file: string,
  host: Pick<Host, 'cwd'>,
  mostBytes: number = LIMITS.fileBytes,
): Promise<Buffer> {
  const absolute = path.resolve(host.cwd, file);
  try {
    const stats = fs.statSync(absolute);
    if (stats.size > mostBytes) throw limitExceeded(file, `${mebibytes(mostBytes)} for one file`);
    if (stats.isFile()) return fs.readFileSync(absolute);
    return await readAll(fs.createReadStream(absolute), file, mostBytes);
  } catch (error) {
    throw error instanceof KplanError ? error : fileError(file, error);
  }
}

export async function readText(file: string, host: Pick<Host, 'cwd'>): Promise<string> {
  return decodeText(await readBytes(file, host));
}

/** Undefined for a path that leads nowhere, whatever the reason: `throwIfNoEntry` covers only a missing file. */
export function statsOf(file: string): fs.Stats | undefined {
  try {
    return fs.statSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

const REASONS: Readonly<Record<string, string>> = { EISDIR: 'is a folder, not a file', EACCES: 'permission denied' };

export function fileError(file: string, cause: unknown): KplanError {
  const code = systemCodeOf(cause);
  if (code === 'ENOENT' || code === 'ENOTDIR') {
    return new KplanError('file-not-found', `${file}: no such file or folder`, { hint: 'Check the path.', cause });
  }
  const reason = REASONS[code ?? ''] ?? messageOf(cause);
  return new KplanError('file-unreadable', `${file}: ${reason}`, { cause });
}
