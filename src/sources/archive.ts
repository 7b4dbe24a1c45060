import path from 'node:path';
import { fileError } from '../host/files.js';
import { writePrivate } from '../host/temporary.js';
import { KplanError, messageOf } from '../objects/errors.js';
import { gunzip, isGzip } from '../objects/gzip.js';
import { limitExceeded, LIMITS } from '../objects/limits.js';

/** By their paths from the root, which are normal and never lead out of it. */
export type Files = ReadonlyMap<string, Buffer>;

/** `written` as a path from the root, read from the folder `from`; undefined if it leads out. The root is ".". */
export function pathWithin(written: string, from = '.'): string | undefined {
  const joined = path.posix.join(from, written.replaceAll('\\', '/')).replace(/\/$/, '');
  return path.win32.isAbsolute(written) || /^\.\.(\/|$)/.test(joined) ? undefined : joined;
}

/** The regular files of a tar archive, gzipped or not. Links are left out, as Sveltos leaves them out. */
export async function readArchive(bytes: Buffer, source: string): Promise<Files> {
  const { Parser } = await import('tar');
  const tar = isGzip(bytes) ? gunzip(bytes, source) : bytes;
  const damaged = (fault: string): KplanError =>
    new KplanError('invalid-archive', `${source}: ${fault}`, { hint: 'Make it with `tar -czf FILE -C FOLDER .`.' });
  // The parser would decompress a second layer by itself, with no limit.
  if (tar[0] === 0x1f && tar[1] === 0x8b) throw damaged('the archive is compressed twice');
  return new Promise((resolve, reject) => {
    const files = new Map<string, Buffer>();
    const parser = new Parser({ strict: true, zstd: false, brotli: false });
    const refuse = (error: KplanError): void => {
      reject(error);
      parser.abort(error);
    };
    parser.on('entry', (entry: import('tar').ReadEntry) => {
      const name = pathWithin(entry.path);
      if (name === undefined) return refuse(damaged(`${JSON.stringify(entry.path)} leads out of the archive's folder`));
      if (files.size >= LIMITS.archiveFiles) return refuse(limitExceeded(source, `${LIMITS.archiveFiles} files`));
      const chunks: Buffer[] = [];
      entry.on('end', () => entry.type === 'File' && files.set(name, Buffer.concat(chunks)));
      entry.on('data', (chunk) => chunks.push(chunk));
    });
    parser.on('error', (error) => reject(damaged(`not a tar archive (${messageOf(error)})`)));
    parser.on('end', () => resolve(files));
    parser.end(tar);
  });
}

export function writeFiles(files: Files, folder: string): void {
  for (const [name, content] of files) {
    try {
      writePrivate(path.join(folder, name), content);
    } catch (error) {
      throw fileError(name, error);
    }
  }
}

/** The folder that a reference's `path` names, which must hold something. */
export function folderIn(files: Files, written: string, source: string): string {
  const folder = pathWithin(written.replace(/^\/+/, ''));
  if (folder && [...files.keys()].some((name) => isUnder(name, folder))) return folder;
  throw new KplanError('invalid-reference', `${source}: holds nothing at the path ${JSON.stringify(written)}`, {
    hint: "Give a path from the source's root.",
  });
}

export function isUnder(name: string, folder: string): boolean {
  return folder === '.' || name === folder || name.startsWith(`${folder}/`);
}
