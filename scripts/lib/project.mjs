// Where the project is, and a build that is never older than its source.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
/** The built command line. */
export const KPLAN = path.join(ROOT, 'dist', 'kplan.js');

const changedAt = (file) => fs.statSync(path.join(ROOT, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

export function buildIfStale() {
  const sources = fs.readdirSync(path.join(ROOT, 'src'), { recursive: true }).map((file) => path.join('src', file));
  // The build writes this file last.
  const builtAt = changedAt('dist/THIRD-PARTY-LICENSES.txt');
  if (['package.json', 'scripts/build.mjs', 'src', ...sources].every((file) => changedAt(file) < builtAt)) return;
  execFileSync(process.execPath, [path.join(ROOT, 'scripts', 'build.mjs')], { stdio: ['ignore', 2, 2] });
}
