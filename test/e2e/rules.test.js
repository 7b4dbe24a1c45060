// Rules, through the command line, against a real API server and a real mutating webhook.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { sourcesRun } from '../support/bundle.js';
import { base64 } from '../support/certificates.js';
import { useCluster, workspace } from '../support/cluster.js';
import { CANARY } from '../support/fidelity.js';
import { chartFiles } from '../support/folders.js';
import { configMap, deployment, secret, service } from '../support/objects.js';
import { KPLAN } from '../support/programs.js';
import { serveTls } from '../support/servers.js';

const cluster = useCluster();
const APPLY = ['kubectl', 'apply', '-f', 'all.yaml'];
const STAMP = 'mesh.example/stamp';
const pathsOf = ({ changes }) => changes.flatMap(({ fields }) => fields.map(({ path }) => path));

/** Adds a sidecar to each Deployment in the workspace. While `stamps` is set, also a number that is new each time. */
async function injectSidecars(work) {
  const hook = { stamps: false, seen: [] };
  const { url, authority } = await serveTls((request, response) => {
    const { uid, object, dryRun } = JSON.parse(request.body).request;
    hook.seen.push({ object, dryRun });
    const patch = [];
    if (!object.spec.template.spec.containers.some(({ name }) => name === 'proxy')) {
      patch.push({ op: 'add', path: '/spec/template/spec/containers/-', value: { name: 'proxy', image: 'mesh:1' } });
    }
    const annotations = { ...object.metadata.annotations, [STAMP]: String(hook.seen.length) };
    if (hook.stamps) patch.push({ op: 'add', path: '/metadata/annotations', value: annotations });
    const review = { uid, allowed: true, patchType: 'JSONPatch', patch: base64(JSON.stringify(patch)) };
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: review }));
  });
  const collection = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';
  const webhook = {
    name: 'inject.mesh.example',
    clientConfig: { url, caBundle: authority },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': work.namespace } },
    rules: [{ apiGroups: ['apps'], apiVersions: ['v1'], resources: ['deployments'], operations: ['CREATE', 'UPDATE'] }],
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  await cluster.request('POST', collection, { body: { metadata: { name: work.namespace }, webhooks: [webhook] } });
  onTestFinished(() => cluster.request('DELETE', `${collection}/${work.namespace}`));
  while (hook.seen.length === 0) {
    await work.apply([deployment('probe')], '--dry-run=server');
    await sleep(100);
  }
  return hook;
}

test.each([
  ['kubectl', APPLY],
  ['kubectl --server-side', [...APPLY, '--server-side']],
  ['helm', ['helm', 'upgrade', '--install', 'app', './chart']],
])('an injected sidecar is no change under %s', async (_name, command) => {
  const files = (replicas) => ({
    'all.yaml': [deployment('web', { replicas })],
    ...chartFiles('chart', [deployment('web', { replicas })]),
  });
  const work = await workspace(cluster, { files: files(1) });
  await injectSidecars(work);
  await work.mustRun(command);
  expect((await work.get('deployment', 'web')).spec.template.spec.containers).toHaveLength(2);
  expect((await work.plan(command)).changes).toEqual([]);
  work.write(files(2));
  expect(pathsOf(await work.plan(command))).toEqual(['spec.replicas']);
});

test('each sort of rule silences a stamp that changes on every request, and alters no request', async () => {
  const command = [...APPLY, '--server-side'];
  const work = await workspace(cluster, { files: { 'all.yaml': [deployment('web', { replicas: 1 })] } });
  const hook = await injectSidecars(work);
  hook.stamps = true;
  await work.mustRun(command);
  expect(pathsOf(await work.plan(command))).toEqual([`metadata.annotations["${STAMP}"]`]);

  work.write({
    'argo.yaml': {
      ignoreDifferences: [
        { group: 'apps', kind: 'Deployment', jqPathExpressions: [`.metadata.annotations."${STAMP}"`] },
      ],
    },
  });
  for (const rule of [
    ['--filter', `del(.metadata.annotations["${STAMP}"])`],
    ['--ignore', `metadata.annotations["${STAMP}"]`],
    ['--ignore', '/metadata/annotations/mesh.example~1*'],
    ['--only-owned'],
    ['--config', 'argo.yaml'],
  ]) {
    const { status, changes, target } = await work.plan(['--detailed-exitcode', ...rule, ...command]);
    expect({ rule, status, changes, problems: target.problems }).toEqual({
      rule,
      status: 0,
      changes: [],
      problems: [],
    });
    expect(target.hidden).toEqual({ objects: 1, fields: 1 });
  }

  work.write({ 'all.yaml': [deployment('web', { replicas: 4 })] });
  const { stdout } = await work.kplan([...command, '--filter', 'del(.spec.replicas, .metadata.annotations)']);
  expect(stdout).toMatch(/No changes[^]*hid/i);
  expect(hook.seen.at(-1)).toMatchObject({ dryRun: true, object: { spec: { replicas: 4 } } });
});

test("--ignore-manager hides another manager's field, as a change and as drift", async () => {
  const objects = (image) => [deployment('web', { replicas: 1, container: { image } })];
  const work = await workspace(cluster, { files: { 'all.yaml': objects('app:2') } });
  await work.apply(objects('app:1'));
  const edit = { metadata: { labels: { scaled: 'yes' } }, spec: { replicas: 5 } };
  await work.kubectl(['patch', 'deployment', 'web', '--field-manager=scaler', '-p', JSON.stringify(edit)]);
  const [plain, ruled] = await Promise.all([work.plan(APPLY), work.plan(['--ignore-manager', 'scaler', ...APPLY])]);
  expect(pathsOf(plain)).toContain('spec.replicas');
  expect(pathsOf(ruled)).toEqual(['spec.template.spec.containers[name=main].image']);
  expect(ruled.target.drift).toEqual([]);
});

test.each(['server', 'three-way', 'full', 'source'])(
  '--only-owned keeps what the tool adds, in %s mode',
  async (mode) => {
    const work = await workspace(cluster, {
      files: { 'all.yaml': [configMap('one', { a: '1', b: '2' }), secret('login', { key: 'new' })] },
    });
    await work.apply([configMap('one', { a: '1' }), secret('login', { key: 'old' })]);
    expect(pathsOf(await work.plan(['--mode', mode, '--only-owned', ...APPLY]))).toEqual(['data.b', 'data.key']);
  },
);

test('no rule hides a problem', async () => {
  const work = await workspace(cluster, { files: { 'all.yaml': [service('web', { ports: [{ port: 99999 }] })] } });
  for (const rule of [
    ['--filter', 'empty'],
    ['--ignore', 'spec'],
    ['--kind', 'Pod'],
  ]) {
    const { status, stdout } = await work.kplan([...rule, ...APPLY]);
    expect({ rule, status }).toEqual({ rule, status: 3 });
    expect(stdout).toContain('99999');
  }
});

test('no rule unmasks a secret, and a rule can mask more', async () => {
  const objects = (n) => [
    secret('login', { password: `CANARY-${n}` }),
    configMap('one', { licence: `CANARY-licence-${n}`, plain: `${n}` }),
  ];
  const work = await workspace(cluster, {
    files: { 'all.yaml': objects(2), 'kplan.yaml': 'rules: [{kind: ConfigMap, mask: data.licence}]' },
  });
  await work.apply(objects(1));
  for (const filter of [
    '.kind = "Other" | .copy = .data',
    '.copy = (.data | tojson | explode | implode)',
    'error(.data | tojson)',
    'debug',
  ]) {
    const { stdout, stderr } = await work.kplan(['-o', 'json', '--filter', filter, ...APPLY]);
    expect(stdout + stderr).toContain('sensitive');
    expect(stdout + stderr).not.toMatch(CANARY);
  }
  expect(pathsOf(await work.plan(APPLY))).toEqual(['data.password', 'data.licence', 'data.plain']);
});

test('view filters narrow the plan, and the summary counts the rest', async () => {
  const work = await workspace(cluster, {
    files: { 'all.yaml': [configMap('one', { a: '2' }), configMap('two'), service('one')] },
  });
  await work.apply([configMap('one', { a: '1' })]);
  const shown = async (...flags) => {
    const { changes, target } = await work.plan([...flags, ...APPLY]);
    return [changes.map(({ kind, name }) => `${kind}/${name}`), target.hidden?.objects];
  };
  expect(await shown('--kind', 'configmaps')).toEqual([['ConfigMap/one', 'ConfigMap/two'], 1]);
  expect(await shown('--name=one', '--action=create')).toEqual([['Service/one'], 2]);
  expect(await shown('--only-namespace', 'test-*', '--only-action', 'update,delete')).toEqual([['ConfigMap/one'], 2]);
});

test('a broken rule exits 1 before any cluster is read, and an idle one earns a warning', async () => {
  const work = await workspace(cluster, { files: { 'all.yaml': [configMap('one')] } });
  const broken = await work.kplan(['--filter', 'del(.a', ...APPLY], { env: { KUBECONFIG: '/nonexistent' } });
  expect(broken).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining("--filter 'del(.a': syntax error"),
  });
  const idle = await work.kplan(['--ignore', 'spec.nothing', ...APPLY]);
  expect(idle).toMatchObject({ status: 0, stdout: expect.stringContaining("--ignore 'spec.nothing' matched nothing") });
});

test('jq and the schema of kplan.yaml are loaded only by a run that needs them', async () => {
  const work = await workspace(cluster, {
    files: { 'all.yaml': [configMap('one')], 'rules.yaml': 'rules: [{filter: .}]' },
  });
  const loaded = async (name, ...flags) => {
    await work.mustRun([process.execPath, KPLAN, ...flags, ...APPLY], { env: { NODE_V8_COVERAGE: name } });
    const sources = sourcesRun(`${work.dir}/${name}`);
    const ran = (file) => sources.some((source) => source?.includes(file));
    return { zod: ran('node_modules/zod/'), jq: ran('src/host/jq.ts') };
  };
  expect(await loaded('plain', '--ignore', 'data')).toEqual({ zod: false, jq: false });
  expect(await loaded('ruled', '--config', 'rules.yaml')).toEqual({ zod: true, jq: true });
});
