// Profiles that bear on one another, pull requests that delete, and the finer points of what Sveltos does.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { watchRequests } from '../support/audit.js';
import { archive, chart, serveCharts } from '../support/chart-repository.js';
import { stream } from '../support/folders.js';
import { configMap } from '../support/objects.js';
import { objectOf } from '../support/steps.js';
import { changesOf, codesOf, definition, fleetOn, policies, ref, useServers } from '../support/sveltos.js';

const servers = useServers('eu');
const plan = (fleet, ...args) => fleet.hub.plan(['fleet', '--namespace', fleet.namespace, ...args]);
const NO_SELECTOR = { clusterSelector: undefined };
const nameOf = (fleet, role) => `${role}-${fleet.namespace}`;
const named = (fleet, role, spec, more) => fleet.profile(spec, { name: nameOf(fleet, role), ...more });
const rolesIn = ({ plan: { targets } }) => targets.map(({ profile }) => /\/([a-z]+)-/.exec(profile)[1]);
const here = (fleet, name, data) => configMap(name, data, { namespace: fleet.namespace });
const afterOf = ({ changes }, name) => changes.find((change) => change.name === name).after;

async function fleetOfOne() {
  const fleet = await fleetOn(servers);
  await fleet.hub.apply(fleet.member('eu'));
  return fleet;
}

describe('dependsOn', () => {
  test('brings prerequisites, and theirs, and each sees what the earlier ones add', async () => {
    const fleet = await fleetOfOne();
    const group = `${fleet.namespace}.example`;
    const space = `new-${fleet.namespace}`;
    const user = chart(
      'user',
      '1.0.0',
      stream([objectOf(`${group}/v1beta1`, 'Gadget', 'one', { metadata: { namespace: space } })]),
    );
    const repository = await serveCharts([user]);
    await fleet.hub.apply([
      policies('kinds', [definition(group, 'Gadget')]),
      policies('space', [objectOf('v1', 'Namespace', space)]),
      named(fleet, 'app', { dependsOn: [nameOf(fleet, 'middle')], helmCharts: [fleet.release(repository, user)] }),
      named(fleet, 'middle', { ...NO_SELECTOR, dependsOn: [nameOf(fleet, 'root')], policyRefs: [ref('space')] }),
      named(fleet, 'root', { ...NO_SELECTOR, policyRefs: [ref('kinds')] }),
    ]);
    const all = await plan(fleet, '--profile', `ClusterProfile/*-${fleet.namespace}`);
    expect([all.status, ...rolesIn(all)]).toEqual([0, 'root', 'middle', 'app']);
    expect(all.plan.targets.flatMap(codesOf)).toEqual([]);

    const alone = await plan(fleet, '--profile', `ClusterProfile/${nameOf(fleet, 'app')}`);
    expect([alone.status, ...rolesIn(alone), ...changesOf(alone.target)]).toEqual([0, 'app', 'create Gadget one']);
  });

  test('keeps a deployed prerequisite, until a pull request takes its last dependent away', async () => {
    const fleet = await fleetOfOne();
    const lower = nameOf(fleet, 'lower');
    await fleet.deploy(fleet.eu, [here(fleet, 'database')], { owner: lower });
    await fleet.hub.apply([
      policies('policies', [here(fleet, 'database')]),
      named(fleet, 'upper', { dependsOn: [lower] }),
      named(fleet, 'lower', { ...NO_SELECTOR, policyRefs: [ref('policies')] }),
    ]);
    const kept = await plan(fleet, '--profile', `ClusterProfile/${lower}`);
    expect(codesOf(kept.target)).toEqual([]);
    expect(changesOf(kept.target)).not.toContain('delete ConfigMap database');

    fleet.hub.write({ 'upper.yaml': [named(fleet, 'upper', {})] });
    const dropped = await plan(fleet, '-f', 'upper.yaml');
    expect(rolesIn(dropped)).toEqual(['upper', 'lower']);
    expect(changesOf(dropped.plan.targets[1])).toEqual(['delete ConfigMap database']);
  });
});

describe('a release', () => {
  const shop = chart('shop', '1.0.0', stream([configMap('shop', { size: '{{ .Values.size }}' })]), {
    values: { size: 'small' },
  });

  async function installed() {
    const fleet = await fleetOfOne();
    await fleet.install(fleet.eu, shop);
    return { fleet, item: fleet.release(await serveCharts([shop]), shop) };
  }

  test('that one profile drops goes to the profile that waits for it', async () => {
    const { fleet, item } = await installed();
    const waiting = fleet.summary('eu', { profile: nameOf(fleet, 'new'), releases: ['shop'] });
    waiting.status.helmReleaseSummaries[0].status = 'Conflict';
    await fleet.hub.apply([
      named(fleet, 'old', { helmCharts: [item], syncMode: 'Continuous' }),
      named(fleet, 'new', { helmCharts: [{ ...item, values: 'size: large' }], syncMode: 'Continuous' }),
      fleet.summary('eu', { profile: nameOf(fleet, 'old'), releases: ['shop'] }),
      waiting,
    ]);
    fleet.hub.write({ 'old.yaml': [named(fleet, 'old', {})] });
    const planned = await plan(fleet, '-f', 'old.yaml');
    expect(planned.plan.targets.map(changesOf)).toEqual([['update ConfigMap shop'], []]);
    const { target } = await plan(fleet, '-f', 'old.yaml', '--profile', `ClusterProfile/${nameOf(fleet, 'old')}`);
    expect([...codesOf(target), ...changesOf(target)]).toEqual(['release-handed-over']);
  });

  test("is left alone when it is adopted with values that only repeat the chart's defaults", async () => {
    const { fleet, item } = await installed();
    await fleet.hub.apply([fleet.profile({ helmCharts: [{ ...item, values: 'size: small' }] })]);
    expect((await plan(fleet)).target.releases).toMatchObject([{ action: 'none' }]);
  });

  test('has its inline values rendered two columns in', async () => {
    const { fleet, item } = await installed();
    const values =
      'labels:\n  team: a\n  {{- dict "env" "prod" | toYaml | nindent 4 }}\n{{- dict "top" 1 | toYaml | nindent 2 }}\n';
    await fleet.hub.apply([fleet.profile({ helmCharts: [{ ...item, values }] })]);
    expect((await plan(fleet)).target.releases[0].after.values).toEqual({ labels: { team: 'a', env: 'prod' }, top: 1 });
  });

  test('of a Profile takes values from the namespace that it names', async () => {
    const { fleet, item } = await installed();
    const name = nameOf(fleet, 'values');
    await fleet.hub.kubectl(['create', 'configmap', name, '--namespace=default', '--from-literal=a=size: large']);
    const valuesFrom = [ref(name, { namespace: 'default' })];
    await fleet.hub.apply([fleet.profile({ helmCharts: [{ ...item, valuesFrom }] }, { kind: 'Profile' })]);
    expect(afterOf((await plan(fleet)).target, 'shop').data).toEqual({ size: 'large' });
  });
});

describe('a patch', () => {
  const removing = (key, target = { kind: 'ConfigMap' }) => [{ target, patch: `- {op: remove, path: /data/${key}}` }];
  const hook = configMap('hook', { a: '1', b: '2' }, { annotations: { 'helm.sh/hook': 'pre-install' } });
  const app = chart('app', '1.0.0', stream([configMap('plain', { a: '1', b: '2' }), hook]));

  async function planChart(patches, options) {
    const fleet = await fleetOfOne();
    await fleet.hub.apply([
      fleet.profile({ patches, helmCharts: [fleet.release(await serveCharts([app]), app, { options })] }),
    ]);
    return plan(fleet);
  }

  test.each([
    [undefined, { b: '2' }],
    ['nohooks', { a: '1', b: '2' }],
  ])("reaches a chart's hooks as the strategy %s says", async (postRenderStrategy, data) => {
    const { target } = await planChart(removing('a'), { postRenderStrategy });
    expect([afterOf(target, 'plain').data, target.hooks[0].after.data]).toEqual([{ b: '2' }, data]);
  });

  test('that removes an absent path fails a chart', async () => {
    expect(codesOf((await planChart(removing('absent'))).target)).toEqual(['kustomize-failed']);
  });

  test("is skipped for a policy that lacks the path, and names its target in Go's syntax", async () => {
    const fleet = await fleetOfOne();
    await fleet.hub.apply([
      policies('policies', [here(fleet, 'has', { a: '1', b: '2' }), here(fleet, 'lacks', { b: '2' })]),
      fleet.profile({ policyRefs: [ref('policies')], patches: removing('a', { name: '[[:alpha:]]+' }) }),
    ]);
    expect((await plan(fleet)).target.changes.map(({ after }) => after.data)).toEqual([{ b: '2' }, { b: '2' }]);
  });
});

test("a source's path and components are templates, and an optional URL may be absent", async () => {
  const fleet = await fleetOfOne();
  const component = { apiVersion: 'kustomize.config.k8s.io/v1alpha1', kind: 'Component', resources: ['a.yaml'] };
  const files = {
    '/all.tgz': archive({
      'eu/a.yaml': [here(fleet, 'from-path')],
      'base/kustomization.yaml': { resources: ['a.yaml'] },
      'base/a.yaml': [here(fleet, 'from-base')],
      'parts/eu/kustomization.yaml': component,
      'parts/eu/a.yaml': [here(fleet, 'from-component')],
    }),
  };
  const { url } = await serveCharts([], { files });
  const artifact = { url: `${url}/all.tgz` };
  const source = { kind: 'GitRepository', name: 'all' };
  await fleet.hub.apply([
    objectOf('source.toolkit.fluxcd.io/v1', 'GitRepository', 'all', { status: { artifact } }),
    fleet.profile({
      policyRefs: [
        { ...source, path: '{{ .Cluster.metadata.name }}' },
        { remoteURL: { url: `${url}/absent.yaml` }, optional: true },
      ],
      kustomizationRefs: [{ ...source, path: 'base', components: ['../parts/{{ .Cluster.metadata.name }}'] }],
    }),
  ]);
  const { status, target } = await plan(fleet);
  expect([status, ...target.changes.map(({ name }) => name).sort()]).toEqual([
    0,
    'from-base',
    'from-component',
    'from-path',
  ]);
});

test('an object from a URL is marked with that URL, and with no kind or namespace', async () => {
  const fleet = await fleetOfOne();
  const { url } = await serveCharts([], { files: { '/a.yaml': stream([here(fleet, 'from-url')]) } });
  await fleet.hub.apply([fleet.profile({ policyRefs: [{ remoteURL: { url: `${url}/a.yaml` } }] })]);
  expect(afterOf((await plan(fleet)).target, 'from-url').metadata.annotations).toMatchObject({
    'projectsveltos.io/reference-kind': '',
    'projectsveltos.io/reference-name': `${url}/a.yaml`,
    'projectsveltos.io/reference-namespace': '',
  });
});

test('an invalid profile costs only its own targets, and one with none still fails the plan', async () => {
  const fleet = await fleetOfOne();
  fleet.hub.write({
    'all.yaml': [
      policies('policies', [here(fleet, 'made')]),
      named(fleet, 'valid', { policyRefs: [ref('policies')] }),
      named(fleet, 'broken', { policyRefs: [{ kind: 'Scroll', name: 'a' }] }),
      named(fleet, 'lost', { clusterSelector: 'env=prod' }),
    ],
  });
  const planned = await plan(fleet, '-f', 'all.yaml');
  expect([planned.status, ...rolesIn(planned)]).toEqual([1, 'broken', 'valid', 'lost']);
  expect(planned.plan.targets.map(codesOf)).toEqual([['invalid-profile'], [], ['invalid-profile']]);
  expect(changesOf(planned.plan.targets[1])).toEqual(['create ConfigMap made']);
});

test('a cluster is swept for marked objects once', async () => {
  const fleet = await fleetOfOne();
  fleet.hub.write({ 'all.yaml': ['a', 'b', 'c'].map((role) => named(fleet, role, {})) });
  const requests = watchRequests(servers.eu);
  expect(rolesIn(await plan(fleet, '-f', 'all.yaml'))).toEqual(['a', 'b', 'c']);
  const sweeps = requests().filter((request) => JSON.stringify(request).includes('/api/v1/configmaps?'));
  expect(sweeps).toHaveLength(1);
});

describe('--base', () => {
  async function committed(fleet, files) {
    const git = (...args) =>
      fleet.hub.mustRun(['git', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args]);
    fleet.hub.write(files);
    await git('init', '--quiet');
    await git('add', '.');
    await git('commit', '--quiet', '--message', 'base');
    return { git, remove: (file) => fs.rmSync(path.join(fleet.hub.dir, file), { recursive: true }) };
  }

  test.each([
    ['a profile', 'fleet/profile.yaml', ['stops-matching']],
    ['the whole folder', 'fleet', ['stops-matching']],
    ['an optional reference', 'fleet/policies.yaml', []],
  ])('shows what goes with %s', async (_, file, codes) => {
    const fleet = await fleetOfOne();
    const objects = [
      policies('policies', [here(fleet, 'database')]),
      fleet.profile({ policyRefs: [ref('policies', { optional: true })] }),
    ];
    await Promise.all([fleet.hub.apply(objects), fleet.deploy(fleet.eu, [here(fleet, 'database')])]);
    const { git, remove } = await committed(fleet, {
      'fleet/policies.yaml': [objects[0]],
      'fleet/profile.yaml': [objects[1]],
    });
    remove(file);
    const before = (await git('status', '--porcelain')).stdout;
    const { status, target } = await plan(fleet, '-f', 'fleet', '--base', 'HEAD');
    expect([status, ...codesOf(target), ...changesOf(target)]).toEqual([0, ...codes, 'delete ConfigMap database']);
    expect((await git('status', '--porcelain')).stdout).toBe(before);
  });

  test('with no management cluster, shows a chart that leaves a profile as uninstalled', async () => {
    const fleet = await fleetOn(servers);
    const shop = chart('shop', '1.0.0', stream([configMap('shop')]));
    await fleet.install(fleet.eu, shop);
    await committed(fleet, {
      'fleet/a.yaml': [fleet.profile({ helmCharts: [fleet.release({ url: 'oci://charts.invalid' }, shop)] })],
    });
    const clusters = [{ name: 'eu', context: servers.eu.name, labels: { fleet: fleet.namespace } }];
    fleet.hub.write({ 'fleet/a.yaml': [fleet.profile({})], 'clusters.yaml': { clusters } });
    const command = ['fleet', '-f', 'fleet', '--base', 'HEAD', '--clusters', 'clusters.yaml'];
    const { target } = await fleet.hub.plan(command, { env: { KUBECONFIG: fleet.eu.plannerEnv.KUBECONFIG } });
    expect(changesOf(target)).toEqual(['delete ConfigMap shop']);
  });

  test('names a revision that the checkout lacks', async () => {
    const fleet = await fleetOfOne();
    await committed(fleet, { 'fleet/a.yaml': [fleet.profile({})] });
    const refused = await fleet.hub.kplan(['fleet', '-f', 'fleet', '--base', 'origin/main']);
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('there is no revision origin/main') });
  });
});
