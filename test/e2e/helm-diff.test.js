import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { isWrite, watchRequests } from '../support/audit.js';
import { useCluster, workspace } from '../support/cluster.js';
import { chartFiles } from '../support/folders.js';
import { configMap, secret, service } from '../support/objects.js';
import { ROOT } from '../support/programs.js';
import { lacksFlagIn, OLD_HELM } from '../support/versions.js';

const cluster = useCluster();
const headersIn = (text) =>
  text.match(/^\S.*\) (has|changed|to) .*/gm)?.map((line) => line.replace(/^[^,]+, /, '')) ?? [];
const changedIn = (text) => text.match(/^[-+] .*/gm)?.map((line) => line.replace(/ +/, ' ')) ?? [];
const hook = (name, events, value) => configMap(name, { value }, { annotations: { 'helm.sh/hook': events } });
const VALUED = [configMap('{{ .Release.Name }}-config', { color: '{{ .Values.color }}', size: '{{ .Values.size }}' })];
const valuedChart = () => chartFiles('chart', VALUED, { values: { color: 'red', size: 'small' } });

describe.each([3, 4])('under Helm %i', (helm) => {
  it("helm diff shows the chart's edits, and with --three-way-merge also the drift that goes", async () => {
    const space = await workspace(cluster, { helm });
    const example = path.join(ROOT, 'test/cases/base-app-drifted');
    await space.helm(['install', 'app', `${example}/old`]);
    await space.mustRun(['bash', `${example}/drift.sh`], { env: { NS: space.namespace } });
    await space.kplan(['install-plugin', 'helm-diff']);
    const diff = (flags, env) => space.run(['helm', 'diff', 'upgrade', 'app', `${example}/new`, ...flags], { env });
    const requests = watchRequests(cluster);

    const plain = await diff([]);
    expect(plain).toMatchObject({ status: 0, stderr: '' });
    expect(plain.stdout).toContain(`${space.namespace}, base-app-go, Deployment (apps) has changed:\n  # Source: `);
    expect(headersIn(plain.stdout)).toHaveLength(1);
    expect(changedIn(plain.stdout)).toEqual([
      '- value: "3"',
      '+ value: "4"',
      '- httpGet:',
      '- path: /alive',
      '- port: 1323',
      '+ tcpSocket:',
      '+ port: 1323',
    ]);

    const merged = await diff(['--three-way-merge', '--detailed-exitcode']);
    expect(merged.status).toBe(2);
    expect(headersIn(merged.stdout)).toEqual([
      'base-app-go, Deployment (apps) has changed:',
      'base-app-go, Service (v1) has been added:',
    ]);
    expect(changedIn(merged.stdout)).toEqual(
      expect.arrayContaining(['- - sleep 10', '+ - sleep 5', '+ readinessProbe:']),
    );
    expect((await diff([], { HELM_DIFF_THREE_WAY_MERGE: 'true' })).stdout).toBe(merged.stdout);

    const exact = await diff([], { KPLAN_MODE: 'server' });
    expect(exact.status).toBe(helm === 3 ? 0 : 1);
    expect(exact.stderr.includes('[field-conflict]')).toBe(helm === 4);
    expect(requests().filter(({ user, ...request }) => user === 'admin' && isWrite(request))).toEqual([]);
  });

  it('helmfile diffs and applies through the plugin, in the context and namespace that it is given', async () => {
    const space = await workspace(cluster, { helm, createNamespace: false, files: valuedChart() });
    // The current context leads nowhere, so only --kube-context can reach the cluster.
    const config = JSON.parse((await space.kubectl(['config', 'view', '--raw', '-o', 'json'])).stdout);
    const wanted = { name: 'wanted', context: { ...config.contexts[0].context, namespace: 'default' } };
    const contexts = [wanted, { name: 'other', context: { cluster: 'undefined', user: 'undefined' } }];
    const helmfileWith = (color) => `releases:\n  - { name: app, chart: ./chart, values: [{ color: ${color} }] }\n`;
    space.write({
      kubeconfig: { ...config, contexts, 'current-context': 'other' },
      'helmfile.yaml': helmfileWith('green'),
    });
    await space.kplan(['install-plugin', 'helm-diff']);
    const helmfile = (words, env) =>
      space.run(['helmfile', '--kube-context', 'wanted', '-n', space.namespace, '--no-color', ...words], {
        env: { KUBECONFIG: path.join(space.dir, 'kubeconfig'), ...env },
      });
    const revisions = async () => JSON.parse((await space.helm(['history', 'app', '-o', 'json'])).stdout).length;

    const first = await helmfile(['diff', '--detailed-exitcode'], { KPLAN_MODE: 'server' });
    expect(first.status, first.stderr).toBe(2);
    expect(first.stdout).toContain(`${space.namespace}, app-config, ConfigMap (v1) has been added:`);
    expect((await helmfile(['apply'])).status).toBe(0);
    expect((await helmfile(['apply'])).status).toBe(0);
    expect(await revisions()).toBe(1);

    space.write({ 'helmfile.yaml': helmfileWith('blue') });
    // This flag makes helmfile check the plugin's version.
    const second = await helmfile(['apply', '--suppress-output-line-regex', 'size']);
    expect(changedIn(second.stdout), second.stderr).toEqual(['- color: green', '+ color: blue']);
    expect(second.stdout).not.toContain('size');
    expect((await space.get('configmap', 'app-config')).data.color).toBe('blue');
  });

  it('--force previews a replacement, and --take-ownership an adoption', async ({ skip }) => {
    const files = { ...chartFiles('old', [configMap('a')]), ...chartFiles('new', [configMap('a'), configMap('b')]) };
    const space = await workspace(cluster, { helm, files });
    await space.helm(['install', 'app', 'old']);
    await space.kubectl(['label', 'configmap', 'a', 'by=hand']);
    const forced = await space.kplan(['diff', 'upgrade', 'app', 'old', '--force', '--server-side', 'auto']);
    expect(changedIn(forced.stdout), forced.stderr).toEqual(['- by: hand']);

    skip(lacksFlagIn('--take-ownership', helm), OLD_HELM);
    await space.apply([configMap('b')]);
    const adopted = await space.kplan(['diff', 'upgrade', 'app', 'new', '--take-ownership']);
    expect(adopted.stdout).toContain(`b, ConfigMap (v1) changed ownership:\n- \n+ ${space.namespace}/app\n`);
  });
});

describe('upgrade', () => {
  it('masks secrets by their length, compares hooks, and leaves out what Helm keeps', async () => {
    const kept = configMap('kept', {}, { annotations: { 'helm.sh/resource-policy': 'keep' } });
    const hooks = (value) => [hook('before', 'pre-delete', value), hook('check', 'test', value)];
    const files = {
      ...chartFiles('old', [
        secret('db', { user: 'shopper', password: 'first-password' }),
        kept,
        service('gone'),
        ...hooks('1'),
      ]),
      ...chartFiles('new', [
        secret('db', { user: 'shopper', password: 'the-second-password' }),
        secret('new', { k: 'vvv' }),
        ...hooks('2'),
      ]),
    };
    const space = await workspace(cluster, { files });
    await space.helm(['install', 'app', 'old']);
    const diff = async (...flags) => (await space.kplan(['diff', 'upgrade', 'app', 'new', ...flags])).stdout;
    const [usual, tests, none, live, decoded] = await Promise.all(
      [[], ['--include-tests'], ['--no-hooks'], ['--three-way-merge'], ['--show-secrets-decoded']].map((flags) =>
        diff(...flags),
      ),
    );

    const headers = [
      'before, ConfigMap (v1) has changed:',
      'db, Secret (v1) has changed:',
      'gone, Service (v1) has been removed:',
      'new, Secret (v1) has been added:',
    ];
    expect(headersIn(usual)).toEqual(headers);
    expect(headersIn(live)).toEqual(headers);
    expect(headersIn(none)).toEqual(headers.slice(1));
    expect(headersIn(tests)).toContain('check, ConfigMap (v1) has changed:');
    expect(usual).toContain(
      "-   password: '-------- # (14 bytes)'\n+   password: '++++++++ # (19 bytes)'\n    user: 'REDACTED # (7 bytes)'\n",
    );
    expect(usual).toContain("+   k: '++++++++ # (3 bytes)'");
    expect(decoded).toContain('  stringData:\n-   password: first-password\n+   password: the-second-password\n');
  });

  it('takes its formats from flags and variables', async () => {
    const template = '{{ range $i, $e := . }}{{ $e.Change }} {{ .Kind }}{{ if not (last $i $) }}, {{ end }}{{ end }}';
    const space = await workspace(cluster, {
      files: { ...chartFiles('chart', [configMap('a'), service('b')]), 'report.tpl': template },
    });
    const diff = async (env, ...flags) =>
      (await space.kplan(['diff', 'upgrade', 'app', 'chart', '--dry-run', ...flags], { env })).stdout;
    expect(await diff({ HELM_DIFF_OUTPUT: 'template', HELM_DIFF_TPL: 'report.tpl' })).toBe(
      'ADD ConfigMap, ADD Service\n',
    );
    expect(await diff({ HELM_DIFF_OUTPUT: 'json' }, '--output', 'simple')).toContain('Plan: 2 to add, 0 to change');
    expect(await diff({}, '--output', 'dyff')).toContain('+ create Service b');
    expect(await diff({ HELM_DIFF_COLOR: '1' }, '--output', 'unheard-of')).toContain(
      '\x1b[32mdefault, a, ConfigMap (v1) has been added:',
    );
    expect(await diff({ HELM_DIFF_IGNORE_UNKNOWN_FLAGS: 'true' }, '--novel', 'x', '--output=json')).toMatch(/^\[\{/);
  });

  it('has the exit codes that helmfile relies on', async () => {
    const space = await workspace(cluster, { files: valuedChart() });
    const diff = (...flags) => space.kplan(['diff', 'upgrade', 'app', 'chart', '--detailed-exitcode', ...flags]);
    expect(await diff()).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('--allow-unreleased'),
    });
    expect(await diff('--install')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('identified at least one change'),
    });
    await space.helm(['install', 'app', 'chart', '--set', 'color=blue']);
    expect(await diff()).toMatchObject({ status: 0, stdout: '', stderr: '' });
    expect(await diff('--disable-validation')).toMatchObject({ status: 0, stdout: '', stderr: '' });
    expect((await diff('--reset-values', '--disable-validation')).stdout).toContain('+   color: red');
    expect(await diff('--reset-values', '--suppress', 'ConfigMap')).toMatchObject({
      status: 2,
      stdout: expect.stringContaining('Changes suppressed'),
    });

    // After a failed upgrade the cluster may hold anything, so an equal manifest is still work to do.
    space.write(chartFiles('broken', [service('a', { type: 'Unheard' })]));
    expect((await space.run(['helm', 'upgrade', 'app', 'broken'])).status).toBe(1);
    expect(await diff()).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('revision 2 is failed'),
    });
  });
});

it('warns of a flag that it does not use, and of a last revision that failed', async () => {
  const space = await workspace(cluster, { files: { ...valuedChart(), ...chartFiles('broken', [configMap('Bad')]) } });
  await space.helm(['install', 'app', 'chart']);
  const diff = (...flags) => space.kplan(['diff', 'upgrade', 'app', 'chart', '--detailed-exitcode', ...flags]);
  expect(await diff('--api-versions', 'example.com/v1')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('[flag-not-used]'),
  });

  expect((await space.run(['helm', 'upgrade', 'app', 'broken'])).status).toBe(1);
  expect(await diff()).toMatchObject({ status: 2, stderr: expect.stringContaining('[release-not-deployed]') });
});

it('compares revisions, releases and local charts', async () => {
  const space = await workspace(cluster, {
    files: {
      ...valuedChart(),
      ...chartFiles('other', VALUED, { name: 'other', values: { color: 'red', size: 'big' } }),
    },
  });
  for (const color of ['red', 'green', 'blue']) {
    await space.helm(['upgrade', '--install', 'app', 'chart', '--set', `color=${color}`]);
  }
  await space.helm(['install', 'twin', 'chart']);
  await space.helm(['install', 'stranger', 'other']);
  const diff = (line) => space.kplan(['diff', ...line.split(' ')]);

  for (const [line, changed] of [
    ['revision app 1', ['- color: red', '+ color: blue']],
    ['revision app 2 1', ['- color: red', '+ color: green']],
    ['rollback app 2', ['- color: blue', '+ color: green']],
    ['app chart --set color=pink', ['- color: blue', '+ color: pink']],
    [
      `release app ${space.namespace}/twin`,
      ['- color: blue', '+ color: red', '- name: app-config', '+ name: twin-config'],
    ],
    ['local chart other --suppress-output-line-regex (?i)source', ['- size: small', '+ size: big']],
  ]) {
    const { status, stdout, stderr } = await diff(line);
    expect([status, changedIn(stdout)], `${line}\n${stderr}`).toEqual([0, changed]);
  }
  for (const [line, message] of [
    ['revision app 9', 'Its revisions are: 1, 2, 3'],
    ['rollback app 9', 'no revision 9'],
    ['rollback app', 'takes RELEASE REVISION'],
    ['revision nobody 1', 'there is no release nobody'],
    ['release app stranger', 'Incomparable Releases'],
    ['upgrad app chart', 'Did you mean upgrade?'],
    ['local chart other --three-way-merge', 'only mode is source'],
  ]) {
    expect(await diff(line)).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining(message) });
  }
  expect((await diff('version')).stdout).toBe('3.15.11\n');
});

it("marks a Secret's keys that come and go, and writes it as helm-diff does", async () => {
  const side = (folder, data) => chartFiles(folder, [{ ...secret('keys', data), type: 'Opaque' }]);
  const files = { ...side('old', { gone: 'one', kept: 'two' }), ...side('new', { fresh: 'three', kept: 'two' }) };
  const { stdout } = await (await workspace(cluster, { files })).kplan(['diff', 'local', 'old', 'new']);
  expect(stdout.slice(stdout.indexOf('  data:')).split('\n')).toEqual([
    '  data:',
    "-   gone: '-------- # (3 bytes)'",
    "+   fresh: '++++++++ # (5 bytes)'",
    "    kept: 'REDACTED # (3 bytes)'",
    '  type: Opaque',
    '',
    '',
  ]);
});

it('takes a pattern for --suppress-output-line-regex whole, commas and quotes included', async () => {
  const side = (folder, value) => chartFiles(folder, [configMap('a', { short: value, long: value.repeat(3) })]);
  const space = await workspace(cluster, { files: { ...side('old', '1'), ...side('new', '2') } });
  const { stdout } = await space.kplan(['diff', 'local', 'old', 'new', '--suppress-output-line-regex', ': "\\d{2,3}"']);
  expect(changedIn(stdout)).toEqual(['- short: "1"', '+ short: "2"']);
});

it('with --disable-validation, a kind that is yet to come fails no mode', async () => {
  const files = chartFiles('chart', [{ apiVersion: 'later.example/v1', kind: 'Gadget', metadata: { name: 'one' } }]);
  const space = await workspace(cluster, { files });
  const command = ['diff', 'upgrade', 'app', './chart', '--allow-unreleased', '--detailed-exitcode'];
  const options = { env: { KPLAN_MODE: 'server' } };
  expect((await space.kplan(command, options)).status).toBe(1);
  const lenient = await space.kplan([...command, '--disable-validation'], options);
  expect(lenient).toMatchObject({ status: 2, stderr: expect.stringContaining('only its manifests were compared') });
});

it('the hints about --server-side lead to a plan that succeeds', async () => {
  const files = {
    ...chartFiles('old', [configMap('a', { k: '1' })]),
    ...chartFiles('new', [configMap('a', { k: '2' })]),
  };
  for (const [installed, flag] of [
    ['--server-side=true', '--force-replace'],
    ['--server-side=false', '--force-conflicts'],
  ]) {
    const space = await workspace(cluster, { files });
    await space.helm(['install', 'app', './old', installed]);
    const command = ['diff', 'upgrade', 'app', './new', '--mode=server', flag];
    const [hinted] = /--server-side=\w+/.exec((await space.kplan(command)).stderr);
    expect((await space.kplan([...command, hinted])).status).toBe(0);
    await space.helm(['upgrade', 'app', './new', flag, hinted]);
  }
});
