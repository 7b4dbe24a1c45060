// The four modes, read-only credentials, gates, exit codes and several contexts.
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { useCluster, workspace } from '../support/cluster.js';
import { chartFiles } from '../support/folders.js';
import { configMap } from '../support/objects.js';
import { ROOT } from '../support/programs.js';
import { KINDS, randomFrom, randomPair } from '../support/random-deploys.js';

const cluster = useCluster();
const UPGRADE = ['helm', 'upgrade', 'app', './new'];

describe('on the drifted example, under Helm 3', () => {
  let work;
  beforeAll(async () => {
    work = await workspace(cluster, { helm: 3, dir: path.join(ROOT, 'test/cases/base-app-drifted') });
    await work.helm(['install', 'app', './old']);
    await work.mustRun(['bash', 'drift.sh'], { env: { NS: work.namespace } });
    await work.kubectl(['label', 'deployment', 'base-app-go', 'team=blue']);
    await work.kubectl(['create', 'clusterrole', 'reader', '--verb=get,list', '--resource=*.*']);
    await work.kubectl(['create', 'clusterrolebinding', 'reader', '--clusterrole=reader', '--user=reader']);
  });
  const seen = ({ changes }) =>
    changes
      .flatMap(({ kind, action, fields }) =>
        action === 'update'
          ? fields.map(({ path, cause }) => `${path.split('].').at(-1)} ${cause}`)
          : `${action} ${kind}`,
      )
      .sort();
  const EDITS = ['livenessProbe.httpGet edit', 'livenessProbe.tcpSocket edit', 'value edit'];
  const REPAIRS = [
    ...EDITS,
    'create Service',
    'lifecycle.preStop.exec.command[2] drift-reverted',
    'readinessProbe drift-reverted',
  ];

  test.each([
    [['--mode', 'source'], {}, EDITS, 'local'],
    [['--three-way-merge'], {}, REPAIRS, 'local'],
    [[], { KPLAN_MODE: 'three-way' }, REPAIRS, 'local'],
    [['--mode=server'], { KPLAN_MODE: 'source' }, REPAIRS, 'server'],
    [['--mode', 'full'], {}, [...REPAIRS, 'metadata.labels.team drift-reverted'], 'server'],
  ])('%j %j', async (flags, env, expected, evidence) => {
    const planned = await work.plan([...flags, ...UPGRADE], { env });
    expect(seen(planned)).toEqual(expected.toSorted());
    expect(new Set(planned.changes.map((change) => change.evidence))).toEqual(new Set([evidence]));
  });

  test('read-only credentials give an estimate and a warning', async () => {
    const planned = await work.plan([...UPGRADE, '--kube-as-user', 'reader']);
    expect([planned.status, seen(planned)]).toEqual([0, REPAIRS.toSorted()]);
    expect(planned.target.problems).toMatchObject([{ severity: 'warning', code: 'dry-run-forbidden' }]);
    expect(planned.changes.map(({ evidence }) => evidence)).toEqual(['local', 'local']);
  });

  test('credentials that cannot read give no plan', async () => {
    const { status, stdout, stderr } = await work.kplan([...UPGRADE, '--kube-as-user', 'nobody']);
    expect({ status, stdout, stderr }).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(/forbidden|cannot list/),
    });
  });

  test.each([
    [['--detailed-exitcode'], 2],
    [['--fail-on', 'delete,loses-data,unverified'], 0],
    [['--fail-on', 'drift', '--detailed-exitcode'], 4],
    [['--fail-on=restarts-pods'], 4],
    [['--fail-on=unverified', '--mode=three-way'], 4],
    [['--fail-on=delet'], 1],
  ])('%j, after the tool, exits %i', async (flags, status) => {
    expect((await work.kplan([...UPGRADE, ...flags])).status).toBe(status);
  });
});

test.each([[[]], [['--server-side']]])(
  'an estimate invents no change in what was just applied with %j',
  async (flags) => {
    for (let seed = 0; seed < 6; seed++) {
      const objects = randomPair(randomFrom(seed)).old.filter(
        ({ kind }) => !KINDS.find((type) => type.kind === kind).isCustom,
      );
      const work = await workspace(cluster, { files: { 'all.yaml': objects } });
      const command = ['kubectl', 'apply', '-f', 'all.yaml', ...flags];
      await work.mustRun(command);
      const fieldsIn = async (mode) =>
        (await work.plan(['--mode', mode, ...command])).changes.flatMap(({ fields }) =>
          fields.map((field) => field.path),
        );
      expect(await fieldsIn('three-way'), `seed ${seed}`).toEqual(await fieldsIn('server'));
    }
  },
);

test('an estimate finds a missing namespace and an immutable field', async () => {
  const next = [
    { ...configMap('frozen', { k: '2' }), immutable: true },
    configMap('lost', {}, { namespace: 'absent' }),
  ];
  const work = await workspace(cluster, { files: { 'new.yaml': next } });
  await work.apply([{ ...configMap('frozen', { k: '1' }), immutable: true }]);
  const { target } = await work.plan(['--mode=three-way', 'kubectl', 'apply', '-f', 'new.yaml']);
  expect(target.problems).toMatchObject([
    { severity: 'error', code: 'immutable-field', path: 'data' },
    { severity: 'error', code: 'missing-namespace' },
  ]);
});

test('--contexts plans each context where it points, and one that is down costs only itself', async () => {
  const template =
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {at: "{{ .Release.Namespace }} {{ .Release.Revision }}"}\n';
  const files = { ...chartFiles('new', template), 'a.yaml': [configMap('a')] };
  const [one, two] = [await workspace(cluster, { files }), await workspace(cluster)];
  await one.helm(['install', 'app', './new']);
  const config = JSON.parse(fs.readFileSync(one.plannerEnv.KUBECONFIG, 'utf8'));
  const context = (name, more) => ({ name, context: { ...config.contexts[0].context, ...more } });
  config.clusters.push({ name: 'down', cluster: { server: 'https://127.0.0.1:1' } });
  config.contexts.push(
    context('prod-1'),
    context('prod-2', { namespace: two.namespace }),
    context('edge-down', { cluster: 'down' }),
  );
  one.write({ config });
  const env = { KUBECONFIG: path.join(one.dir, 'config') };

  const { status, plan } = await one.plan(['--contexts', 'prod-*,edge-*', ...UPGRADE, '--install'], { env });
  expect(status).toBe(1);
  expect(plan.targets).toMatchObject([
    { cluster: 'edge-down', complete: false, problems: [{ code: 'cluster-unreachable' }] },
    {
      cluster: 'prod-1',
      complete: true,
      changes: [{ action: 'update', after: { data: { at: `${one.namespace} 2` } } }],
    },
    {
      cluster: 'prod-2',
      complete: true,
      changes: [{ action: 'create', after: { data: { at: `${two.namespace} 1` } } }],
    },
  ]);
  const unmatched = await one.kplan(['--contexts', 'staging-*', 'kubectl', 'apply', '-f', 'a.yaml'], { env });
  expect([unmatched.status, unmatched.stderr]).toEqual([1, expect.stringContaining('no context matches "staging-*"')]);
});
