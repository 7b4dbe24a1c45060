// The forecast beside a real controller manager and scheduler: plan, deploy, and see what stops working.
import pLimit from 'p-limit';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import CASES from '../rollouts/cases.js';
import { configMap, deployment, hook, image, job, reads, secret, withMetadata } from '../rollouts/objects.js';
import { isWrite, watchRequests } from '../support/audit.js';
import { workspace } from '../support/cluster.js';
import { stream } from '../support/folders.js';
import { programOrSkip } from '../support/optional-programs.js';
import { outOfOrder, startAllAnew } from '../support/out-of-order.js';
import { startWorkloadCluster } from '../support/workload-cluster.js';
import { isKubernetesBefore, OLD_KUBERNETES } from '../support/versions.js';

let cluster;
beforeAll(async () => void (cluster = await startWorkloadCluster()));
afterAll(() => cluster?.stop());

/** Writes the objects as a chart, and gives the command that deploys them. */
function deploying(work, version, objects, { tool = 'helm', args = [] } = {}) {
  work.write({
    [`${version}/Chart.yaml`]: 'apiVersion: v2\nname: demo\nversion: 1.0.0\n',
    [`${version}/templates/all.yaml`]: stream(objects),
  });
  const commands = {
    helm: ['helm', 'upgrade', '--install', 'app', `./${version}`],
    kubectl: ['kubectl', 'apply', '-f', `${version}/templates`],
    kapp: ['kapp', 'deploy', '--yes', '-a', 'app', '-f', `${version}/templates`],
  };
  return [...commands[tool], ...args];
}

const problemsOf = ({ plan }) => plan.targets.flatMap((target) => target.problems);
const breaksOf = (planned) => {
  const breaking = problemsOf(planned).filter(({ breaks }) => breaks);
  return [...new Set(breaking.map(({ object, breaks }) => `${object.kind}/${object.name} ${breaks}`))].sort();
};

describe('the plan names what then stops working, and nothing else', () => {
  const hasPolicy = (name) => JSON.stringify(CASES[name]).includes('ValidatingAdmissionPolicy');
  const names = Object.keys(CASES).filter((name) => !(hasPolicy(name) && isKubernetesBefore(30)));
  const runs = {};
  const seen = {};

  // The cases take each step together, since every look at the cluster must wait for it to be still.
  beforeAll(async () => {
    const forEach = (work) => pLimit(3).map(names, (name) => work(CASES[name], (runs[name] ??= { name })));
    await forEach(async ({ labels, beside, old, tool, helm }, run) => {
      await cluster.request('POST', '/api/v1/namespaces', { body: { metadata: { name: run.name, labels } } });
      run.work = await workspace(cluster, { namespace: run.name, createNamespace: false, helm });
      if (beside) await run.work.apply(beside);
      if (old) await run.work.mustRun(deploying(run.work, 'old', old, { tool }));
    });
    seen.before = await outOfOrder(cluster);
    const requests = watchRequests(cluster);
    await forEach(async (spec, run) => {
      run.command = deploying(run.work, 'new', spec.new, spec);
      run.planned = await run.work.plan(['--fail-on', 'breaks-workload', ...run.command]);
    });
    seen.requests = requests().filter(({ user }) => user === 'planner');
    await forEach(async (_, run) => void (run.real = await run.work.run(run.command)));
    seen.now = await outOfOrder(cluster);
    await startAllAnew(
      cluster,
      names.filter((name) => !CASES[name].isRaceOnRestart),
    );
    seen.later = await outOfOrder(cluster);
  }, 900_000);

  test.for(Object.keys(CASES))('%s', (name, { skip }) => {
    skip(!names.includes(name), OLD_KUBERNETES);
    const { breaks = [], fails = false } = CASES[name];
    const { planned, real } = runs[name];
    const [before, now, later] = [seen.before, seen.now, seen.later].map((found) =>
      found.filter(({ namespace }) => namespace === name).map((one) => one.name),
    );
    // A Service has no pods of its own to start.
    const atNextStart = later.filter((one) => ![...before, ...now].includes(one) && !one.startsWith('Service/'));
    const really = [
      ...now.filter((one) => !before.includes(one)).map((one) => `${one} now`),
      ...atNextStart.map((one) => `${one} next-start`),
    ];
    expect(really.sort(), 'what really breaks').toEqual(breaks.toSorted());
    expect(real.status !== 0, `whether the real command fails: ${real.stderr}`).toBe(fails);
    expect(breaksOf(planned)).toEqual(really);
    const gated = breaks.length > 0 ? 4 : 0;
    expect(planned.status).toBe(fails ? 3 : gated);
    expect(JSON.stringify(planned.plan)).not.toMatch(/CANARY|Q0FOQVJZ/);
  });

  test('pods were dry-run, and nothing was written', () => {
    expect(seen.requests.filter(({ verb, resource }) => verb === 'create' && resource === 'pods')).not.toEqual([]);
    expect(seen.requests.filter(isWrite)).toEqual([]);
  });
});

const NEEDY = reads({ secretKeyRef: { name: 'db', key: 'password' } });
const outcomesOf = ({ plan }) =>
  Object.fromEntries(plan.targets[0].changes.map(({ kind, action, outcome }) => [kind, `${action} ${outcome}`]));

async function installed(objects, options) {
  const work = await workspace(cluster, options);
  await work.mustRun(deploying(work, 'old', objects, { args: ['--wait'] }));
  return work;
}

describe.concurrent('a wait that times out', () => {
  test.for([
    [3, '--atomic'],
    [4, '--rollback-on-failure'],
  ])('is rolled back under Helm %i with %s', async ([helm, flag], { expect }) => {
    const work = await installed([deployment('web')], { helm });
    const objects = [configMap('settings'), deployment('web', NEEDY), hook('post-upgrade', job('after'))];
    const command = deploying(work, 'new', objects, { args: [flag, '--timeout', '10s'] });
    const planned = await work.plan(command);
    expect(planned.status).toBe(3);
    expect(outcomesOf(planned)).toEqual({ ConfigMap: 'create rolled-back', Deployment: 'update rolled-back' });
    expect(problemsOf(planned).map(({ code }) => code)).toEqual(['missing-reference', 'rollback-follows']);
    expect(planned.plan.targets[0].hooks).toEqual([]);

    expect((await work.run(command)).status).toBe(1);
    expect([await work.get('configmap', 'settings'), await work.get('job', 'after')]).toEqual([null, null]);
    expect((await work.get('deployment', 'web')).spec.template.spec.containers[0].env).toBeUndefined();
  });

  test('leaves the changes and the deletions applied', async ({ expect }) => {
    const work = await installed([configMap('settings'), deployment('web')]);
    const command = deploying(work, 'new', [deployment('web', NEEDY)], { args: ['--wait', '--timeout', '5s'] });
    expect(outcomesOf(await work.plan(command))).toEqual({ ConfigMap: 'delete applied', Deployment: 'update applied' });
    expect((await work.run(command)).status).toBe(1);
    expect(await work.get('configmap', 'settings')).toBeNull();
  });

  test('on a hook keeps the command from its changes', async ({ expect }) => {
    const work = await installed([deployment('web')]);
    const objects = [secret('db'), deployment('web', image(2)), hook('pre-upgrade', job('migrate', NEEDY))];
    const command = deploying(work, 'new', objects, { args: ['--timeout', '5s'] });
    const planned = await work.plan(command);
    expect(outcomesOf(planned)).toEqual({ Secret: 'create not-reached', Deployment: 'update not-reached' });
    expect(problemsOf(planned)[0].message).toMatch(/which this command creates only later$/);
    expect((await work.run(command)).status).toBe(1);
    expect(await work.get('secret', 'db')).toBeNull();
  });

  test('under kapp holds up only what depends on the object', async ({ expect, skip }) => {
    const work = await workspace(cluster);
    const annotated = (object, name, value) =>
      withMetadata(object, { annotations: { [`kapp.k14s.io/${name}`]: value } });
    const objects = [
      annotated(deployment('web', NEEDY), 'change-group', 'web'),
      annotated(job('after'), 'change-rule', 'upsert after upserting web'),
      configMap('settings'),
    ];
    const command = deploying(work, 'new', objects, { tool: 'kapp', args: ['--wait-timeout=6s'] });
    const planned = await work.plan(command);
    expect(planned.status).toBe(3);
    expect(outcomesOf(planned)).toEqual({
      ConfigMap: 'create applied',
      Deployment: 'create applied',
      Job: 'create not-reached',
    });
    const unawaited = await work.plan([...command, '--wait=false']);
    expect([unawaited.status, ...breaksOf(unawaited)]).toEqual([0, 'Deployment/web now']);

    programOrSkip(skip, 'kapp');
    expect((await work.run(command)).status).toBe(1);
    expect([await work.get('job', 'after'), (await work.get('configmap', 'settings')).kind]).toEqual([
      null,
      'ConfigMap',
    ]);
  });
});

describe('with less to go by', () => {
  async function asViewer(work, rules) {
    const rbac = (kind, body) => ({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind,
      metadata: { name: 'viewer' },
      ...body,
    });
    await work.apply([
      rbac('Role', { rules }),
      rbac('RoleBinding', { roleRef: { kind: 'Role', name: 'viewer' }, subjects: [{ kind: 'User', name: 'viewer' }] }),
    ]);
    return { env: { KUBECONFIG: cluster.writeKubeconfig({ as: 'viewer', context: { namespace: work.namespace } }) } };
  }
  const onHost = [deployment('web', { pod: { hostNetwork: true } })];
  const restricted = async () => {
    const work = await installed([deployment('web')]);
    await work.kubectl(['label', 'namespace', work.namespace, 'pod-security.kubernetes.io/enforce=baseline']);
    return work;
  };

  test('read-only credentials get an estimate, and what they may not read is listed', async () => {
    const work = await restricted();
    const viewer = await asViewer(work, [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }]);
    const planned = await work.plan(deploying(work, 'new', onHost), viewer);
    expect(breaksOf(planned)).toEqual(['Deployment/web now']);
    expect(planned.plan.targets[0].unchecked).toEqual([
      {
        what: 'whether every workload will still run',
        reason: 'no permission to list nodes',
        gates: ['breaks-workload'],
      },
    ]);
  });

  test('a deployer that may not create pods is told so', async () => {
    const work = await restricted();
    const viewer = await asViewer(work, [
      { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] },
      { apiGroups: ['', 'apps'], resources: ['deployments', 'secrets'], verbs: ['*'] },
    ]);
    const planned = await work.plan(deploying(work, 'new', onHost), viewer);
    expect(breaksOf(planned)).toEqual(['Deployment/web now']);
    expect(planned.plan.targets[0].unchecked[0].reason).toBe(`no permission to dry-run a pod in ${work.namespace}`);
  });

  test('--mode three-way estimates, and --no-forecast reads no node and tries no pod', async () => {
    const work = await restricted();
    const command = deploying(work, 'new', onHost, { args: ['--wait'] });
    expect((await work.plan(['--mode', 'three-way', ...command])).status).toBe(3);
    const requests = watchRequests(cluster);
    const planned = await work.plan(['--no-forecast', ...command]);
    expect([planned.status, ...breaksOf(planned)]).toEqual([0]);
    const asked = requests().filter(({ user }) => user === 'planner');
    expect(asked.filter(({ resource }) => resource === 'nodes' || resource === 'pods')).toEqual([]);
  });
});
