// kplan as a process: signals, pipes and temporary files.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { chartFiles, tempFolder } from '../support/folders.js';
import { configMap } from '../support/objects.js';
import { cleanEnvironment, KPLAN, kplan, run, start } from '../support/programs.js';

const many = (text) =>
  Array.from({ length: 3000 }, (_, index) => configMap(`item-${index}`, { text: text.repeat(50) }));

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
])('%s stops helm and leaves no temporary file', async (signal, status) => {
  const stuck = '#!/bin/sh\necho $$ >> "$PWD/pids"\nexec sleep 600\n';
  const cwd = tempFolder({ ...chartFiles('chart', []), 'stuck-helm': stuck, 'tmp/.keep': '' });
  const env = { ...cleanEnvironment(cwd), HELM_BIN: path.join(cwd, 'stuck-helm'), TMPDIR: path.join(cwd, 'tmp') };
  const child = start([process.execPath, KPLAN, 'files', 'chart', 'chart', '-f', '-'], {
    cwd,
    env,
    input: 'password: x\n',
  });
  const pids = () => fs.readFileSync(path.join(cwd, 'pids'), 'utf8').trim().split('\n').map(Number);
  await vi.waitFor(() => expect(pids()).toHaveLength(4), { timeout: 60_000 });

  const temporary = fs.readdirSync(env.TMPDIR, { recursive: true }).filter((name) => name !== '.keep');
  expect(temporary.length).toBeGreaterThan(0);
  expect(temporary.filter((name) => fs.statSync(path.join(env.TMPDIR, name)).mode & 0o077)).toEqual([]);
  child.kill(signal);
  expect(await child.finished).toMatchObject({ status, stdout: '', stderr: '' });
  expect(fs.readdirSync(env.TMPDIR)).toEqual(['.keep']);
  for (const pid of pids()) expect(() => process.kill(pid, 0)).toThrow(/ESRCH/);
});

test('large output arrives whole through a slow pipe, and a closed pipe is quiet', async () => {
  const cwd = tempFolder({ 'old.yaml': many('a'), 'new.yaml': many('b') });
  const piped = (reader) =>
    run(
      [
        'bash',
        '-o',
        'pipefail',
        '-c',
        `"$0" "$1" -o json files old.yaml new.yaml | ${reader}`,
        process.execPath,
        KPLAN,
      ],
      { cwd },
    );
  expect(JSON.parse((await piped('(sleep 3; cat)')).stdout).targets[0].changes).toHaveLength(3000);
  expect(await piped('head -c 1')).toMatchObject({ status: 0, stdout: '{', stderr: '' });
});

test('colour is for terminals, unless asked for', async () => {
  const cwd = tempFolder({ 'old.yaml': [configMap('a')], 'new.yaml': [configMap('b')] });
  const isColoured = async (flags, env) =>
    (await kplan([...flags, 'files', 'old.yaml', 'new.yaml'], { cwd, env })).stdout.includes('\x1b[');
  expect([
    await isColoured([], {}),
    await isColoured(['--color'], { NO_COLOR: '1' }),
    await isColoured(['--color', '--no-color'], {}),
  ]).toEqual([false, true, false]);
});
