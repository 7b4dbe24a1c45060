import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Host } from '../host/host.js';
import { writeAtomically } from '../host/temporary.js';
import type { Json } from '../objects/json.js';
import { parseJson } from '../objects/json-text.js';

/**
 * OpenAPI documents by the hash that the server gives for them, which is the SHA-512 of their text. A document is
 * kept and used only if it has that hash, so neither a damaged file nor another cluster can plant a wrong one.
 */
export interface SchemaCache {
  read(hash: string): Json | undefined;
  write(hash: string, text: string): void;
}

const KEPT_MS = 30 * 24 * 3_600_000;

/** A cache that cannot be read or written only makes kplan slower. */
export function schemaCache(host: Pick<Host, 'env' | 'noteLeftover'>): SchemaCache {
  const { env } = host;
  const base = env.XDG_CACHE_HOME || path.join(env.HOME || os.homedir(), '.cache');
  const folder = path.join(base, 'kplan', 'openapi');
  const fileFor = (hash: string): string => path.join(folder, `${hash.slice(0, 40)}.json`);
  const hashOf = (content: string | Buffer): string => createHash('sha512').update(content).digest('hex').toUpperCase();
  const inMemory = new Map<string, Json>();
  return {
    read(hash) {
      if (inMemory.has(hash) || !/^[\dA-F]{128}$/.test(hash)) return inMemory.get(hash);
      try {
        const content = fs.readFileSync(fileFor(hash));
        if (hashOf(content) === hash) inMemory.set(hash, parseJson(content.toString()));
      } catch {
        return undefined;
      }
      return inMemory.get(hash);
    },
    write(hash, text) {
      if (!path.isAbsolute(base) || hashOf(text) !== hash) return;
      try {
        fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
        writeAtomically(fileFor(hash), text, host);
        removeOld(folder);
      } catch {
        // The next run fetches the document again.
      }
    },
  };
}

function removeOld(folder: string): void {
  for (const name of fs.readdirSync(folder)) {
    const file = path.join(folder, name);
    if (fs.statSync(file).mtimeMs < Date.now() - KEPT_MS) fs.rmSync(file, { force: true });
  }
}
