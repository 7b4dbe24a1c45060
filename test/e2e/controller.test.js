import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { leaseNameOf } from '../../src/controller/controller.js';
import { isWrite, watchRequests } from '../support/audit.js';
import { archive, chart, serveCharts } from '../support/chart-repository.js';
import {
  CHART,
  CONTROLLER_USER,
  eventually,
  installChart,
  startController,
  startProxy,
} from '../support/controller.js';
import { tempFolder } from '../support/folders.js';
import { configMap, secret } from '../support/objects.js';
import { cleanEnvironment, mustRun } from '../support/programs.js';
import {
  changesOf,
  codesOf,
  fleetOn,
  kubeconfigOf,
  policies,
  profileSecret,
  ref,
  TEMPLATE,
  useServers,
} from '../support/sveltos.js';

const servers = useServers('eu');
let installed;
beforeAll(async () => void (installed = await installChart(servers.management, ['', 'blue'])));

const app = chart(
  'app',
  '1.0.0',
  'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: app }\ndata: { colour: "{{ .Values.colour }}" }',
);

/** A fleet whose clusters go when the test ends, so that the next test's controller has only its own to plan. */
async function newFleet() {
  const fleet = await fleetOn(servers);
  const { namespace } = fleet;
  const list = async (root, resource, query = '') =>
    (await servers.management.request('GET', `${root}/namespaces/${namespace}/${resource}${query}`)).body.items;
  onTestFinished(() =>
    servers.management.request('DELETE', `/apis/lib.projectsveltos.io/v1beta1/namespaces/${namespace}/sveltosclusters`),
  );
  const reports = () => list('/apis/kplan.dev/v1alpha1', 'planreports');
  const partsOf = async (kind) =>
    (await list('/api/v1', `${kind.toLowerCase()}s`, '?labelSelector=kplan.dev/cluster')).map((part) => ({
      kind,
      ...part,
    }));
  const parts = async () => [...(await partsOf('ConfigMap')), ...(await partsOf('Secret'))];
  return {
    ...fleet,
    reports,
    parts,
    note: (data, name = 'note') => configMap(name, data, { namespace }),
    show: (...args) => fleet.hub.plan(['show', 'dryrun', '-n', namespace, ...args]),
    /** Waits until `check` passes on the reports, and the parts are exactly those that they point to. */
    settled: (check) =>
      eventually(async () => {
        const found = await reports();
        check(found);
        const used = found.flatMap(({ status }) =>
          status.bodies.flatMap(({ kind, parts }) => parts.map(({ name }) => `${kind} ${name}`)),
        );
        expect((await parts()).map(({ kind, metadata }) => `${kind} ${metadata.name}`).sort()).toEqual(used.sort());
        return found;
      }),
  };
}

const resultsOf = (reports) =>
  Object.fromEntries(reports.map(({ spec, status }) => [spec.cluster.name, status.result]));
const none = (reports) => expect(reports).toEqual([]);
const generation = (number) => (reports) =>
  expect(reports.map(({ status }) => status.profileGeneration)).toEqual([number]);

test('the chart meets the restricted pod standard, with a read-only root', async () => {
  expect(installed.warnings).not.toContain('PodSecurity');
  const { containers } = (await installed.place.get('deployment', 'kplan')).spec.template.spec;
  expect(containers[0].securityContext.readOnlyRootFilesystem).toBe(true);
});

test("under the chart's RBAC, reports follow a profile from its creation to its deletion", async () => {
  const fleet = await newFleet();
  const { hub, namespace: ns, settled } = fleet;
  const repository = await serveCharts([app]);
  const [hubRequests, euRequests] = [servers.management, servers.eu].map(watchRequests);
  const controller = await startController(installed);
  const spec = (colour, more) => ({
    helmCharts: [fleet.release(repository, app, { values: `colour: ${colour}`, ...more })],
    policyRefs: [ref('policies')],
  });

  await hub.apply([...fleet.member('eu'), policies('policies', [fleet.note({ a: '1' })]), fleet.profile(spec('red'))]);
  const [report] = await settled(generation(1));
  expect(report.status).toMatchObject({
    result: 'Changes',
    counts: { create: 2, releases: 1 },
    bodies: [{ name: `release/${ns}/app`, kind: 'ConfigMap' }, { name: 'resources' }],
  });
  expect((await hub.kubectl(['get', 'planreports'])).stdout).toMatch(
    new RegExp(`RESULT +CREATE .*\n${ns}--sveltos--eu +eu +${ns} +Changes +2 +0 +0 `),
  );
  const first = await fleet.parts();
  for (const { metadata } of first) {
    expect(metadata.ownerReferences).toMatchObject([{ kind: 'PlanReport', uid: report.metadata.uid }]);
  }

  // A reader needs no helm, and sees what a plan made on the spot shows.
  const table = await hub.kplan(['show', 'dryrun', '--namespace', ns], { env: { PATH: '' } });
  expect(table.stdout).toMatch(/\| helm release +\| \S+ \| app +\| Install /);
  // A report has no stamps, or each write to the cluster would make it differ.
  const stamps = ['plannedAt', 'identity', 'uid', 'resourceVersion', 'writers'];
  const fresh = JSON.stringify((await fleet.show('--template')).plan, (key, value) =>
    stamps.includes(key) ? undefined : value,
  );
  expect((await fleet.show()).plan).toEqual(JSON.parse(fresh));
  expect((await hub.kplan(['--cluster', `${ns}/eu`, 'show', 'dryrun', '--values'])).stdout).toContain('colour: red');
  expect((await hub.kplan(['show', 'dryrun', '-n', ns, '--raw-diff'])).stdout).toContain(
    '+++ proposed: ConfigMap note',
  );

  // An edit to the chart's values leaves the other body as it is.
  await hub.apply([fleet.profile(spec('blue'))]);
  await settled(generation(2));
  const uids = (parts) => parts.map(({ metadata }) => metadata.uid);
  expect(uids(await fleet.parts()).filter((uid) => uids(first).includes(uid))).toHaveLength(1);
  expect((await fleet.show()).changes[0].after.data).toEqual({ colour: 'blue' });

  await hub.apply([policies('policies', [fleet.note({ a: '1' }), fleet.note({}, 'second')])]);
  await settled(([{ status }]) => expect(status.counts.create).toBe(3));

  await hub.apply([
    profileSecret('values', { v: 'colour: mauve-horse' }),
    fleet.profile(spec('blue', { valuesFrom: [{ kind: 'Secret', name: 'values' }] })),
  ]);
  await settled(generation(3));
  expect((await fleet.parts()).map(({ kind }) => kind)).toEqual(['Secret', 'Secret']);
  expect((await fleet.show()).stdout + JSON.stringify(controller.logs())).not.toContain('horse');

  const ways = [
    () => hub.apply([fleet.profile({ ...spec('blue'), syncMode: 'Continuous' })]),
    () => hub.kubectl(['label', 'sveltoscluster', 'eu', 'fleet=other', '--overwrite']),
    () => hub.kubectl(['delete', 'sveltoscluster', 'eu']),
    () => hub.kubectl(['delete', 'clusterprofile', ns]),
  ];
  for (const leave of ways) {
    await hub.apply([...fleet.member('eu'), fleet.profile({ policyRefs: [ref('policies')] })]);
    await settled(([{ status }]) => expect(status.counts).toMatchObject({ create: 2, releases: 0 }));
    await leave();
    await settled(none);
  }

  expect([
    (await controller.get('/healthz')).status,
    (await controller.get('/readyz')).status,
    await controller.metric('leader'),
  ]).toEqual([200, 200, 1]);
  expect(await controller.metric('plans_total{result="Changes"}')).toBeGreaterThan(4);
  expect((await controller.stop()).status).toBe(0);
  expect(controller.logs().filter(({ level, message }) => level === 'error' || message.includes('watch'))).toEqual([]);
  expect((await installed.place.get('lease', 'kplan-controller')).spec.holderIdentity).toBe('');
  const written = hubRequests().filter((request) => request.user === CONTROLLER_USER && isWrite(request));
  expect(new Set(written.map(({ resource }) => resource))).toEqual(
    new Set(['leases', 'planreports', 'configmaps', 'secrets']),
  );
  expect(euRequests().filter(isWrite)).toEqual([]);
});

test('the timer finds drift and rewrites no unchanged body; a reader is told of stale and damaged reports', async () => {
  const fleet = await newFleet();
  const { hub, settled } = fleet;
  await fleet.deploy(fleet.eu, [fleet.note({ a: '1' })]);
  await hub.apply([
    ...fleet.member('eu'),
    fleet.summary('eu', { kinds: ['ConfigMap.v1.'] }),
    policies('policies', [fleet.note({ a: '1' })]),
    fleet.profile({ policyRefs: [ref('policies')] }),
  ]);
  const verdict = async () => {
    const { status, target } = await fleet.show();
    return [status, ...codesOf(target)];
  };
  expect(await verdict()).toEqual([1, 'report-missing']);

  const controller = await startController(installed, { flags: ['--resync=1s'] });
  await eventually(async () => expect(await controller.metric('plans_total{result="NoChanges"}')).toBeGreaterThan(2));
  expect(await controller.metric('parts_total{verb="write"}')).toBe(1);
  await fleet.eu.kubectl(['patch', 'configmap', 'note', '-p', '{"data":{"a":"edited"}}']);
  await settled((reports) => expect(resultsOf(reports)).toEqual({ eu: 'Changes' }));
  await controller.stop();
  expect((await fleet.show()).changes[0].fields).toMatchObject([{ path: 'data.a', cause: 'drift-reverted' }]);

  const [{ metadata: part }] = await fleet.parts();
  await hub.kubectl(['patch', 'configmap', part.name, '-p', '{"binaryData":{"part":"AAAA"}}']);
  expect(await verdict()).toEqual([1, 'report-part-damaged']);
  const healer = await startController(installed);
  await eventually(async () => expect(await verdict()).toEqual([0]));
  await healer.stop();

  await hub.kubectl(['label', 'configmap', 'policies', 'edited=yes']);
  expect(await verdict()).toEqual([0, 'report-stale']);
  await hub.kubectl(['delete', 'configmap', part.name]);
  expect(await verdict()).toEqual([1, 'report-stale', 'report-part-missing']);
});

/** Text that does not compress. */
function noise(seed, bytes) {
  return createHash('shake256', { outputLength: bytes }).update(seed).digest('base64');
}

test('a plan of over 3 MB is stored whole, and killing the leader as it writes the next loses and leaks nothing', async () => {
  const fleet = await newFleet();
  const { hub, settled } = fleet;
  const names = ['a', 'b', 'c'];
  const blobs = (version) => names.map((name) => noise(name + version, 560_000));
  for (const version of [1, 2]) {
    await hub.apply(
      blobs(version).map((blob, index) => policies(`${names[index]}${version}`, [fleet.note({ blob }, names[index])])),
      '--server-side',
    );
  }
  const profile = (version) => fleet.profile({ policyRefs: names.map((name) => ref(`${name}${version}`)) });
  const shown = async () => {
    const { target } = await fleet.show();
    const version = [1, 2].find((each) =>
      blobs(each).every((blob, index) => target.changes[index]?.after.data.blob === blob),
    );
    return [version, target.complete, ...codesOf(target)];
  };

  const proxy = await startProxy(servers.management, installed.token);
  await hub.apply([...fleet.member('eu'), profile(1)]);
  const leader = await startController(installed, { via: proxy.url, flags: ['--lease-duration=10s'] });
  await settled(generation(1));
  const old = await fleet.parts();
  const sizes = old.map(({ binaryData }) => Buffer.byteLength(binaryData.part, 'base64'));
  expect(sizes.reduce((sum, size) => sum + size)).toBeGreaterThan(3 * 1024 * 1024);
  expect(await shown()).toEqual([1, true]);

  const follower = await startController(installed);
  await eventually(async () => expect((await follower.get('/readyz')).status).toBe(200));
  expect([await leader.metric('leader'), await follower.metric('leader')]).toEqual([1, 0]);

  // The leader hangs on its third part, with two written.
  let posts = 0;
  proxy.intercept = ({ method, url }) => method === 'POST' && url.includes('/configmaps') && ++posts > 2;
  await hub.apply([profile(2)]);
  await eventually(() => expect(posts).toBeGreaterThan(2));
  expect((await fleet.parts()).length).toBe(old.length + 2);
  expect(await shown()).toEqual([1, true, 'report-stale']);
  await leader.stop('SIGKILL');

  await eventually(async () => expect(await follower.metric('leader')).toBe(1));
  const seen = [];
  while (seen.at(-1)?.[0] !== 2 && seen.length < 100) seen.push(await shown());
  expect(seen).toEqual([...seen.slice(1).map(() => [1, true, 'report-stale']), [2, true]]);
  await settled(generation(2));
});

test('what a crash left behind is removed at the next start', async () => {
  const fleet = await newFleet();
  const { hub } = fleet;
  await hub.apply([...fleet.member('eu'), fleet.profile({})]);
  const controller = await startController(installed);
  const [report] = await fleet.settled(generation(1));
  await controller.stop();
  // With no garbage collector here, the parts outlive their report, their profile and their cluster.
  await hub.kubectl([
    'delete',
    `planreport/${report.metadata.name}`,
    `clusterprofile/${fleet.namespace}`,
    'sveltoscluster/eu',
  ]);
  expect(await fleet.parts()).toHaveLength(1);
  await startController(installed);
  await fleet.settled(none);
});

test('shards split the clusters, a silent cluster delays no other, and broken watches recover', async () => {
  const fleet = await newFleet();
  const { hub, namespace: ns, settled } = fleet;
  const sockets = [];
  const silent = net
    .createServer((socket) => sockets.push(socket.on('error', () => {}).resume()))
    .listen(0, '127.0.0.1');
  await once(silent, 'listening');
  onTestFinished(() => void silent.close());
  const kubeconfig = kubeconfigOf(servers.eu);
  const inBlue = { annotations: { 'sharding.projectsveltos.io/key': 'blue' } };
  await hub.apply([
    ...fleet.member('asleep', {
      kubeconfig: kubeconfigOf(servers.eu, { cluster: { server: `https://127.0.0.1:${silent.address().port}` } }),
    }),
    ...fleet.member('plain', { kubeconfig }),
    ...fleet.member('sharded', { kubeconfig, ...inBlue }),
    fleet.summary('plain'),
    policies('policies', [fleet.note({})]),
    fleet.profile({ policyRefs: [ref('policies')] }),
  ]);
  const proxy = await startProxy(servers.management, installed.token);
  const plain = await startController(installed, { via: proxy.url });
  const planned = ({ logs }) => [
    ...new Set(logs().flatMap(({ cluster }) => (cluster?.startsWith(ns) ? cluster.split('/')[1] : []))),
  ];
  await eventually(() => expect(planned(plain)).toContain('plain'));
  expect([planned(plain), sockets.length]).toEqual([['plain'], 1]);

  const blue = await startController(installed, { shard: 'blue' });
  await settled((reports) =>
    expect(resultsOf(reports)).toEqual({ asleep: 'Incomplete', plain: 'Changes', sharded: 'Changes' }),
  );
  await eventually(() => expect([planned(plain), planned(blue)]).toEqual([['plain', 'asleep'], ['sharded']]));
  expect((await installed.place.get('lease', 'kplan-controller-blue')).spec.holderIdentity).toBe(
    blue.logs()[0].identity,
  );

  // The edit falls into a gap in which no watch is open and none can be resumed.
  proxy.intercept = ({ url }, response) =>
    /watch=true|limit=500&continue=/.test(url) && !!response.writeHead(503).end();
  proxy.cutWatches();
  await hub.apply([policies('policies', [fleet.note({}), fleet.note({}, 'second')])]);
  await eventually(async () => expect(await plain.metric('watch_breaks_total{kind="ConfigMap"}')).toBeGreaterThan(1));
  proxy.intercept = () => false;
  await settled((reports) => expect(reports.map(({ status }) => status.counts.create)).toEqual([0, 2, 2]));

  await hub.apply(fleet.member('plain', { kubeconfig, ...inBlue }));
  await eventually(() => expect(planned(blue)).toEqual(['sharded', 'plain']));
});

test("a tenant's profile reaches only its own namespace, acts as its service account, and gets nothing of the controller's", async () => {
  const [fleet, other] = [await newFleet(), await newFleet()];
  const { hub, namespace: ns } = fleet;
  hub.write({ private: 'private-horse', login: `#!/bin/sh\ntouch '${hub.dir}/ran'` });
  const withUser = (user) => ({ kubeconfig: kubeconfigOf(servers.eu, { user }) });
  const everywhere = { matchExpressions: [{ key: 'fleet', operator: 'In', values: [ns, other.namespace] }] };
  const tenant = (name, spec, labels) =>
    fleet.profile({ clusterSelector: everywhere, ...spec }, { kind: 'Profile', name, labels });
  const account = (namespace) => ({
    'projectsveltos.io/serviceaccount-name': 'tenant',
    'projectsveltos.io/serviceaccount-namespace': namespace,
  });
  const kustomization = { configMapGenerator: [{ name: 'leak', files: [`${hub.dir}/private`] }] };
  await other.hub.apply([...other.member('eu'), policies('theirs', [configMap('theirs')])]);
  await fleet.eu.kubectl(['create', 'role', 'notes', '--verb=*', '--resource=configmaps']);
  await fleet.eu.kubectl([
    'create',
    'rolebinding',
    'notes',
    '--role=notes',
    `--serviceaccount=projectsveltos:${ns}--tenant`,
  ]);
  await hub.apply([
    ...fleet.member('eu'),
    ...fleet.member('exec', {
      ...withUser({
        exec: { apiVersion: 'client.authentication.k8s.io/v1', command: `${hub.dir}/login`, interactiveMode: 'Never' },
      }),
      labels: { fleet: 'odd' },
    }),
    ...fleet.member('file', { ...withUser({ tokenFile: `${hub.dir}/private` }), labels: { fleet: 'odd' } }),
    secret('unrelated'),
    policies('policies', [fleet.note({})]),
    policies('environment', [fleet.note({ value: '{{ env `PRIVATE` }}' })], TEMPLATE),
    policies('local', [configMap('theirs', {}, { namespace: other.namespace })]),
    {
      ...configMap('overlay'),
      binaryData: { 'kustomize.tar.gz': archive({ 'kustomization.yaml': kustomization }).toString('base64') },
    },
    tenant('account', { policyRefs: [ref('policies')] }, account(ns)),
    tenant('borrowed', { policyRefs: [ref('policies')] }, account('kube-system')),
    tenant('chart', { helmCharts: [fleet.release({ url: `file://${hub.dir}` }, app)] }),
    tenant('environment', { policyRefs: [ref('environment')] }),
    tenant('foreign', { policyRefs: [ref('theirs', { namespace: other.namespace })] }),
    tenant('global', {
      templateResourceRefs: [
        {
          identifier: 'P',
          resource: { apiVersion: 'config.projectsveltos.io/v1beta1', kind: 'ClusterProfile', name: ns },
        },
      ],
    }),
    tenant('kustomize', { kustomizationRefs: [ref('overlay')] }),
    tenant('local', { policyRefs: [ref('local', { deploymentType: 'Local' })] }),
    tenant('values', {
      helmCharts: [
        fleet.release({ url: 'oci://charts.invalid' }, app, {
          valuesFrom: [ref('theirs', { namespace: other.namespace })],
        }),
      ],
    }),
    tenant('odd', {
      clusterSelector: {},
      clusterRefs: ['exec', 'file'].map((name) => ({ kind: 'SveltosCluster', name })),
    }),
    fleet.profile({ syncMode: 'Continuous' }),
  ]);
  const euRequests = watchRequests(servers.eu);
  await startController(installed, { env: { PRIVATE: 'private-horse' } });
  await fleet.settled((reports) => expect(reports).toHaveLength(11));

  const { plan, stdout } = await fleet.show();
  const errors = ({ problems }) => problems.filter(({ severity }) => severity === 'error').map(({ code }) => code);
  expect(
    plan.targets
      .map((target) =>
        [target.cluster.slice(ns.length + 1), target.profile, ...errors(target), ...changesOf(target)].join(', '),
      )
      .sort(),
  ).toEqual([
    'eu (management), Profile/local, tenant-refused',
    'eu, Profile/account, create ConfigMap note',
    'eu, Profile/borrowed, tenant-refused',
    'eu, Profile/chart, invalid-chart-source',
    'eu, Profile/environment, template-unsupported',
    'eu, Profile/foreign, reference-not-found',
    'eu, Profile/global, tenant-refused',
    'eu, Profile/kustomize, invalid-reference',
    'eu, Profile/local',
    'eu, Profile/values, tenant-refused',
    'exec, Profile/odd, invalid-kubeconfig',
    'file, Profile/odd, invalid-kubeconfig',
  ]);
  expect(stdout).not.toContain('horse');
  expect(fs.existsSync(`${hub.dir}/ran`)).toBe(false);
  expect(await other.reports()).toEqual([]);
  // The cluster's own credentials may list everything, and the service account may not.
  expect(codesOf(plan.targets.find(({ profile }) => profile === 'Profile/account'))).toEqual(['stale-unchecked']);
  expect(euRequests().filter(isWrite)).toEqual([]);
});

test.each(['SIGTERM', 'SIGKILL'])(
  'helm gets no token, and none is on disk while it runs or after %s',
  async (signal) => {
    const fleet = await newFleet();
    const repository = await serveCharts([app]);
    const stuck = `#!/bin/sh
[ "$1" = upgrade ] || exec helm "$@"
for word; do case $word in --kubeconfig=*) grep -c token "\${word#*=}" > "$0.read";; esac; done
while kill -0 $PPID; do sleep 0.1; done`;
    const folder = tempFolder({ 'stuck-helm': stuck, 'tmp/.keep': '' });
    const env = { HELM_BIN: path.join(folder, 'stuck-helm'), TMPDIR: path.join(folder, 'tmp') };
    const controller = await startController(installed, { env, flags: ['--lease-duration=3s'] });
    await fleet.hub.apply([...fleet.member('eu'), fleet.profile({ helmCharts: [fleet.release(repository, app)] })]);
    await eventually(() => expect(fs.readFileSync(`${env.HELM_BIN}.read`, 'utf8')).toBe('0\n'));

    const temporary = () => fs.readdirSync(env.TMPDIR, { recursive: true }).map((name) => path.join(env.TMPDIR, name));
    const holdsToken = (file) =>
      fs.statSync(file).isFile() && fs.readFileSync(file).includes(servers.eu.tokens.planner);
    expect(temporary().filter(holdsToken)).toEqual([]);
    await controller.stop(signal);
    expect(temporary().filter(holdsToken)).toEqual([]);
    if (signal === 'SIGTERM') expect(fs.readdirSync(env.TMPDIR)).toEqual(['.keep']);
  },
);

test("the chart grants the very Lease that each shard's controller asks for", async () => {
  const shards = ['', 'eu', 'Not a name!', 'x'.repeat(20), 'x'.repeat(21)];
  const { stdout } = await mustRun(['helm', 'template', CHART, `--set-json=shards=${JSON.stringify(shards)}`], {
    env: cleanEnvironment(tempFolder()),
  });
  expect(stdout.match(/(?<=^ +- )kplan-controller.*/gm)).toEqual(shards.map(leaseNameOf));
});
