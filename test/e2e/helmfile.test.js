// Plans a helmfile, runs the real one, and compares.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { plan } from '../../src/index.js';
import { toYaml } from '../../src/objects/yaml-write.js';
import { chart, serveCharts } from '../support/chart-repository.js';
import { useCluster, workspace } from '../support/cluster.js';
import { expectFaithfulPlan, planSafely } from '../support/fidelity.js';
import { chartFiles } from '../support/folders.js';
import { configMap, deployment, secret } from '../support/objects.js';
import { definition, widget } from '../support/widgets.js';

const cluster = useCluster();

const NAMED = '{{ .Release.Name }}';
const SETTINGS = chartFiles('settings', [configMap(NAMED, { value: '{{ .Values.value }}' })]);
const REFUSED = chartFiles('refused', [configMap(NAMED, { 'not a key': 'x' })]);
const release = (name, more = {}) => ({ name, chart: './settings', ...more });
const valued = (name, value, more = {}) => release(name, { values: [{ value }], ...more });
const actionsOf = ({ releases }) => Object.fromEntries(releases.map(({ name, action }) => [name, action]));
/** Helm 4 labels the namespace that it is told to create, though that exists. */
const isOwn = ({ kind }) => kind !== 'Namespace';
const outcomesOf = ({ targets }) =>
  Object.fromEntries(
    targets.flatMap(({ changes }) => changes.filter(isOwn)).map(({ name, outcome }) => [name, outcome]),
  );
const codesOf = ({ problems }) => problems.map(({ code }) => code);
const logOf = (work) => fs.readFileSync(path.join(work.dir, 'log'), 'utf8').trim().split('\n');

describe.each([3, 4])('under Helm %i', (helm) => {
  test('sync, apply and destroy do as planned', async () => {
    const group = `helm${helm}.example.com`;
    const files = {
      ...SETTINGS,
      ...chartFiles('crds', [definition(group, { size: { type: 'string' } }), configMap('sizes', { usual: 'large' })]),
      ...chartFiles('widgets', [
        widget(group, { size: '{{ (lookup `v1` `ConfigMap` .Release.Namespace `sizes`).data.usual }}' }),
      ]),
    };
    const work = await workspace(cluster, { helm, files });
    await work.kplan(['install-plugin', 'helm-diff']);
    const state = (...releases) => work.write({ 'helmfile.yaml': toYaml({ releases }) });
    const base = [release('widgets', { chart: './widgets', needs: ['crds'] }), release('crds', { chart: './crds' })];
    state(...base, valued('kept', 'a'), valued('edited', 'a'), valued('gone', 'a'));
    const first = await expectFaithfulPlan(work, ['helmfile', 'sync']);
    expect(first.target.problems).toEqual([]);
    expect(first.changes.at(-1).after.spec).toEqual({ size: 'large' });

    await work.kubectl(['label', 'configmap', 'kept', 'by=hand']);
    await work.kubectl(['delete', 'configmap', 'sizes']);
    await work.kubectl(['create', 'configmap', 'sizes', '--from-literal=usual=large']);
    const later = [
      valued('edited', 'b'),
      valued('gone', 'a', { installed: false }),
      release('never', { installed: false }),
    ];
    state(...base, valued('kept', 'a'), ...later);
    const applied = await expectFaithfulPlan(work, ['helmfile', 'apply']);
    expect(actionsOf(applied.target)).toEqual({
      gone: 'uninstall',
      crds: 'none',
      kept: 'none',
      edited: 'upgrade',
      widgets: 'none',
    });
    expect(applied.target.drift.map(({ name }) => name)).toContain('kept');

    await work.kubectl(['delete', 'configmap', 'kept']);
    const synced = await expectFaithfulPlan(work, ['helmfile', '-l', 'name=kept', 'sync']);
    expect(synced.changes).toMatchObject([{ name: 'kept', action: 'create', deletedByHand: true }]);

    const destroyed = await expectFaithfulPlan(work, ['helmfile', '-l', 'name!=crds', 'destroy']);
    expect(destroyed.target.releases.map(({ name }) => name)).toEqual(['widgets', 'kept', 'edited']);
  });
});

test('a failure stops the later groups on every context, and not its own group', async () => {
  const work = await workspace(cluster, { files: { ...SETTINGS, ...REFUSED } });
  const withSecond = (file) => {
    const config = JSON.parse(fs.readFileSync(file, 'utf8'));
    fs.writeFileSync(
      file,
      JSON.stringify({ ...config, contexts: [...config.contexts, { ...config.contexts[0], name: 'far' }] }),
    );
  };
  for (const env of [work.env, work.plannerEnv]) withSecond(env.KUBECONFIG);
  const releases = [
    release('bad', { chart: './refused', kubeContext: cluster.name }),
    release('beside'),
    release('after', { needs: ['beside'] }),
    release('elsewhere', { kubeContext: 'far', needs: [`${cluster.name}//bad`] }),
  ];
  work.write({ 'helmfile.yaml': toYaml({ releases }) });
  const { plan: made } = await expectFaithfulPlan(work, ['helmfile', 'sync'], { fails: true });
  expect(outcomesOf(made)).toEqual({
    bad: 'rejected',
    beside: 'applied',
    after: 'not-reached',
    elsewhere: 'not-reached',
  });
  expect(made.targets.map((target) => [target.cluster, codesOf(target)])).toEqual([
    [cluster.name, ['invalid-object', 'releases-not-reached']],
    ['far', ['releases-not-reached']],
  ]);
});

test('environments, state values, conditions, nested files, repositories and needs by selector', async () => {
  const { url } = await serveCharts([chart('remote', '1.2.0', [configMap(NAMED, { value: '{{ .Values.value }}' })])]);
  const files = {
    ...SETTINGS,
    'value.yaml.gotmpl': 'value: {{ .Values.color }}-{{ exec "echo" (list "-n" "ran") }}\n',
    'base/helmfile.yaml':
      'environments: { prod: {} }\n---\nreleases: [{ name: nested, chart: ../settings, labels: { tier: web } }]\n',
    'helmfile.yaml.gotmpl': `environments: { prod: { values: [{ color: red, extra: { enabled: false } }] } }
---
repositories: [{ name: served, url: "${url}" }]
helmfiles: [{ path: base/helmfile.yaml, selectorsInherited: true }]
releases:
  - { name: web, chart: served/remote, version: 1.x, values: [value.yaml.gotmpl], labels: { tier: web }, needs: [db] }
  - { name: db, chart: ./settings, set: [{ name: value, file: word.txt }] }
  - { name: other, chart: ./settings }
  - { name: extra, chart: ./settings, condition: extra.enabled, labels: { tier: web } }
`,
    'word.txt': 'filed',
  };
  const work = await workspace(cluster, { files });
  const flags = ['-e', 'prod', '--state-values-set', 'color=blue', '-l', 'tier=web'];
  const { changes } = await expectFaithfulPlan(work, ['helmfile', ...flags, 'sync', '--include-needs']);
  expect(changes.filter(isOwn).map(({ name, after }) => [name, after.data.value])).toEqual([
    ['nested', ''],
    ['db', 'filed'],
    ['web', 'blue-ran'],
  ]);
});

test("a release's settings reach Helm, and one that cannot change is reinstalled", async () => {
  const set = (serviceName) => {
    const { spec, metadata } = deployment('db', { serviceName });
    return chartFiles('set', [{ apiVersion: 'apps/v1', kind: 'StatefulSet', metadata, spec }]);
  };
  const halfGood = chartFiles('half', [configMap('a-good'), configMap('b-bad', { 'not a key': 'x' })]);
  const work = await workspace(cluster, { helm: 3, files: { ...set('one'), ...halfGood, ...SETTINGS } });
  const db = release('db', { chart: './set', updateStrategy: 'reinstallIfForbidden', atomic: false });
  await work.helm(['install', 'db', './set']);
  const releases = [
    db,
    release('half', { chart: './half' }),
    release('lost', { namespace: 'absent', createNamespace: false }),
  ];
  work.write({ ...set('two'), 'helmfile.yaml': toYaml({ helmDefaults: { atomic: true, timeout: 5 }, releases }) });
  const { plan: made, changes, target } = await expectFaithfulPlan(work, ['helmfile', 'sync'], { fails: true });
  expect(changes[0]).toMatchObject({ name: 'db', action: 'replace' });
  expect(outcomesOf(made)).toMatchObject({ db: 'applied', 'a-good': 'rolled-back' });
  expect(codesOf(target)).toEqual(expect.arrayContaining(['reinstall-follows', 'missing-namespace']));
});

test('only prepare and cleanup hooks run, in pairs; the others are listed, and may bring what is missing', async () => {
  const logging = (event) => ({ events: [event], command: 'sh', args: ['-c', `echo ${event} >> log`] });
  const making = [
    { events: ['prepare'], command: 'sh', args: ['-c', 'mkdir made && cp -R widgets made/chart'] },
    { events: ['cleanup'], command: 'rm', args: ['-r', 'made'] },
  ];
  const events = ['preapply', 'presync', 'postsync', 'preuninstall', 'postuninstall', 'prepare', 'cleanup'];
  const telling = { name: 'tell', events: ['postsync'], command: 'curl', args: ['CANARY-in-a-variable'] };
  const releases = [
    release('app', { chart: './made/chart', hooks: [...making, ...events.map(logging), telling] }),
    release('old', { installed: false, hooks: events.map(logging) }),
  ];
  const files = {
    ...SETTINGS,
    ...chartFiles('widgets', [widget('hooked.example.com', {})]),
    'helmfile.yaml': toYaml({ releases }),
  };
  const work = await workspace(cluster, { files });
  await work.helm(['install', 'old', './settings']);
  const { target, status, text } = await planSafely(work, ['helmfile', 'apply'], {
    env: { CHAT: 'CANARY-in-a-variable' },
  });
  expect(new Set(logOf(work))).toEqual(new Set(['prepare', 'cleanup']));
  expect(fs.existsSync(path.join(work.dir, 'made'))).toBe(false);
  const eventsOf = (name) => [
    ...new Set(
      target.commandHooks.filter((hook) => hook.release.endsWith(name) && !hook.ran).map(({ event }) => event),
    ),
  ];
  expect(eventsOf('/old')).toEqual(['preapply', 'presync', 'preuninstall', 'postuninstall', 'postsync']);
  expect(eventsOf('/app')).toEqual(['preapply', 'presync', 'postsync']);
  expect(text).toMatch(
    /helmfile ran for this plan\n.*cleanup of[^]+postsync of \S+app \(tell\): curl \(sensitive\)|\(tell\): curl \(sensitive\)[^]+ran for this plan/,
  );
  expect([status, target.problems]).toMatchObject([0, [{ severity: 'warning', code: 'missing-kind' }]]);
});

test('what comes from secrets files and from references is masked', async () => {
  const data = {
    a: '{{ .Values.a }}',
    b: '{{ .Values.b }}',
    c: '{{ .Values.c }}',
    d: '{{ .Values.d }}',
    plain: '{{ .Values.plain }}',
  };
  const values = ['stored.yaml', { c: 'ref+echo://CANARY/inline', plain: 'in-the-open' }];
  const files = {
    ...chartFiles('app', [configMap('app', data), secret('app', { key: 'CANARY-own' })]),
    'plugins/secrets/plugin.yaml': {
      name: 'secrets',
      version: '4.6.0',
      platformCommand: [{ os: process.platform, command: '${HELM_PLUGIN_DIR}/run' }],
    },
    'plugins/secrets/run': '#!/bin/sh\nbase64 -d "$2"\n',
    'sealed.yaml': btoa('a: CANARY-sealed\n'),
    'stored.yaml': 'b: ref+echo://CANARY/filed\n',
    'helmfile.yaml': toYaml({
      releases: [
        release('app', {
          chart: './app',
          values,
          secrets: ['sealed.yaml'],
          set: [{ name: 'd', value: 'ref+echo://CANARY/set' }],
          takeOwnership: true,
        }),
      ],
    }),
  };
  const work = await workspace(cluster, { files });
  const { text } = await expectFaithfulPlan(work, ['helmfile', 'sync'], {
    env: { HELM_PLUGINS: path.join(work.dir, 'plugins') },
  });
  expect(text).toContain('in-the-open');
});

test('a reference is masked however a values file is named or written, in a folder of state files', async () => {
  const stateOf = (name, file) => toYaml({ releases: [release(name, { chart: '../settings', values: [file] })] });
  const files = {
    ...SETTINGS,
    'values/named.yaml': '{ plain: open, value: "ref+echo://CANARY/named" }\n',
    'values/matched-1.yaml': 'value: >-\n  ref+echo://CANARY/matched\n',
    'helmfile.d/1.yaml': stateOf('named', '../values/named.yaml'),
    'helmfile.d/2.yaml': stateOf('matched', '../val*/matched-[0-9].yaml'),
    'values/base.yaml': 'environments: { default: { values: [../values/environment.yaml.gotmpl] } }\n',
    'values/environment.yaml.gotmpl': 'fetched: {{ fetchSecretValue "ref+echo://CANARY/environment" }}\n',
    'values/reference.txt': 'ref+echo://CANARY/read',
    'values/all.yaml.gotmpl': [
      '{{ $held := fetchSecretValue "ref+echo://CANARY/variable" }}',
      'a: {{ $held }}',
      'b: {{ readFile "reference.txt" }}',
      'c: {{ .Values.fetched }}',
      'plain: in-the-open',
    ].join('\n'),
    ...chartFiles('listed', [
      configMap(
        'listed',
        Object.fromEntries(['a', 'b', 'c', 'd', 'e', 'plain'].map((key) => [key, `{{ .Values.${key} }}`])),
      ),
    ]),
    'helmfile.d/3.yaml.gotmpl': [
      'bases: [../values/base.yaml]',
      '---',
      'releases:',
      '  - name: templated',
      '    chart: ../listed',
      '    values: [../values/all.yaml.gotmpl, { d: "{{ fetchSecretValue "ref+echo://CANARY/state" }}" }]',
      '    set:',
      '      - name: e',
      '        value: {{ fetchSecretValue "ref+echo://CANARY/set" }}',
      '    hooks:',
      '      - events: [presync]',
      '        command: notify',
      '        args:',
      '          - {{ fetchSecretValue "ref+echo://CANARY/hook" }}',
    ].join('\n'),
  };
  const { stdout, changes } = await (await workspace(cluster, { files })).plan(['helmfile', 'sync']);
  expect(changes.filter(isOwn).map(({ name }) => name)).toEqual(['named', 'matched', 'listed']);
  expect(stdout).not.toContain('CANARY');
  expect(stdout).toContain('in-the-open');
  expect(JSON.parse(stdout).targets[0].commandHooks).toMatchObject([{ command: 'notify (sensitive)' }]);
});

test("apply goes by the user's diff plugin", async () => {
  const files = {
    ...chartFiles('crds', [definition('diffed.example.com', {})]),
    ...chartFiles('widgets', [widget('diffed.example.com', {})]),
    ...chartFiles('app', 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {a: b}\n'),
    'plugins/diff/plugin.yaml': { name: 'diff', version: '3.15.11', platformCommand: [{ command: 'false' }] },
    'helmfile.yaml': toYaml({ releases: [release('app', { chart: './app' })] }),
    'kinds.yaml': toYaml({
      releases: [release('crds', { chart: './crds' }), release('widgets', { chart: './widgets', needs: ['crds'] })],
    }),
  };
  const work = await workspace(cluster, { helm: 3, files });
  await work.helm(['install', 'app', './app']);
  await work.kplan(['install-plugin', 'helm-diff']);
  const withHelmDiff = { env: { HELM_PLUGINS: path.join(work.dir, 'plugins') } };
  const actionUnder = async (options, ...flags) =>
    actionsOf((await work.plan(['helmfile', 'apply', ...flags], options)).target).app;

  work.write({ 'app/templates/all.yaml': `# A comment\n${files['app/templates/all.yaml']}` });
  expect([await actionUnder(withHelmDiff), await actionUnder({})]).toEqual(['upgrade', 'none']);
  await work.kubectl(['patch', 'configmap', 'app', '-p', '{"data":{"a":"edited"}}']);
  const repaired = await expectFaithfulPlan(work, ['helmfile', 'apply', '--diff-args', '--three-way-merge']);
  expect(repaired.changes[0].fields).toMatchObject([{ path: 'data.a', cause: 'drift-reverted' }]);

  const early = await work.plan(['helmfile', '-f', 'kinds.yaml', 'apply'], withHelmDiff);
  expect([early.status, codesOf(early.target)]).toEqual([0, ['diff-may-fail']]);
});

test('the files of a folder do not stop one another, unless they are taken in turn', async () => {
  const files = {
    ...SETTINGS,
    ...REFUSED,
    'helmfile.d/1.yaml': toYaml({ releases: [release('bad', { chart: '../refused' })] }),
    'helmfile.d/2.yaml': toYaml({ releases: [release('good', { chart: '../settings' })] }),
  };
  const work = await workspace(cluster, { files });
  const inTurn = await plan(['helmfile', 'sync', '--sequential-helmfiles'], { cwd: work.dir, env: work.plannerEnv });
  expect(outcomesOf(inTurn)).toEqual({ bad: 'rejected', good: 'not-reached' });
  expect(outcomesOf((await work.plan(['helmfile', 'sync'])).plan)).toEqual({ bad: 'rejected', good: 'applied' });
});

test('a release that does not render is named, and a state that helmfile refuses ends the run', async () => {
  const files = {
    ...SETTINGS,
    ...chartFiles('broken', '{{ fail "no good" }}'),
    'helmfile.yaml': toYaml({ releases: [release('broken', { chart: './broken' }), release('fine')] }),
    'wrong.yaml': 'releases:\n  - { name: a, chart: ./settings, values: CANARY-value, colour: red }\n',
  };
  const work = await workspace(cluster, { files });
  const { status, target, plan: made } = await work.plan(['helmfile', 'apply']);
  expect([status, target.complete, outcomesOf(made)]).toEqual([1, false, { fine: 'not-reached' }]);
  expect(target.problems[0].message).toMatch(/^the release broken: .*no good/);

  const wrong = await work.kplan(['helmfile', '-f', 'wrong.yaml', 'sync']);
  expect([wrong.status, wrong.stdout]).toEqual([1, '']);
  expect(wrong.stderr).toMatch(/^kplan: helmfile: .*wrong\.yaml[^]*line 2/);
  expect(wrong.stderr).not.toContain('CANARY');
  expect((await work.kplan(['helmfile', 'template'])).stderr).toContain('It previews: apply, sync, destroy.');
});
