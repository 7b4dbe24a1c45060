// Runs a script of this project from a fresh clone: installs the dependencies if they are missing, and builds.
// Usage: node scripts/with-setup.mjs SCRIPT [ARGUMENT...]
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { buildIfStale, ROOT } from './lib/project.mjs';

const { dependencies, devDependencies } = JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
const isInstalled = (name) => fs.existsSync(path.join(ROOT, 'node_modules', name, 'package.json'));

if (!Object.keys({ ...dependencies, ...devDependencies }).every(isInstalled)) {
  console.error('Installing the npm dependencies…');
  const flags = ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  // Standard output is left to the script.
  const { status } = spawnSync('npm', flags, { cwd: ROOT, stdio: ['ignore', 2, 2] });
  if (status !== 0) {
    console.error('`npm ci` failed; see above.');
    process.exit(1);
  }
}
buildIfStale();

// The script runs in this process, so that signals and the exit code are its own.
const script = path.resolve(ROOT, process.argv[2]);
process.argv.splice(1, 2, script);
await import(pathToFileURL(script));
