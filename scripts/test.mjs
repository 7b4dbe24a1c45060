// `npm test`: finds or installs the real programs, then runs vitest with the remaining arguments.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { ROOT } from './lib/project.mjs';
import { ensureToolchain, MissingTools } from './lib/toolchain.mjs';

const args = process.argv.slice(2);
const isUnitOnly = /^(--project[ =]unit|test\/unit\S*)( test\/unit\S*)*$/.test(args.join(' '));
const env = { ...process.env };
try {
  if (!isUnitOnly) {
    const toolchain = ensureToolchain();
    const versions = Object.entries(toolchain.programs).map(([name, { version }]) => `${name} ${version}`);
    console.log(`Testing with ${versions.join(', ')}, Node ${process.versions.node}`);
    env.KPLAN_TOOLCHAIN = JSON.stringify(toolchain);
  }
} catch (error) {
  if (!(error instanceof MissingTools)) throw error;
  console.error(`${error.message}\nThe tests that need no cluster run without them: npm test -- --project unit`);
  process.exit(1);
}

const vitest = path.join(ROOT, 'node_modules', 'vitest', 'vitest.mjs');
// Unit tests mock no module, so they can share workers. Loading the source anew for each file is a third of their time.
const sharing = isUnitOnly ? ['--no-isolate'] : [];
const finished = spawnSync(process.execPath, [vitest, 'run', ...sharing, ...args], {
  cwd: ROOT,
  env,
  stdio: 'inherit',
});
process.exit(finished.status ?? 1);
