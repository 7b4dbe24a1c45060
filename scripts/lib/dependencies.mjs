import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from './project.mjs';

export function installIfMissing() {
  const { dependencies, devDependencies } = JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
  const isInstalled = (name) => fs.existsSync(path.join(ROOT, 'node_modules', name, 'package.json'));
  if (Object.keys({ ...dependencies, ...devDependencies }).every(isInstalled)) return;
  console.error('Installing the npm dependencies…');
  // Under `npm install --global GIT_URL`, the environment would make this install a global one too.
  const flags = [
    'ci',
    '--global=false',
    `--prefix=${ROOT}`,
    '--include=dev',
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
  ];
  // Standard output is left to the script.
  if (spawnSync('npm', flags, { cwd: ROOT, stdio: ['ignore', 2, 2] }).status === 0) return;
  console.error('`npm ci` failed; see above.');
  process.exit(1);
}
