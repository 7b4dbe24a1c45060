// The package as a user gets it: installed outside the checkout.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../support/folders.js';
import { configMap } from '../support/objects.js';
import { mustRun, ROOT } from '../support/programs.js';

const { version } = JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
const PROGRAM = `import { exitCodeOf, plan, render, type Plan } from 'kplan';
const result: Plan = await plan(['files', 'old.yaml', 'new.yaml']);
console.log(render(result, { format: 'diff' }), exitCodeOf(result, { failOn: ['update'] }));
`;

/** A repository of the source as it stands, so that building the package leaves the other tests' dist/ alone. */
async function copyOfSource() {
  const cwd = tempFolder();
  const parts = [
    'src',
    'scripts',
    'schemas',
    'charts',
    'package.json',
    'package-lock.json',
    'tsconfig.json',
    'LICENSE',
    '.gitignore',
  ];
  for (const part of parts) fs.cpSync(path.join(ROOT, part), path.join(cwd, part), { recursive: true });
  for (const words of [
    ['init'],
    ['add', '.'],
    ['-c', 'user.name=test', '-c', 'user.email=test@example.test', 'commit', '-m', 'test'],
  ]) {
    await mustRun(['git', ...words], { cwd });
  }
  return cwd;
}

async function tarballOf(source) {
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(source, 'node_modules'));
  await mustRun(['npm', 'pack'], { cwd: source });
  return path.join(source, `kplan-${version}.tgz`);
}

test.each([
  ['npm pack', tarballOf],
  ['a git URL', (source) => `git+file://${source}`],
])('from %s, the programs and the typed library run', async (_, packageFrom) => {
  const cwd = tempFolder({
    'package.json': { name: 'user', type: 'module', private: true },
    'old.yaml': [configMap('a', { k: '1' })],
    'new.yaml': [configMap('a', { k: '2' })],
    'use.ts': PROGRAM,
  });
  await mustRun(
    ['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', await packageFrom(await copyOfSource())],
    { cwd },
  );
  const output = async (...argv) => (await mustRun(argv, { cwd })).stdout;

  expect(await output('node_modules/.bin/kplan', '--version')).toBe(`${version}\n`);
  expect(await output('node_modules/.bin/kubectl-plan', '--help')).toContain('apply');
  expect(
    await output('node_modules/.bin/kplan', '--filter', '.data.k += "0"', 'files', 'old.yaml', 'new.yaml'),
  ).toContain('k: "20"');
  await output(
    process.execPath,
    path.join(ROOT, 'node_modules/typescript/bin/tsc'),
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2022',
    'use.ts',
  );
  expect(await output(process.execPath, 'use.js')).toMatch(/^\+ {2}k: "2"\n.* 4\n$/ms);
});

test('from a git URL, a global install runs too', async () => {
  const prefix = tempFolder();
  const url = `git+file://${await copyOfSource()}`;
  await mustRun(
    ['npm', 'install', '--global', '--prefix', prefix, '--no-audit', '--no-fund', '--prefer-offline', url],
    { cwd: prefix },
  );
  const cwd = tempFolder({ 'a.yaml': [configMap('a')] });
  const { stdout } = await mustRun(
    [path.join(prefix, 'bin', 'kplan'), '--filter', '.', 'files', '/dev/null', 'a.yaml'],
    { cwd },
  );
  expect(stdout).toContain('1 to create');
});
