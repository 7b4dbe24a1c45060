// What a profile's templates, values and patches come to. Helm and kubectl do the work, so no cluster is needed.
import { expect, test } from 'vitest';
import { NO_MANAGEMENT, withStandIns } from '../../../src/fleet/management.js';
import { patchPolicies, readPatches } from '../../../src/orchestrators/sveltos/content/patches.js';
import { withTemplates } from '../../../src/orchestrators/sveltos/content/templating.js';
import { instantiateChart, mergedValues } from '../../../src/orchestrators/sveltos/content/values.js';
import { emptyLedger } from '../../../src/secrets/ledger.js';
import { batchingRenderer } from '../../../src/sources/go-template/batch.js';
import { testHost } from '../../support/host.js';
import { configMap, deployment } from '../../support/objects.js';
import { CHART, profileOf, refs } from '../../support/profiles.js';
import { toolchain } from '../../support/programs.js';

const host = testHost({ env: { PATH: toolchain().paths[4] } });
const data = (name, entries, templated) =>
  configMap(name, entries, {
    namespace: 'prod',
    ...(templated && { annotations: { 'projectsveltos.io/template': 'false' } }),
  });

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
      target: { kind: 'Deployment' },
      patch: JSON.stringify({
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: 'web' },
        spec: { replicas: 2 },
      }),
    },
    { target: {}, patch: '- { op: remove, path: /spec/paused }' },
  ];
  const scope = await scopeOf({ patches, patchesFrom: refs('plain', 'templated') }, [
    data('plain', { p: JSON.stringify(append('plain')) }),
    data('templated', { p: JSON.stringify(append('{{ .Cluster.metadata.name }}')) }, true),
  ]);
  const objects = [
    deployment('web', { container: { args: [] }, paused: true }),
    configMap('on', { big: '9007199254740993', word: 'yes' }),
  ];
  const patched = await patchPolicies(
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

test('a patch with no target fails on a policy that it does not name', () => {
  const patch = JSON.stringify(configMap('one', { a: '1' }));
  const manifests = ['one', 'other'].map((name) => ({ object: configMap(name), source: 'test' }));
  expect(() => patchPolicies(manifests, [{ patch }], host)).toThrow('Sveltos fails on ConfigMap other');
});
