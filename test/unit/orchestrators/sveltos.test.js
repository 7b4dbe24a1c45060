import { gzipSync } from 'node:zlib';
import { Header } from 'tar';
import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../../src/objects/limits.js';
import { batchingRenderer } from '../../../src/sources/go-template/batch.js';
import { readArchive } from '../../../src/sources/archive.js';
import { conflictOver } from '../../../src/orchestrators/sveltos/model/conflicts.js';
import { sharedDownloads } from '../../../src/sources/download-cache.js';
import { buildFiles } from '../../../src/sources/kustomize-archive.js';
import { NO_MANAGEMENT, withStandIns } from '../../../src/fleet/management.js';
import { applyPatches, readPatches } from '../../../src/orchestrators/sveltos/content/patches.js';
import { readProfile } from '../../../src/orchestrators/sveltos/model/profile.js';
import { decideRelease } from '../../../src/orchestrators/sveltos/deploy/release-decision.js';
import { emptyLedger } from '../../../src/secrets/ledger.js';
import { withTemplates } from '../../../src/orchestrators/sveltos/content/templating.js';
import { instantiateChart, mergedValues } from '../../../src/orchestrators/sveltos/content/values.js';
import { testHost } from '../../support/host.js';
import { configMap, deployment } from '../../support/objects.js';
import { toolchain } from '../../support/programs.js';

const host = testHost({ env: { PATH: toolchain().paths[4] } });
const CHART = {
  repositoryURL: 'oci://charts.example',
  chartName: 'app',
  chartVersion: '1.0.0',
  releaseName: 'app',
  releaseNamespace: 'apps',
};
const profileOf = (spec) =>
  readProfile(
    { apiVersion: 'config.projectsveltos.io/v1beta1', kind: 'ClusterProfile', metadata: { name: 'p' }, spec },
    'p.yaml',
  );
const data = (name, entries, templated) =>
  configMap(name, entries, {
    namespace: 'prod',
    ...(templated && { annotations: { 'projectsveltos.io/template': 'false' } }),
  });
const refs = (...names) => names.map((name) => ({ kind: 'ConfigMap', name }));

function scopeOf(spec, objects) {
  const cluster = {
    apiVersion: 'lib.projectsveltos.io/v1beta1',
    kind: 'SveltosCluster',
    metadata: { namespace: 'prod', name: 'eu' },
  };
  const management = withStandIns(NO_MANAGEMENT, objects);
  return withTemplates({
    profile: profileOf(spec),
    cluster,
    management,
    render: batchingRenderer(host),
    secrets: emptyLedger(),
    host,
  });
}

describe('a profile', () => {
  test("gets its definition's defaults, also in place of nulls", () => {
    const { spec } = profileOf({ helmCharts: [{ ...CHART, options: null }], policyRefs: refs('a'), tier: null });
    expect(spec).toMatchObject({
      syncMode: 'Continuous',
      tier: 100,
      stopMatchingBehavior: 'WithdrawPolicies',
      helmCharts: [{ helmChartAction: 'Install', options: { installOptions: { createNamespace: true } } }],
      policyRefs: [{ deploymentType: 'Remote', tier: 100, optional: false }],
    });
  });

  test('warns of a misspelt field, which would otherwise give an empty plan', () => {
    expect(profileOf({ helmChart: [CHART], validateHealths: [{ name: 'x' }] }).warnings).toMatchObject([
      {
        message: 'p.yaml: ClusterProfile/p: unknown field spec.helmChart, which is ignored',
        hint: 'Did you mean helmCharts?',
      },
    ]);
  });

  test.each([
    [{ syncMode: 'dryrun' }, 'spec.syncMode: expected one of'],
    [{ clusterSelector: 'env=prod' }, 'spec.clusterSelector: expected object'],
    [{ helmCharts: [{ ...CHART, releaseName: undefined }] }, 'spec.helmCharts[0].releaseName: is required'],
    [{ helmCharts: [{ ...CHART, values: { a: 1 } }] }, 'spec.helmCharts[0].values: expected string'],
    [{ policyRefs: [{ name: 'a' }] }, 'spec.policyRefs[0]: needs either kind and name, or remoteURL'],
  ])('%j is refused', (spec, message) => {
    expect(() => profileOf(spec)).toThrow(`p.yaml: ClusterProfile/p: ${message}`);
  });
});

test('values merge as values, plain sources, then templated ones; and `values` is rendered twice', async () => {
  const values =
    'a: inline\nb: inline\nc: inline\nlist: [1, 2]\nmap: { x: 1, z: 1 }\ntwice: {{ `{{ .Cluster.kind }}` }}';
  const scope = await scopeOf(
    {
      helmCharts: [
        {
          ...CHART,
          releaseName: 'app-{{ .Cluster.metadata.name }}',
          values,
          valuesFrom: refs('templated', 'first', 'second'),
        },
      ],
    },
    [
      data('templated', { v: 'c: {{ .Cluster.metadata.name }}' }, true),
      data('first', { z: 'key: z\nb: first\nc: first', a: 'key: a\nlist: [3]\nmap: { z: null }' }),
      data('second', { v: 'b: "{{ second }}"' }),
    ],
  );
  const chart = await instantiateChart(scope.profile.spec.helmCharts[0], scope);
  expect(chart.releaseName).toBe('app-eu');
  expect(await mergedValues(chart, scope)).toEqual({
    a: 'inline',
    b: '{{ second }}',
    c: 'eu',
    key: 'z',
    list: [3],
    map: { x: 1, z: null },
    twice: 'SveltosCluster',
  });
});

test('templates see only the watched fields of a resource, and no status that is ignored', async () => {
  const resource = { kind: 'ConfigMap', name: 'facts' };
  const templateResourceRefs = [
    { identifier: 'Watched', resource, watchFields: ['data.a'] },
    { identifier: 'Quiet', resource, ignoreStatusChanges: true },
    { identifier: 'Absent', resource: { ...resource, name: 'absent' }, optional: true },
  ];
  const { instantiate } = await scopeOf({ templateResourceRefs }, [
    { ...data('facts', { a: '1', b: '2' }), status: {} },
  ]);
  expect(
    await instantiate(
      '{{ .MgmtResources.Watched }} {{ hasKey .MgmtResources.Quiet "status" }} {{ len .MgmtResources }}',
      't',
    ),
  ).toBe('map[data:map[a:1]] false 2');
});

test('patches run inline, templated, then plain; a remove of what is absent is skipped', async () => {
  const append = (word) => ({
    target: { kind: 'Deployment' },
    patch: `- { op: add, path: /spec/template/spec/containers/0/args/-, value: "${word}" }`,
  });
  const patches = [
    append('inline'),
    {
      patch: JSON.stringify({
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: 'web' },
        spec: { paused: true, replicas: 2 },
      }),
    },
    { patch: JSON.stringify({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'elsewhere' } }) },
    { target: {}, patch: '- { op: remove, path: /spec/paused }' },
  ];
  const scope = await scopeOf({ patches, patchesFrom: refs('plain', 'templated') }, [
    data('plain', { p: JSON.stringify(append('plain')) }),
    data('templated', { p: JSON.stringify(append('{{ .Cluster.metadata.name }}')) }, true),
  ]);
  const objects = [
    deployment('web', { container: { args: [] } }),
    configMap('on', { big: '9007199254740993', word: 'yes' }),
  ];
  const patched = await applyPatches(
    objects.map((object) => ({ object, source: object.kind })),
    await readPatches(scope),
    host,
  );
  expect(patched).toEqual([
    {
      source: 'Deployment',
      object: deployment('web', { container: { args: ['inline', 'eu', 'plain'] }, replicas: 2 }),
    },
    { source: 'ConfigMap', object: objects[1] },
  ]);
});

test.each([
  ['no release', { record: undefined }, 'deploy'],
  ['a failed release', { status: 'failed' }, 'deploy'],
  ['nothing new', {}, 'leave'],
  ['the same version with a v', { chartVersion: 'v1.0.0' }, 'leave'],
  ['another version', { chartVersion: '1.0.1' }, 'deploy'],
  ['a range of versions', { chartVersion: '1.x' }, 'if-different'],
  ['a changed value', { values: { a: 2, b: 1 } }, 'deploy'],
  ['a removed value', { values: { a: 1 } }, 'deploy'],
  ['a removed value, with no stored hash', { values: { a: 1 }, managed: undefined }, 'leave'],
  ['no values, which keeps the old ones', { values: {} }, 'leave'],
  ['no values, with resetValues', { values: {}, upgradeOptions: { resetValues: true } }, 'deploy'],
  ['patches', { patched: true }, 'if-different'],
  ['patches that were removed', { managed: { hasPatchesHash: true } }, 'if-different'],
])('Sveltos, given %s', (_, { status = 'deployed', chartVersion = '1.0.0', upgradeOptions, ...facts }, decision) => {
  const [chart] = profileOf({ helmCharts: [{ ...CHART, chartVersion, options: { upgradeOptions } }] }).spec.helmCharts;
  const values = { a: 1, b: 1 };
  const record = { status, values, chart: { version: '1.0.0' } };
  expect(decideRelease({ chart, values, record, managed: { hasValuesHash: true }, patched: false, ...facts })).toBe(
    decision,
  );
});

test.each([
  [['q', 100, 'a', 100], true],
  [['q', 101, 'a', 100], false],
  [['p', 100, 'a', 100], false],
  [['p', 100, 'b', 100], true],
  [['p', 100, 'b', 101], false],
])('an object held by %j conflicts with profile p and reference a, at tier 100: %s', (held, conflicts) => {
  const holder = ([profile, tier, label, referenceTier]) => ({
    profile,
    tier,
    reference: { label, tier: referenceTier },
  });
  expect(conflictOver('it', holder(held), holder(['p', 100, 'a', 100])) !== undefined).toBe(conflicts);
});

describe('an archive', () => {
  const tarOf = (...entries) =>
    Buffer.concat([
      ...entries.flatMap(({ text = '', ...fields }) => {
        const header = new Header({ type: 'File', mode: 0o644, size: text.length, ...fields });
        header.encode();
        return [header.block, Buffer.from(text.padEnd(Math.ceil(text.length / 512) * 512, '\0'))];
      }),
      Buffer.alloc(1024),
    ]);

  test('gives its regular files, and no links', async () => {
    const tar = tarOf(
      { path: './a/../b.yaml', text: 'b' },
      { path: 'link', type: 'SymbolicLink', linkpath: '..' },
      { path: 'link/c', text: 'c' },
      { path: 'hard', type: 'Link', linkpath: 'b.yaml' },
    );
    expect([...(await readArchive(gzipSync(tar), 'x'))].map(([name, bytes]) => `${name}=${bytes}`)).toEqual([
      'b.yaml=b',
      'link/c=c',
    ]);
  });

  test.each([
    ['a parent path', () => tarOf({ path: 'a/../../b' }), 'leads out'],
    ['an absolute path', () => tarOf({ path: '/b' }), 'leads out'],
    ['a Windows path', () => tarOf({ path: '..\\b' }), 'leads out'],
    ['a second layer of gzip', () => gzipSync(tarOf({ path: 'a' })), 'compressed twice'],
    ['no tar', () => 'words '.repeat(200), 'not a tar archive'],
    ['a cut', () => tarOf({ path: 'a', text: 'x'.repeat(2000) }).subarray(0, 1024), 'not a tar archive'],
    ['too much', () => Buffer.alloc(LIMITS.decompressedBytes + 1), 'exceeds the limit'],
  ])('with %s is refused', async (_, content, message) => {
    await expect(readArchive(gzipSync(content(), { level: 1 }), 'x')).rejects.toThrow(message);
  });
});

describe('a kustomization', () => {
  const build = (kustomization, components) => {
    const files = {
      'app/kustomization.yaml': JSON.stringify(kustomization),
      'shared/a.txt': 'A',
      'extra/kustomization.yaml': JSON.stringify({
        apiVersion: 'kustomize.config.k8s.io/v1alpha1',
        kind: 'Component',
        namePrefix: 'x-',
      }),
    };
    return buildFiles(
      {
        files: new Map(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)])),
        folder: 'app',
        components,
        source: 's',
      },
      host,
    );
  };

  test('may use any file of its archive, and components', async () => {
    const generator = {
      name: 'c',
      files: ['../shared/a.txt', 'b=../shared/a.txt'],
      literals: ['c=../shared/a.txt'],
      options: { disableNameSuffixHash: true },
    };
    const [{ object }] = await build({ configMapGenerator: [generator] }, ['../extra']);
    expect(object).toEqual(configMap('x-c', { 'a.txt': 'A', b: 'A', c: '../shared/a.txt' }));
  });

  test.each([
    { resources: ['../..'] },
    { Resources: ['/absent'] },
    { resources: ['file:///absent'] },
    { secretGenerator: [{ name: 's', envs: ['../../absent'] }] },
  ])('%j may not leave it', async (kustomization) => {
    await expect(build(kustomization)).rejects.toThrow('leads out of the source');
  });
});

test("a download is shared only under one login, and outlives one caller's time limit", async () => {
  const downloads = sharedDownloads(host);
  const finish = [];
  const ask = (identity, signal = host.signal) =>
    downloads({ what: 'x', identity, fetch: () => new Promise((resolve) => finish.push(resolve)) }, signal);
  const impatient = new AbortController();
  const asked = [ask('a', impatient.signal), ask('a'), ask('b')];
  impatient.abort('gave up');
  finish.forEach((resolve, index) => resolve(index));
  expect((await Promise.allSettled(asked)).map(({ value, reason }) => reason ?? value)).toEqual(['gave up', 0, 1]);
});
