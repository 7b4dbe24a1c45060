// `npm start` and `npm test`, as someone who has just cloned the project meets them.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../support/folders.js';
import { cleanEnvironment, mustRun, ROOT, run } from '../support/programs.js';

const script = (name, env) => run([process.execPath, `scripts/${name}.mjs`], { cwd: ROOT, env });
/** A machine with nothing but Node. */
const bare = () => ({ PATH: tempFolder(), HOME: tempFolder() });

test('the demo plans an upgrade of a drifted release, and cleans up', async () => {
  const TMPDIR = tempFolder();
  const { status, stdout, stderr } = await script('demo', { ...process.env, TMPDIR });
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/drift reverted[^]*TRACE[^]*1 to create, 3 to update, 1 to delete/);
  const [, command, shown] = /```console\n(.*)\n([^`]*)```/.exec(fs.readFileSync(path.join(ROOT, 'README.md'), 'utf8'));
  expect(stderr).toContain(command);
  for (const excerpt of shown.split('…\n')) expect(stdout).toContain(excerpt);
  expect(stdout).not.toContain('example-only');
  expect(fs.readdirSync(TMPDIR)).toEqual([]);
});

test('with no tools, the demo compares files and says what to install', async () => {
  const { status, stdout, stderr } = await script('demo', bare());
  expect(status, stderr).toBe(0);
  expect(stdout).toContain('1 to create, 3 to update, 1 to delete');
  expect(stderr).toMatch(/missing: kube-apiserver[^]*micromamba/);
});

test('with no tools, the tests say what to install', async () => {
  expect(await script('test', bare())).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/helm 3[^]*micromamba/),
  });
});

test.each([
  ['release-1.yaml', []],
  ['release-2.yaml', ['-f', 'release-2.yaml']],
])('examples/rendered/%s is what the chart renders', async (file, values) => {
  const options = { cwd: path.join(ROOT, 'examples'), env: cleanEnvironment(tempFolder(), { helm: 3 }) };
  const { stdout } = await mustRun(['helm', 'template', 'shop', 'shop', ...values], options);
  expect(fs.readFileSync(path.join(options.cwd, 'rendered', file), 'utf8')).toBe(stdout);
});
