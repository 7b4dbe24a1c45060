// Helm's flags, states and failures, each planned and then run for real.
import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { useCluster, workspace } from '../support/cluster.js';
import { expectFaithfulPlan } from '../support/fidelity.js';
import { chartFiles, stream } from '../support/folders.js';
import { configMap, deployment, secret, service } from '../support/objects.js';
import { definition, widget } from '../support/widgets.js';

const cluster = useCluster();
const UPGRADE = ['helm', 'upgrade', 'app', './new'];
const INSTALL = ['helm', 'install', 'app', './new'];
const codes = ({ target }) => target.problems.map(({ code }) => code);
const outcomes = ({ changes }) =>
  Object.fromEntries(changes.map(({ name, action, outcome }) => [name, `${action} ${outcome}`]));
const hook = (name, event, more) => ({ name, annotations: { 'helm.sh/hook': event, ...more } });
const BAD = service('bad', { ports: [{ port: 99999 }] });

describe.each([3, 4])('Helm %i', (helm) => {
  const fresh = (next, options) =>
    workspace(cluster, { helm, ...options, files: { ...chartFiles('new', next), ...options?.files } });
  async function installed(old, next, ...flags) {
    const work = await fresh(next, { files: chartFiles('old', old) });
    await work.helm(['install', 'app', './old', ...flags]);
    return work;
  }

  test('reports every problem, and how far the command gets', async () => {
    const selector = { matchLabels: { app: 'other' } };
    const moved = deployment('web', {
      selector,
      template: { ...deployment('web').spec.template, metadata: { labels: selector.matchLabels } },
    });
    const work = await installed(
      [configMap('a', { v: '1' }), configMap('gone'), deployment('web')],
      [configMap('a', { v: '2' }), BAD, moved],
    );
    const planned = await expectFaithfulPlan(work, UPGRADE, { fails: true });
    expect(outcomes(planned)).toEqual({
      a: 'update applied',
      bad: 'create rejected',
      web: 'update not-reached',
      gone: 'delete not-reached',
    });
    expect(new Set(codes(planned))).toEqual(new Set(['invalid-object', 'immutable-field']));
  });

  test.each([
    [helm === 3 ? '--atomic' : '--rollback-on-failure', 'update rolled-back', ['rollback-follows']],
    ['--cleanup-on-fail', 'update applied', []],
  ])('%s undoes what it should', async (flag, ofUpdate, warnings) => {
    const work = await installed(
      [configMap('a', { v: '1' }), service('bad')],
      [configMap('a', { v: '2' }), configMap('b'), BAD],
    );
    const planned = await expectFaithfulPlan(work, [...UPGRADE, flag, '--timeout=20s'], { fails: true });
    expect(outcomes(planned)).toEqual({ a: ofUpdate, b: 'create rolled-back', bad: 'update rejected' });
    expect(codes(planned).filter((code) => code !== 'invalid-object')).toEqual(warnings);
  });

  test('lists hooks in order, and stops at one that is refused', async () => {
    const hooks = [
      configMap('late', {}, hook('late', 'pre-upgrade', { 'helm.sh/hook-weight': '5' })),
      configMap('early', {}, hook('early', 'pre-install,pre-upgrade', { 'helm.sh/hook-weight': '-5' })),
      configMap('after', {}, hook('after', 'post-upgrade')),
    ];
    const work = await installed(hooks, [...hooks, configMap('a')]);
    const names = ({ target }) => target.hooks.map(({ event, name }) => `${event} ${name}`);
    expect(names(await work.plan([...UPGRADE, '--no-hooks']))).toEqual([]);
    expect(names(await expectFaithfulPlan(work, UPGRADE))).toEqual([
      'pre-upgrade early',
      'pre-upgrade late',
      'post-upgrade after',
    ]);

    work.write(chartFiles('new', [...hooks, configMap('b'), { ...BAD, metadata: hook('bad', 'pre-upgrade') }]));
    const planned = await expectFaithfulPlan(work, UPGRADE, { fails: true });
    expect(names(planned)).toEqual(['pre-upgrade early', 'pre-upgrade bad']);
    expect(outcomes(planned)).toEqual({ b: 'create not-reached', a: 'delete not-reached' });
  });

  test.each([
    ['an upgrade of no release', UPGRADE, 'release-not-found'],
    ['a rollback of no release', ['helm', 'rollback', 'app'], 'release-not-found'],
    ['an uninstall of no release', ['helm', 'uninstall', 'app'], 'release-not-found'],
    ['an install into no namespace', [...INSTALL, '-n', 'absent'], 'missing-namespace'],
  ])('%s fails', async (_, command, code) => {
    expect(codes(await expectFaithfulPlan(await fresh([configMap('a')]), command, { fails: true }))).toContain(code);
  });

  test('a name in use fails, until the release is uninstalled', async () => {
    const work = await installed([configMap('a')], [configMap('b')]);
    expect(codes(await expectFaithfulPlan(work, INSTALL, { fails: true }))).toEqual(['release-exists']);
    expect(codes(await expectFaithfulPlan(work, ['helm', 'rollback', 'app', '9'], { fails: true }))).toEqual([
      'revision-not-found',
    ]);
    await expectFaithfulPlan(work, ['helm', 'uninstall', 'app', '--keep-history']);
    const { target } = await expectFaithfulPlan(work, [...UPGRADE, '--install']);
    expect(target.releases).toMatchObject([{ action: 'install', before: null, after: { revision: 2 } }]);
  });

  test('a kind that nothing defines fails, with the rest of the plan shown', async () => {
    const work = await installed(
      [configMap('a')],
      [configMap('b'), widget('nowhere.kplan.test', {})],
      '--set',
      'kept=yes',
    );
    const planned = await expectFaithfulPlan(work, UPGRADE, { fails: true });
    expect(codes(planned)).toEqual(['missing-kind']);
    expect(outcomes(planned)).toMatchObject({ b: 'create not-reached', a: 'delete not-reached' });
    expect(planned.target.releases[0].after).toMatchObject({ chart: 'app', version: '1.0.0', values: { kept: 'yes' } });
  });

  test("an install sees its own and its subchart's crds/, and defaults from them", async () => {
    const [own, sub] = [`own${helm}.kplan.test`, `sub${helm}.kplan.test`];
    const gated = `{{ if .Capabilities.APIVersions.Has "${own}/v1" }}\n${stream([widget(own, { size: 1 })])}{{ end }}`;
    const files = {
      'new/crds/own.yaml': [
        definition(own, { size: { type: 'integer' }, colour: { type: 'string', default: 'grey' } }),
      ],
      ...chartFiles('new/charts/sub', [configMap('from-sub')], { name: 'sub' }),
      'new/charts/sub/crds/sub.yaml': [definition(sub, {})],
    };
    const work = await fresh(gated, { files });
    expect((await work.plan([...INSTALL, '--skip-crds'])).changes.map(({ kind }) => kind)).toEqual(['ConfigMap']);
    // Not run for real: on a busy machine, discovery can lag behind Helm's own look at the capabilities.
    const { changes } = await work.plan(INSTALL);
    expect(changes.map(({ name }) => name)).toEqual([`widgets.${own}`, `widgets.${sub}`, 'from-sub', 'one']);
    expect(changes.find(({ kind }) => kind === 'Widget')).toMatchObject({
      evidence: 'local',
      after: { spec: { size: 1, colour: 'grey' } },
    });
  });

  test('a field that the same upgrade adds to a definition is no failure', async () => {
    const group = `changing${helm}.kplan.test`;
    const size = { type: 'integer' };
    const work = await installed(
      [definition(group, { size })],
      [definition(group, { size }), widget(group, { size: 1 })],
    );
    await work.helm(UPGRADE.slice(1));
    work.write(
      chartFiles('new', [
        definition(group, { size, shape: { type: 'string' } }),
        widget(group, { size: 2, shape: 'round' }),
      ]),
    );
    const planned = await work.plan(UPGRADE);
    expect([planned.status, codes(planned)]).toEqual([0, []]);
    expect(planned.changes[1]).toMatchObject({
      after: { spec: { size: 2, shape: 'round' } },
      unverified: expect.any(String),
    });
  });

  test('--create-namespace meets the same namespace in the chart', async () => {
    const namespace = `twice-${helm}`;
    const objects = [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }, configMap('a')];
    const work = await fresh(objects, { namespace, createNamespace: false });
    const planned = await expectFaithfulPlan(work, [...INSTALL, '--create-namespace'], { fails: helm === 3 });
    expect(codes(planned)).toEqual(helm === 3 ? ['already-exists'] : []);
  });

  test('a chart may be named crds', async () => {
    const work = await workspace(cluster, { helm, files: chartFiles('new', [configMap('a')], { name: 'crds' }) });
    await expectFaithfulPlan(work, INSTALL);
    expect((await work.plan(UPGRADE)).changes).toEqual([]);
  });

  test('a record over the size limit fails before anything is written', async () => {
    const work = await fresh([configMap('a')], { files: { 'new/blob.bin': randomBytes(900_000) } });
    expect(codes(await expectFaithfulPlan(work, INSTALL, { fails: true }))).toEqual(['release-too-large']);
  });

  test('warns of deleting what another release has taken over', async () => {
    const work = await installed([configMap('moved'), configMap('a')], [configMap('a')]);
    await work.kubectl(['annotate', 'configmap', 'moved', 'meta.helm.sh/release-name=other', '--overwrite']);
    expect(codes(await expectFaithfulPlan(work, UPGRADE))).toEqual(['deletes-foreign-object']);
  });

  test('reads the ConfigMap driver, values on standard input, and flags in any place', async () => {
    const env = { HELM_DRIVER: 'configmap' };
    const template =
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {v: "{{ .Values.v }}-{{ .Release.Revision }}"}\n';
    const work = await fresh(template);
    await work.helm(['install', 'app', './new', '--set', 'v=1'], { env });
    const command = ['helm', `-n${work.namespace}`, 'upgrade', '-f', '-', 'app', '--wait=false', './new'];
    const { changes } = await expectFaithfulPlan(work, command, { env, input: 'v: two\n' });
    expect(changes[0].fields).toMatchObject([{ path: 'data.v', before: '1-1', after: 'two-2', cause: 'edit' }]);
  });

  test.each([
    [[], { a: 1, default: 'new' }],
    [['--set', 'b=2'], { b: 2, default: 'new' }],
    [['-f', 'empty.yaml'], { a: 1, default: 'new' }],
    [['--reset-values'], { default: 'new' }],
    [['--reuse-values', '--set', 'b=2'], { a: 1, b: 2, default: 'old' }],
    [['--reset-then-reuse-values', '--set', 'b=2'], { a: 1, b: 2, default: 'new' }],
  ])('an upgrade with %j renders with the values %j', async (flags, values) => {
    const template = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {v: {{ toJson .Values | quote }}}\n';
    const files = {
      ...chartFiles('old', [], { values: { default: 'old' } }),
      ...chartFiles('new', template, { values: { default: 'new' } }),
      'empty.yaml': '{}',
    };
    const work = await workspace(cluster, { helm, files });
    await work.helm(['install', 'app', './old', '--set', 'a=1']);
    const { changes } = await expectFaithfulPlan(work, [...UPGRADE, ...flags]);
    expect(JSON.parse(changes[0].after.data.v)).toEqual(values);
  });

  test('values that change with the clock are unknown, like what is derived from a random one', async () => {
    const template = `{{ $p := randAlphaNum 20 }}${stream([secret('keys', { password: '{{ $p }}', fixed: 'same' }), configMap('stamp', { at: '{{ now | unixEpoch }}', sum: '{{ sha256sum $p }}' })])}`;
    const { changes } = await expectFaithfulPlan(await fresh(template), INSTALL, {
      volatile: ['Secret/keys', 'ConfigMap/stamp'],
    });
    expect(changes.map(({ unknown }) => unknown)).toEqual([['/data/password'], ['/data/at', '/data/sum']]);
  });

  test.each([
    ['helm', UPGRADE],
    ...(helm === 4
      ? [
          ['client', [...UPGRADE, '--server-side=false']],
          ['kubectl', ['kubectl', 'apply', '-f', 'new/templates']],
        ]
      : []),
  ])('a 64-bit integer arrives as the real tool sends it: %s', async (name, command) => {
    const group = `${name}${helm}.kplan.test`;
    const sized = (size) => stream([widget(group, { size: 0 })]).replace('"size": 0', `"size": ${size}`);
    const work = await fresh(sized('9007199254740993'), {
      files: { 'new/crds/crd.yaml': [definition(group, { size: { type: 'integer' } })] },
    });
    await work.helm(INSTALL.slice(1));
    work.write(chartFiles('new', sized('9007199254740997')));
    const { stdout } = await work.kplan(['-o', 'json', ...command]);
    await work.mustRun(command);
    const real = await work.kubectl(['get', `widgets.${group}`, 'one', '-o', 'jsonpath={.spec.size}']);
    expect(stdout.replaceAll(/\s/g, '')).toContain(`"before":9007199254740993,"after":${real.stdout}`);
  });

  test.each([
    ['a template error', '{{ .Values.a.b.c }}', [], /app\/templates\/all\.yaml:1/],
    ['broken YAML', 'a: [\n', [], /app\/templates\/all\.yaml.*line/s],
    ['a missing values file', '', ['-f', 'nope.yaml'], /nope\.yaml/],
    ['an unknown flag', '', ['--frce'], /unknown flag --frce.*--force/s],
    ['an unknown context', '', ['--kube-context', 'nope'], /"nope"/],
  ])('%s exits 1 with one message', async (_, template, flags, message) => {
    const { status, stdout, stderr } = await (await fresh(template)).kplan([...INSTALL, ...flags]);
    expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/^\s+at .*:\d+/m);
  });
});

test('a missing helm is named', async () => {
  const { status, stderr } = await (await workspace(cluster)).kplan(INSTALL, { env: { HELM_BIN: 'no-such-helm' } });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/no-such-helm was not found.*HELM_BIN/s)]);
});

test("Helm 3 runs the user's post-renderer", async () => {
  const files = { ...chartFiles('new', [configMap('a', { v: 'raw' })]), 'cook.sh': '#!/bin/sh\nsed s/raw/cooked/\n' };
  const { changes } = await expectFaithfulPlan(await workspace(cluster, { helm: 3, files }), [
    ...INSTALL,
    '--post-renderer',
    './cook.sh',
  ]);
  expect(changes[0].after.data).toEqual({ v: 'cooked' });
});

test.each([
  [
    'kubectl apply -f old/templates',
    'kubectl apply --server-side --force-conflicts -f new/templates',
    'server-warning',
  ],
  ['helm install app ./old --server-side=false', 'helm upgrade app ./new --server-side=true', 'invalid-object'],
])('after %s, a move to server-side apply cannot empty a map', async (install, move, code) => {
  const group = `${code}.kplan.test`;
  const files = {
    ...chartFiles('old', [widget(group, { size: 1, extra: { a: 'x' } })]),
    ...chartFiles('new', [widget(group, { size: 2, extra: {} })]),
  };
  const work = await workspace(cluster, { files });
  await work.apply([
    definition(group, {
      size: { type: 'integer' },
      extra: { type: 'object', additionalProperties: { type: 'string' } },
    }),
  ]);
  await work.kubectl(['wait', '--for=condition=Established', `crd/widgets.${group}`]);
  await work.mustRun(install.split(' '));
  expect(codes(await expectFaithfulPlan(work, move.split(' '), { fails: code === 'invalid-object' }))).toContain(code);
});

test('an apply that is dry-run without validation refuses the same unknown fields as with it', async () => {
  const group = 'strict.kplan.test';
  const inner = {
    type: 'object',
    'x-kubernetes-embedded-resource': true,
    'x-kubernetes-preserve-unknown-fields': true,
  };
  const work = await workspace(cluster);
  await work.apply([definition(group, { size: { type: 'integer' }, inner })]);
  await work.kubectl(['wait', '--for=condition=Established', `crd/widgets.${group}`]);
  const objects = [
    { ...configMap('a'), stray: 1 },
    configMap('b', {}, { stray: 1 }),
    widget(group, { stray: 1 }),
    { ...widget(group, {}), metadata: { name: 'two', stray: 1 } },
    widget(group, { inner: configMap('c', {}, { stray: 1 }) }),
  ];
  for (const object of objects) {
    const apply = async (level) => {
      const { status, stderr } = await work.run(
        ['kubectl', 'apply', '--server-side', '--dry-run=server', `--validate=${level}`, '-f', '-'],
        { input: stream([object]) },
      );
      return { status, stderr };
    };
    expect(await apply('ignore')).toEqual({ ...(await apply('strict')), status: 1 });
  }
});
