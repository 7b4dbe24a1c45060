// kplan as a process: signals, pipes and temporary files.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { chartFiles, tempFolder, writeFiles } from '../support/folders.js';
import { configMap } from '../support/objects.js';
import { cleanEnvironment, KPLAN, kplan, mustRun, run, start } from '../support/programs.js';
import { serveTls } from '../support/servers.js';

const many = (text) =>
  Array.from({ length: 3000 }, (_, index) => configMap(`item-${index}`, { text: text.repeat(50) }));

/** Loaded into kplan, it keeps the thread that does the work from ever being idle again, once told to. */
const occupying = (how) => `
  const fs = require('node:fs');
  if (!require('node:worker_threads').isMainThread) setInterval(() => {
    if (!fs.existsSync('occupy')) return;
    fs.writeFileSync('occupied', '');
    ${how}
  }, 20).unref();`;
const STATES = { waits: '', computes: 'for (;;);', 'is stuck in the system': "fs.readFileSync('fifo');" };

test.each([
  ['SIGINT', 'waits', { status: 130 }],
  ['SIGTERM', 'waits', { status: 143 }],
  ['SIGINT', 'computes', {}],
  ['SIGTERM', 'computes', {}],
  ['SIGTERM', 'is stuck in the system', { signal: 'SIGTERM' }],
])('%s while kplan %s stops helm and leaves no temporary file', async (signal, state, ending) => {
  const stuck = '#!/bin/sh\ntrap "" TERM\necho $$ >> "$PWD/pids"\nexec sleep 600\n';
  const files = { 'stuck-helm': stuck, 'occupy.cjs': occupying(STATES[state]), 'tmp/.keep': '' };
  const cwd = tempFolder({ ...chartFiles('chart', []), ...files });
  await mustRun(['mkfifo', 'fifo'], { cwd });
  const env = { ...cleanEnvironment(cwd), HELM_BIN: path.join(cwd, 'stuck-helm'), TMPDIR: path.join(cwd, 'tmp') };
  const child = start([process.execPath, '-r', './occupy.cjs', KPLAN, 'files', 'chart', 'chart', '-f', '-'], {
    cwd,
    env,
    input: 'password: x\n',
  });
  const pids = () => fs.readFileSync(path.join(cwd, 'pids'), 'utf8').trim().split('\n').map(Number);
  await vi.waitFor(() => expect(pids()).toHaveLength(4), { timeout: 60_000 });

  const temporary = fs.readdirSync(env.TMPDIR, { recursive: true }).filter((name) => name !== '.keep');
  expect(temporary.length).toBeGreaterThan(0);
  expect(temporary.filter((name) => fs.statSync(path.join(env.TMPDIR, name)).mode & 0o077)).toEqual([]);
  writeFiles(cwd, { occupy: '' });
  await vi.waitFor(() => fs.statSync(path.join(cwd, 'occupied')), { timeout: 60_000 });
  child.kill(signal);
  const finished = await child.finished;
  expect(finished).toMatchObject({ ...ending, stdout: '', stderr: '' });
  expect(finished.status ?? 128 + os.constants.signals[finished.signal]).toBe(128 + os.constants.signals[signal]);
  expect(fs.readdirSync(env.TMPDIR)).toEqual(['.keep']);
  await vi.waitFor(async () => expect(await running(pids())).toEqual([]), { timeout: 60_000 });
});

/** A killed program whose parent has gone may not have been reaped yet. */
async function running(pids) {
  const { stdout } = await run(['ps', '-o', 'stat=', '-p', pids.join()]);
  return stdout.split('\n').filter((state) => state.trim() !== '' && !state.includes('Z'));
}

test('--out writes through links, and into a FIFO, a pipe and standard output', async () => {
  const cwd = tempFolder({ 'old.yaml': '', 'new.yaml': [configMap('a')], 'kept/real.json': 'stale' });
  const script = `set -e
    plan() { "$0" "$KPLAN" --out "$1" files old.yaml new.yaml; }
    ln -s kept/real.json link; ln -s link twice; ln -s kept/new.json dangling; ln -s circle circle; mkfifo fifo
    plan twice >/dev/null; plan dangling >/dev/null
    cat fifo >from-fifo & plan fifo >/dev/null; wait
    plan /dev/fd/3 3>&1 >/dev/null | cat >from-pipe
    plan /dev/stdout >both
    test -L twice -a -L link -a -L dangling -a -p fifo
    ! plan circle >/dev/null`;
  const { stderr } = await mustRun(['bash', '-c', script, process.execPath], {
    cwd,
    env: { PATH: process.env.PATH, KPLAN },
  });
  const read = (file) => fs.readFileSync(path.join(cwd, file), 'utf8');
  for (const file of ['kept/real.json', 'kept/new.json', 'from-fifo', 'from-pipe']) {
    expect(JSON.parse(read(file)).targets[0].changes, file).toMatchObject([{ name: 'a' }]);
  }
  expect(read('both')).toMatch(/^\+ create ConfigMap a[^]*"formatVersion": 1/);
  expect(stderr).toMatch(/kplan: --out circle: .*symbolic links/);
});

test('a download trusts SSL_CERT_FILE and SSL_CERT_DIR, and nothing else', async () => {
  const { url, authority } = await serveTls((_, response) => response.end(JSON.stringify(configMap('fetched'))));
  const cwd = tempFolder({ 'old.yaml': '', 'certs/ours.pem': Buffer.from(authority, 'base64'), 'certs/sub/x': '' });
  const fetching = (env) => kplan(['files', 'old.yaml', `${url}/a.yaml`], { cwd, env });
  expect(await fetching({})).toMatchObject({ status: 1, stderr: expect.stringContaining('SSL_CERT_FILE') });
  for (const env of [{ SSL_CERT_FILE: 'certs/ours.pem' }, { SSL_CERT_DIR: 'absent:certs' }]) {
    expect(await fetching(env)).toMatchObject({ status: 0, stdout: expect.stringContaining('ConfigMap fetched') });
  }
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
