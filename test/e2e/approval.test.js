// The road from an approved plan to the cluster: --expect, verify and drift.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { drift, exitCodeOf, plan, render, verify } from '../../src/index.js';
import { FORMATS } from '../../src/report/options.js';
import { isWrite, watchRequests } from '../support/audit.js';
import { useCluster, workspace } from '../support/cluster.js';
import { CANARY } from '../support/fidelity.js';
import { chartFiles } from '../support/folders.js';
import { configMap, deployment, secret, service } from '../support/objects.js';
import { asReader } from '../support/readers.js';

const cluster = useCluster();
const UPGRADE = ['helm', 'upgrade', '--install', 'shop', './chart'];

function shop({ version = '1.0.0', image = 'app:1', password = 'CANARY-first', hook = 'one', more = [] } = {}) {
  const container = { image, env: [{ name: 'MODE', value: 'live' }], args: ['--serve', `--token=${password}`] };
  const objects = [
    deployment('web', { replicas: 2, container }),
    configMap('settings', { color: 'red', size: 'large' }),
    secret('login', { password }),
    configMap('migrate', { step: hook }, { annotations: { 'helm.sh/hook': 'pre-upgrade' } }),
    ...more,
  ];
  return chartFiles('chart', objects, { version });
}

const NEXT = { version: '1.1.0', image: 'app:2', password: 'CANARY-second' };
const ADDED = [service('web'), configMap('random', { id: '{{ randAlphaNum 8 }}' })];

/** In this process, which is quicker; the recipes' test runs the command line. */
function roadIn(work, env = work.plannerEnv) {
  const options = { cwd: work.dir, env };
  const checked = async (result) => {
    const answer = await result;
    for (const format of FORMATS) expect(render(answer, { format })).not.toMatch(CANARY);
    const told = answer.comparison.departures.map(({ object, release, moved, fields }) =>
      [object?.name ?? release ?? 'plan', moved, ...new Set(fields.map((field) => field.path))]
        .filter(Boolean)
        .join(' '),
    );
    return { answer, told, status: exitCodeOf(answer), text: render(answer) };
  };
  return {
    plan: (more) => plan(UPGRADE, { ...options, ...more }),
    expect: (approved, more) => checked(plan(UPGRADE, { ...options, expect: approved, ...more })),
    verify: (saved, more) => checked(verify(saved, { ...options, ...more })),
    drift: (more) => checked(drift({ ...options, ...more })),
  };
}

async function installed(helm) {
  const work = await workspace(cluster, { helm, files: shop() });
  await work.helm(UPGRADE.slice(1));
  work.write(shop({ ...NEXT, more: ADDED }));
  return work;
}

const patching = (work, what, patch, ...flags) =>
  work.kubectl(['patch', ...what.split(' '), '-p', JSON.stringify(patch), ...flags]);
const IMAGE = 'spec.template.spec.containers[name=main].image';

describe.each([3, 4])('under Helm %i', (helm) => {
  test('an estimate made by a reader holds for the exact plan, and for the cluster after the deploy', async () => {
    const work = await installed(helm);
    const reader = roadIn(work, { ...work.plannerEnv, ...(await asReader(work, 'namespace')).env });
    const road = roadIn(work);
    const estimate = await reader.plan();
    const exact = await road.plan();
    expect(estimate.targets[0].identity.uid).toBeUndefined();
    await patching(
      work,
      'deployment web',
      { metadata: { annotations: { seen: 'yes' } } },
      '--field-manager=kube-controller-manager',
    );

    const requests = watchRequests(cluster);
    for (const approved of [estimate, exact]) {
      expect(await road.expect(approved)).toMatchObject({ status: 0, told: [] });
    }
    const early = await reader.verify(exact);
    expect(early.text).toMatch(
      /shop: it is still at revision 1[^]+login: it has not been updated[^]+web: it has not been created/,
    );
    expect(requests().filter(isWrite)).toEqual([]);

    await work.helm(UPGRADE.slice(1));
    for (const approved of [estimate, exact]) {
      const { status, text } = await reader.verify(approved);
      expect([status, text]).toEqual([
        0,
        expect.stringMatching(/^The cluster is as the plan said \(5 objects compared; \d+ fields could not/),
      ]);
    }

    await patching(work, 'deployment web', { spec: { replicas: 7 } }, '--field-manager=kube-controller-manager');
    await patching(work, 'configmap settings', { data: { color: 'blue' } });
    await work.kubectl(['set', 'env', 'deployment/web', 'EXTRA=1', 'MODE-']);
    await work.kubectl(['delete', 'service', 'web']);
    const env = 'spec.template.spec.containers[name=main].env';
    for (const approved of [estimate, exact]) {
      const { status, told } = await reader.verify(approved);
      expect([status, told.toSorted()]).toEqual([
        4,
        ['settings data.color', 'web', `web ${env}[name=MODE] ${env}[name=EXTRA]`],
      ]);
    }
  });
});

test('--expect says what differs, and whether the source or the cluster moved', async () => {
  const work = await installed(3);
  const road = roadIn(work);
  const approved = await road.plan();
  const after = async (chart, options) => {
    work.write(shop({ ...NEXT, more: ADDED, ...chart }));
    return road.expect(approved, options);
  };
  const moved = await after({ version: '1.2.0', image: 'app:3', hook: 'two' });
  expect([moved.status, moved.told]).toEqual([
    4,
    [`${work.namespace}/shop source version`, `web source ${IMAGE}`, 'migrate source data.step'],
  ]);
  expect(moved.text).toMatch(/- .*image: app:2\n +\+ .*image: app:3/);
  expect((await after({ image: '{{ randAlpha 5 | lower }}' })).told).toEqual([`web source ${IMAGE}`]);
  expect((await after({ password: 'CANARY-first' })).told.map((line) => line.split(' ')[0])).toEqual(['login', 'web']);
  expect((await after({}, { ignore: ['**.image'] })).told).toEqual(['plan options rule', `web ${IMAGE}`]);

  await patching(work, 'configmap settings', { metadata: { labels: { by: 'hand' } }, data: { color: 'blue' } });
  await work.kubectl(['set', 'image', 'deployment/web', 'main=app:hotfix']);
  const edited = await after({});
  expect(edited.told).toEqual(['settings cluster data.color metadata.labels.by', `web cluster ${IMAGE}`]);
  expect(edited.text).toMatch(
    /app:hotfix +# before the deploy, set by kubectl-set[^]+2 differences, and the cluster moved/,
  );
});

test('a failed deploy, a failing plan and another cluster, on the command line', async () => {
  const work = await installed(4);
  await work.kplan(['--out', 'plan.json', ...UPGRADE]);
  work.write(shop({ ...NEXT, more: [...ADDED, configMap('bad', { 'not a key': 'x' })] }));
  expect((await work.kplan(['--out', 'failing.json', ...UPGRADE])).status).toBe(3);
  expect(await work.kplan(['--expect', 'failing.json', ...UPGRADE])).toMatchObject({
    status: 3,
    stdout: expect.stringMatching(/Error \[invalid-object\][^]+was approved.* The command will fail/),
  });
  await work.run(UPGRADE);
  expect((await work.kplan(['verify', 'failing.json'])).status).toBe(0);
  expect(await work.kplan(['verify', 'plan.json'])).toMatchObject({
    status: 4,
    stdout: expect.stringContaining('its last revision, 2, is failed'),
  });

  const saved = fs.readFileSync(path.join(work.dir, 'plan.json'), 'utf8');
  work.write({ 'other.json': saved.replace(JSON.parse(saved).targets[0].identity.uid, 'another-uid') });
  for (const words of [
    ['verify', 'other.json'],
    ['--expect', 'other.json', ...UPGRADE],
  ]) {
    expect(await work.kplan(words)).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('the plan is for another cluster'),
    });
  }
});

test('plans are joined, and one with none of the newer fields still serves', async () => {
  const work = await workspace(cluster, {
    files: { 'a.yaml': [configMap('a', { k: '1' })], 'b.yaml': [deployment('b')] },
  });
  const applying = (name) => ['kubectl', 'apply', '-f', `${name}.yaml`];
  await work.kplan(['--out', 'a.json', ...applying('a')]);
  await work.kplan(['--out', 'b.json', '--mode', 'three-way', ...applying('b')]);
  const newer = ['plannedAt', 'identity', 'uid', 'resourceVersion', 'writers'];
  const older = JSON.parse(fs.readFileSync(path.join(work.dir, 'a.json'), 'utf8'), (key, value) =>
    newer.includes(key) ? undefined : value,
  );
  work.write({ 'a.json': older });

  const joined = await work.kplan(['show', 'a.json', 'b.json', '--out', 'all.json', '--fail-on', 'unverified']);
  expect([joined.status, joined.stdout]).toEqual([
    4,
    expect.stringMatching(/three-way mode[^]+Plan: 2 to create \(in part an estimate/),
  ]);
  expect((await work.kplan(['--expect', 'all.json', ...applying('a')])).stdout).toMatch(
    /does not say which cluster[^]+This is the plan/,
  );
  await work.mustRun(applying('a'));
  expect(await work.kplan(['verify', 'all.json'])).toMatchObject({
    status: 4,
    stdout: expect.stringMatching(/^Deployment \S+: it has not been created/),
  });
  await work.mustRun(applying('b'));
  expect((await work.kplan(['verify', 'a.json', 'b.json', '--contexts', '*'])).status).toBe(0);
});

test('drift names what was changed, added, removed and deleted by hand, and by whom', async () => {
  const work = await installed(4);
  await work.helm(UPGRADE.slice(1));
  const access = await asReader(work, 'namespace');
  const reader = roadIn(work, { ...work.plannerEnv, ...access.env });
  await work.kubectl(['rollout', 'restart', 'deployment/web']);
  await patching(work, 'deployment web', { spec: { replicas: 7 } }, '--field-manager=kube-controller-manager');
  expect((await reader.drift()).text).toBe('No drift (5 objects of 1 release compared).\n');

  await patching(work, 'configmap settings', { data: { color: 'blue', size: null } }, '--field-manager=alex');
  await patching(work, 'secret login', { stringData: { password: 'CANARY-by-hand' } });
  await work.kubectl(['set', 'env', 'deployment/web', 'EXTRA=1', 'MODE-']);
  await work.kubectl(['delete', 'service', 'web']);
  const { told, text, status } = await reader.drift();
  const env = 'spec.template.spec.containers[name=main].env';
  expect([status, told]).toEqual([
    0,
    ['login data.password', 'settings data.color data.size', `web ${env}[name=MODE] ${env}[name=EXTRA]`, 'web'],
  ]);
  expect(text).toMatch(
    /changed by alex[^]+Service \S+ of the release \S+shop: deleted[^]+Drift: 4 objects of 1 release/,
  );
  expect((await reader.drift({ ignore: ['data'], onlyKind: ['ConfigMap', 'Secret'] })).told).not.toContain(
    'settings data.color data.size',
  );

  expect((await work.kplan(['drift', '--fail-on', 'drift'], access)).status).toBe(4);
  const everywhere = await work.plan(['drift', '-A', '--contexts', '*', 'shop']);
  expect(everywhere.target.drift).toContainEqual(
    expect.objectContaining({ namespace: work.namespace, name: 'settings' }),
  );
  expect((await work.kplan(['drift', '-n', 'default'])).stdout).toContain('there is no Helm release in default');
});
