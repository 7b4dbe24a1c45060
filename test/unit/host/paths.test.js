// Paths that lead nowhere are the user's mistake, and never an internal error.
import path from 'node:path';
import { expect, test } from 'vitest';
import { checkPlugin } from '../../../src/cluster/plugin-policy.js';
import { readAll } from '../../../src/host/files.js';
import { runProgram } from '../../../src/host/programs.js';
import { withCredentialFile, withTempFolder } from '../../../src/host/temporary.js';
import { loadStreams } from '../../../src/tools/helm/values-input.js';
import { tempFolder } from '../../support/folders.js';
import { testHost } from '../../support/host.js';

test.each(['file/values.yaml', 'x'.repeat(300)])(
  'row %#: a bad path to values is left for helm to report',
  async (value) => {
    const flags = [{ name: 'values', value }];
    expect(await loadStreams(flags, testHost({ cwd: tempFolder({ file: '' }) }))).toEqual(flags);
  },
);

test('a credential plugin is found past an entry of PATH that is no folder', () => {
  const cwd = tempFolder({ file: '', 'bin/login': '#!/bin/sh\n' });
  const host = testHost({ cwd, env: { PATH: ['file', 'bin'].join(path.delimiter) } });
  expect(() => checkPlugin({ command: 'login' }, { source: 'kuberc', allowed: ['bin/login'] }, host)).not.toThrow();
});

test('a program under a file cannot be started', async () => {
  const program = { command: path.join(tempFolder({ file: '' }), 'file/helm'), args: [], ifMissing: 'Install it.' };
  await expect(runProgram(program, testHost())).rejects.toMatchObject({ code: 'program-failed', hint: 'Install it.' });
});

test.each([withTempFolder, withCredentialFile])('row %#: a missing temporary folder points to TMPDIR', async (lend) => {
  const host = testHost({ env: { TMPDIR: path.join(tempFolder(), 'missing') } });
  const failure = { code: 'file-unreadable', hint: expect.stringContaining('TMPDIR') };
  await expect(lend(host, async () => {})).rejects.toMatchObject(failure);
});

test('a stream is held to the limit that its reader gives', async () => {
  const half = Buffer.alloc(1024 * 1024);
  await expect(readAll([half, half], 'plan.json', half.length)).rejects.toThrow('limit of 1 MiB');
});
