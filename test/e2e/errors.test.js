// Faults of the surroundings, on a cluster with nothing installed. Each ends in a message, and in no stack trace.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { plan } from '../../src/index.js';
import { useCluster, workspace } from '../support/cluster.js';
import { chartFiles } from '../support/folders.js';
import { configMap } from '../support/objects.js';

const cluster = useCluster();
const FILES = {
  ...chartFiles('chart', [configMap('a')]),
  'a.yaml': [configMap('a')],
  'old-helm': '#!/bin/sh\n[ $1 = version ] && echo v3.2.0\n',
};

test.each([
  ['unsupported-driver', 'helm upgrade app ./chart', { HELM_DRIVER: 'sql' }],
  ['unsupported-helm', 'helm install app ./chart', { HELM_BIN: './old-helm' }],
  ['program-not-found', 'helm install app ./chart', { HELM_BIN: './absent' }],
  ['program-failed', 'helm install app ./chart', { HELM_BIN: './a.yaml' }],
  ['not-a-kapp-app', 'kapp deploy -a taken -f a.yaml', {}],
])('the library throws %s', async (code, line, env) => {
  const work = await workspace(cluster, { files: FILES });
  await work.apply([configMap('taken')]);
  await expect(plan(line.split(' '), { cwd: work.dir, env: { ...work.plannerEnv, ...env } })).rejects.toMatchObject({
    code,
    hint: expect.any(String),
  });
});

const refusal = (words) => ({ status: 1, stderr: expect.stringMatching(`^kplan: .*${words}.*\n(.*\n)?$`) });

test.each([
  ['fleet', 'is not a Sveltos management cluster', {}],
  ['show dryrun', "kplan's controller is not installed", {}],
  ['show dryrun --no-forecast', 'cannot alter a stored report', {}],
  ['install-plugin helm', 'cannot install into', { HELM_PLUGINS: 'a.yaml/plugins' }],
])('kplan %s says: %s', async (line, words, env) => {
  const work = await workspace(cluster, { files: FILES });
  expect(await work.kplan(line.split(' '), { env })).toMatchObject(refusal(words));
});

test('a plan that cannot be written out is no success', async () => {
  const work = await workspace(cluster, { files: FILES });
  const full = fs.openSync('/dev/full', 'w');
  onTestFinished(() => fs.closeSync(full));
  expect(await work.kplan(['kubectl', 'apply', '-f', 'a.yaml'], { stdio: ['ignore', full, 'pipe'] })).toMatchObject(
    refusal('cannot write the output'),
  );
});

test('the controller says when its address is taken', async () => {
  const work = await workspace(cluster);
  const taken = net.createServer().listen(0, '127.0.0.1');
  await once(taken, 'listening');
  onTestFinished(() => void taken.close());
  expect(await work.kplan(['controller', `--listen=127.0.0.1:${taken.address().port}`])).toMatchObject(
    refusal('EADDRINUSE'),
  );
});

test("KPLAN_DEBUG gives a stack trace in the source's own names", async () => {
  const work = await workspace(cluster);
  const { status, stderr } = await work.kplan(['kubectl', 'apply'], { env: { KPLAN_DEBUG: '1' } });
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/at checkInput \(.*src\/tools\/kubectl\/kubectl\.ts:\d+/),
  ]);
});
