// Flags and preferences of helm and kubectl that are no part of the deploy itself.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { useCluster, workspace } from '../support/cluster.js';
import { expectFaithfulPlan } from '../support/fidelity.js';
import { chartFiles, stream } from '../support/folders.js';
import { configMap, deployment } from '../support/objects.js';
import { objectOf } from '../support/steps.js';
import { isKubernetesBefore, OLD_KUBERNETES } from '../support/versions.js';

const cluster = useCluster();
const APPLY = ['kubectl', 'apply', '-f', 'a.yaml'];
const FILES = { 'a.yaml': [configMap('a', {}, { labels: { app: 'a' } })], ...chartFiles('app', [configMap('b')]) };
const codes = ({ target }) => target.problems.map(({ code }) => code);

test.each([
  'kubectl apply -f a.yaml --timeout 60',
  'kubectl delete configmaps --all -l app=a',
  'kubectl delete configmap a -A',
  'kubectl delete configmap a --force --grace-period=30',
  'kubectl delete configmap a --now --grace-period=3',
  'kubectl delete configmap a --cascade=nonsense',
  'kubectl delete configmap a -o yaml',
  'kubectl replace -f a.yaml --timeout=60s',
  'kubectl replace -f a.yaml --grace-period=0',
  'helm rollback app 1 --timeout 300',
  'helm uninstall app --timeout 300',
  'helm upgrade app ./app --history-max=many',
])('the tool refuses: %s', async (line) => {
  const work = await workspace(cluster, { files: FILES });
  await Promise.all([work.mustRun(APPLY), work.helm(['install', 'app', './app'])]);
  const planned = await work.plan(line.split(' '));
  expect([planned.status, ...codes(planned)]).toEqual([3, 'incompatible-flags']);
  expect((await work.run(line.split(' '))).status).not.toBe(0);
});

test("helm's logging flags are accepted, and not passed on", async () => {
  const work = await workspace(cluster, { files: FILES });
  const logging = ['-v', '9', '--logtostderr=false', '--log-file', 'helm.log'];
  expect(await work.kplan(['helm', 'install', 'app', './app', ...logging])).toMatchObject({ status: 0, stderr: '' });
  expect(fs.existsSync(path.join(work.dir, 'helm.log'))).toBe(false);
});

test('an unknown flag is refused with the way to pass it through, and then earns a warning', async () => {
  const work = await workspace(cluster, { files: FILES });
  const command = [...APPLY, '--brand-new', 'value', '--novel'];
  expect(await work.kplan(command)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('kplan --pass-flag brand-new kubectl'),
  });
  const planned = await work.plan(['--pass-flag', 'brand-new=', '--pass-flag', 'novel', ...command]);
  expect([planned.status, ...codes(planned)]).toEqual([0, 'flag-not-modelled', 'flag-not-modelled']);
});

test('a flag that is passed through reaches helm', async () => {
  const work = await workspace(cluster, { files: FILES });
  const { stderr } = await work.kplan(['--pass-flag', 'brand-new', 'helm', 'install', 'app', './app', '--brand-new']);
  expect(stderr).toContain('unknown flag: --brand-new');
});

test('kubectl gives up on a file at a List with an unknown field', async () => {
  const list = { apiVersion: 'v1', kind: 'List', items: [configMap('fine'), { ...configMap('odd'), dta: {} }] };
  const work = await workspace(cluster, {
    files: { 'a.yaml': stream([configMap('before'), list, configMap('after')]) },
  });
  const { changes } = await expectFaithfulPlan(work, APPLY, { fails: true });
  expect(changes.map(({ outcome }) => outcome)).toEqual(['applied', 'not-reached', 'rejected', 'not-reached']);
});

test('an estimate orders a list as the server does, where one item goes and another comes', async () => {
  const withEnv = (...names) => deployment('a', { container: { env: names.map((name) => ({ name, value: '1' })) } });
  const work = await workspace(cluster, { files: { 'a.yaml': [withEnv('KEPT', 'NEW', 'NEWER')] } });
  await work.apply([withEnv('OLD', 'KEPT')]);
  await work.kubectl(['set', 'env', 'deployment/a', 'HAND=1']);
  await expectFaithfulPlan(work, APPLY, { flags: ['--mode', 'three-way'] });
});

describe('a kuberc', () => {
  const preference = (fields, version = 'v1beta1') => ({
    apiVersion: `kubectl.config.k8s.io/${version}`,
    kind: 'Preference',
    ...fields,
  });
  const serverSide = (value) => ({
    defaults: [{ command: 'apply', options: [{ name: 'server-side', default: value }] }],
  });
  const atHome = async (kuberc) => {
    const work = await workspace(cluster, { files: { ...FILES, '.kube/kuberc': kuberc } });
    return { work, env: { HOME: work.dir, KUBERC: undefined } };
  };

  test.for([
    ['is damaged', 'defaults: [', false],
    ['has a default that is no string', stream([preference(serverSide(true))]), false],
    ['begins with a document of another version', stream([preference({}, 'v9'), preference(serverSide('true'))]), true],
  ])('that %s is read as kubectl reads it', async ([, kuberc, isServerSide], { skip }) => {
    skip(isKubernetesBefore(34), OLD_KUBERNETES);
    const { work, env } = await atHome(kuberc);
    const command = [...APPLY, '--force-conflicts'];
    expect((await work.kplan(command, { env })).status === 0).toBe(isServerSide);
    expect((await work.run(command, { env })).status === 0).toBe(isServerSide);
    expect((await work.kplan(APPLY, { env })).status).toBe(0);
  });

  test('that is named and damaged is an error', async () => {
    const { work } = await atHome('defaults: [');
    const refused = await work.kplan([...APPLY, '--kuberc=.kube/kuberc'], { env: { KUBERC: undefined } });
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('kuberc holds no Preference') });
  });

  const allowing = (...entries) => ({ credentialPluginPolicy: 'Allowlist', credentialPluginAllowlist: entries });
  test.each([
    [{ credentialPluginPolicy: 'AllowAll' }, true],
    [{ credentialPluginPolicy: 'DenyAll' }, false],
    [allowing({ command: 'login' }), true],
    [allowing({ name: 'bin/login' }), true],
    [allowing({ command: 'other/login' }), false],
    [allowing(), false],
    [{ credentialPluginPolicy: 'Misspelt' }, false],
  ])('with %j lets the credential plugin run: %s', async (policy, runs) => {
    const { work, env } = await atHome(preference(policy));
    const apiVersion = 'client.authentication.k8s.io/v1';
    const credential = objectOf(apiVersion, 'ExecCredential', 'a', { status: { token: cluster.tokens.planner } });
    const login = `#!/bin/sh\ntouch ${work.dir}/ran\necho '${JSON.stringify(credential)}'\n`;
    work.write({ 'bin/login': login, 'other/login': login });
    const user = { exec: { apiVersion, command: 'login', interactiveMode: 'Never' } };
    const KUBECONFIG = cluster.writeKubeconfig({ user, context: { namespace: work.namespace } });
    const PATH = `${work.dir}/bin${path.delimiter}${work.plannerEnv.PATH}`;
    const { status, stderr } = await work.kplan(APPLY, { env: { ...env, KUBECONFIG, PATH } });
    expect([status, fs.existsSync(path.join(work.dir, 'ran'))], stderr).toEqual(runs ? [0, true] : [1, false]);
  });
});
