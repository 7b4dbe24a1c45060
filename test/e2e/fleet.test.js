import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parseYaml } from '../../src/objects/yaml-read.js';
import { isWrite, watchRequests } from '../support/audit.js';
import { archive, chart, serveCharts, serveRegistry } from '../support/chart-repository.js';
import { stream } from '../support/folders.js';
import { configMap, deployment, secret, service } from '../support/objects.js';
import { programOrSkip } from '../support/optional-programs.js';
import { toolchain } from '../support/programs.js';
import { asGetter, asReader } from '../support/readers.js';
import { spyHelm } from '../support/spy-helm.js';
import {
  changesOf,
  codesOf,
  definition,
  fleetOn,
  kubeconfigOf,
  policies,
  profileSecret,
  ref,
  TEMPLATE,
  useServers,
} from '../support/sveltos.js';

const servers = useServers('eu', 'us');

const WEB = stream([deployment('web', { replicas: 'REPLICAS' })])
  .replace('"REPLICAS"', '{{ .Values.replicas }} ')
  .replace(/^---\n/, '# Flow style, so not JSON to Helm.\n');
const web = chart('web', '1.0.0', WEB, { values: { replicas: 1 } });
const web2 = chart('web', '2.0.0', WEB + stream([service('web')]), { values: { replicas: 1 } });
/** Shows its values as the keys of a ConfigMap. */
const echo = chart(
  'echo',
  '1.0.0',
  `
apiVersion: v1
kind: ConfigMap
metadata: { name: {{ .Release.Name }} }
data:
  {{- range $key, $value := .Values }}
  {{ $key }}: {{ toString $value | quote }}
  {{- end }}
`,
);

const policy = (name, action) => ({
  apiVersion: 'kyverno.io/v1',
  kind: 'ClusterPolicy',
  metadata: { name },
  spec: { action },
});
const plan = (fleet, ...args) => fleet.hub.plan(['fleet', '--namespace', fleet.namespace, ...args]);
const show = (fleet, ...args) => fleet.hub.kplan(['fleet', '--namespace', fleet.namespace, ...args]);
const afterOf = (target, name) => target.changes.find((change) => change.name === name).after;

test('shows values and objects for each cluster, in every view, and writes nothing', async () => {
  const fleet = await fleetOn(servers);
  const { hub, namespace: ns } = fleet;
  const repository = await serveCharts([web]);
  const [kept, changed, added, gone] = ['kept', 'changed', 'added', 'gone'].map((name) => `${name}-${ns}`);
  for (const place of [fleet.eu, fleet.us]) {
    await fleet.install(place, web, { replicas: 1 });
    await fleet.deploy(place, [policy(kept, 'audit'), policy(changed, 'audit'), policy(gone, 'audit')]);
  }
  const values = 'replicas: {{ .Cluster.metadata.labels.size }}';
  await hub.apply([
    ...fleet.member('eu', { labels: { size: '3' } }),
    // As Cluster API keeps a cluster.
    secret('us-kubeconfig', { value: kubeconfigOf(servers.us) }),
    {
      apiVersion: 'cluster.x-k8s.io/v1beta1',
      kind: 'Cluster',
      metadata: { name: 'us', labels: { fleet: ns, size: '5' } },
      status: { conditions: [{ type: 'ControlPlaneInitialized', status: 'True' }] },
    },
    policies('policies', [policy(kept, 'audit'), policy(changed, 'enforce'), policy(added, 'audit')]),
    fleet.profile({ helmCharts: [fleet.release(repository, web, { values })], policyRefs: [ref('policies')] }),
    fleet.profile({ syncMode: 'Continuous', policyRefs: [ref('absent')] }, { name: `live-${ns}` }),
  ]);
  const logs = Object.values(servers).map(watchRequests);
  const sentToEu = watchRequests(servers.eu);

  const {
    status,
    plan: { targets },
  } = await plan(fleet, '--detailed-exitcode');
  expect(targets.map(({ cluster, profile, complete, problems }) => [cluster, profile, complete, problems])).toEqual([
    [`${ns}/eu`, `ClusterProfile/${ns}`, true, []],
    [`${ns}/us`, `ClusterProfile/${ns}`, true, []],
  ]);
  expect(status).toBe(2);
  for (const [index, replicas] of [3, 5].entries()) {
    const target = targets[index];
    expect(target.releases).toMatchObject([
      { action: 'upgrade', before: { values: { replicas: 1 } }, after: { values: { replicas } } },
    ]);
    expect(changesOf(target)).toEqual([
      'update Deployment web',
      `update ClusterPolicy ${changed}`,
      `create ClusterPolicy ${added}`,
      `delete ClusterPolicy ${gone}`,
    ]);
    expect(target.changes.flatMap(({ fields }) => fields)).toMatchObject([
      { path: 'spec.replicas', before: 1, after: replicas },
      { path: 'spec.action', before: 'audit', after: 'enforce', cause: 'edit' },
    ]);
  }
  expect(repository.requests).toEqual(['/index.yaml', '/web-1.0.0.tgz']);

  const rows = (await show(fleet, '-o', 'table')).stdout.split('\n').map((line) =>
    line
      .split('|')
      .slice(1, 6)
      .map((cell) => cell.trim()),
  );
  for (const cluster of [`${ns}/eu`, `${ns}/us`]) {
    expect(rows.filter(([first]) => first === cluster).map((cells) => cells.slice(1))).toEqual([
      ['helm release', ns, 'web', 'Update Values'],
      ['apps:Deployment', ns, 'web', 'Update'],
      ['kyverno.io:ClusterPolicy', '', kept, 'No Action'],
      ['kyverno.io:ClusterPolicy', '', changed, 'Update'],
      ['kyverno.io:ClusterPolicy', '', added, 'Create'],
      ['kyverno.io:ClusterPolicy', '', gone, 'Delete'],
    ]);
  }
  const { stdout: diff } = await show(fleet, '--raw-diff', '--cluster', 'eu');
  expect(diff).toContain(`Profile: ClusterProfile:${ns} Cluster: ${ns}/eu\n--- deployed values\n+++ proposed values\n`);
  expect(diff).toMatch(
    /--- deployed: Deployment web\n\+\+\+ proposed: Deployment web\n[^]*- {2}replicas: 1\n\+ {2}replicas: 3\n/,
  );
  expect(diff).not.toContain(`${ns}/us`);
  const early = await hub.kplan([
    '--namespace',
    ns,
    '--cluster',
    'us',
    '--profile',
    `ClusterProfile/${ns}`,
    '--values',
    'fleet',
  ]);
  expect(parseYaml(early.stdout, 'values')).toEqual({ replicas: 5 });

  for (const log of logs) expect(log().filter(isWrite)).toEqual([]);
  expect(sentToEu().some(({ url }) => url.includes('dryRun=All'))).toBe(true);
});

describe('a pull request', () => {
  test('a new version shows its objects, a dropped chart goes, and a cluster that stops matching is withdrawn from', async () => {
    const fleet = await fleetOn(servers);
    const { hub, namespace: ns } = fleet;
    const repository = await serveCharts([web, web2, echo]);
    for (const place of [fleet.eu, fleet.us]) {
      await Promise.all([fleet.install(place, web), fleet.install(place, echo)]);
    }
    await fleet.deploy(fleet.us, [configMap('note')]);
    const deployed = {
      syncMode: 'Continuous',
      helmCharts: [fleet.release(repository, web), fleet.release(repository, echo)],
    };
    await hub.apply([
      ...fleet.member('eu', { labels: { region: 'eu' } }),
      ...fleet.member('us'),
      fleet.profile(deployed),
    ]);
    const proposed = {
      clusterSelector: { matchExpressions: [{ key: 'region', operator: 'In', values: ['eu'] }] },
      helmCharts: [fleet.release(repository, web2)],
    };
    hub.write({
      'pr/profile.yaml': [fleet.profile(proposed)],
      'leave.yaml': [fleet.profile({ ...proposed, stopMatchingBehavior: 'LeavePolicies' })],
    });

    const [eu, us] = (await plan(fleet, '-f', 'pr')).plan.targets;
    expect(eu.releases).toMatchObject([
      { before: { version: '1.0.0' }, after: { version: '2.0.0' } },
      { name: 'echo', action: 'uninstall' },
    ]);
    expect(changesOf(eu)).toEqual(['create Service web', 'delete ConfigMap echo']);
    expect(changesOf(us)).toEqual(['delete Deployment web', 'delete ConfigMap echo', 'delete ConfigMap note']);
    expect([us.cluster, codesOf(us)]).toEqual([`${ns}/us`, ['stops-matching']]);

    const { target: left } = await plan(fleet, '-f', 'leave.yaml', '--cluster', 'us');
    expect([left.releases, changesOf(left)]).toEqual([[], ['orphan ConfigMap note']]);
  });

  test('a changed ConfigMap plans the profiles that read it, on the clusters where they do', async () => {
    const fleet = await fleetOn(servers);
    const { hub, namespace: ns } = fleet;
    await hub.apply([
      ...fleet.member('eu'),
      ...fleet.member('us'),
      fleet.profile({ syncMode: 'Continuous', policyRefs: [ref('for-{{ .ClusterName }}')] }),
      fleet.profile({ policyRefs: [ref('other')] }, { name: `other-${ns}` }),
    ]);
    const text = `\ufeff${stream([policies('for-us', [configMap('note', {}, { namespace: `new-${ns}` })])]).replaceAll('\n', '\r\n')}`;
    hub.write({ 'my change.yaml': Buffer.from(text, 'utf16le') });
    const { targets } = (await plan(fleet, '-f', 'my change.yaml')).plan;
    expect(targets.map((target) => [target.cluster, target.profile, changesOf(target)])).toEqual([
      [`${ns}/us`, `ClusterProfile/${ns}`, [`create Namespace new-${ns}`, 'create ConfigMap note']],
    ]);
  });

  test('--clusters needs no management cluster, and Helm 3 does as well', async () => {
    const fleet = await fleetOn(servers, { helm: 3 });
    const repository = await serveCharts([echo]);
    const values = 'zone: {{ .Cluster.spec.zone }}\nbig: "{{ .Cluster.spec.big }}"';
    fleet.hub.write({
      'profile.yaml': [
        fleet.profile({
          clusterSelector: { matchLabels: { env: 'prod' } },
          helmCharts: [fleet.release(repository, echo, { values })],
        }),
      ],
      'clusters.yaml':
        'clusters:\n- { name: a, context: eu, labels: { env: prod }, spec: { zone: z1, big: 9007199254740993 } }\n- { name: us }',
    });
    const requests = watchRequests(servers.management);
    const env = {
      KUBECONFIG: [servers.management, servers.eu, servers.us].map(({ kubeconfig }) => kubeconfig).join(path.delimiter),
    };
    const {
      plan: { targets },
      target,
    } = await fleet.hub.plan(['fleet', '-f', 'profile.yaml', '--clusters', 'clusters.yaml'], { env });
    expect(targets.map(({ cluster }) => cluster)).toEqual(['default/a']);
    expect(afterOf(target, 'echo').data).toEqual({ zone: 'z1', big: '9007199254740993' });
    expect(requests()).toEqual([]);
  });
});

describe('what is missing from a plan is said in it', () => {
  test('a profile that selects no cluster is a warning, unless it is a prerequisite or is only out of view', async () => {
    const fleet = await fleetOn(servers);
    const { hub, namespace: ns } = fleet;
    await hub.apply([...fleet.member('eu'), ...fleet.member('us', { labels: { region: 'us' } })]);
    const selecting = (name, matchLabels, more) =>
      fleet.profile({ clusterSelector: { matchLabels }, ...more }, { name });
    const slip = selecting('slip', { fleet: 'nowhere' });
    const sound = [selecting('base', {}), selecting('us-only', { fleet: ns, region: 'us' }, { dependsOn: ['base'] })];
    hub.write({ 'slip.yaml': [slip], 'sound.yaml': sound });
    const planned = (...flags) => hub.plan(['--fail-on', 'no-cluster-selected', 'fleet', ...flags]);
    expect((await planned('-f', 'sound.yaml', '--cluster', `${ns}/eu`)).status).toBe(0);

    const warning = { code: 'no-cluster-selected', runWide: true, object: { name: 'slip' } };
    const { status, plan } = await planned('-f', 'sound.yaml', '-f', 'slip.yaml');
    expect([status, plan.targets.length, plan.targets[0].problems.at(-1)]).toMatchObject([4, 2, warning]);
    expect(await planned('-f', 'slip.yaml')).toMatchObject({
      status: 4,
      target: { placeholder: true, problems: [warning] },
    });
  });

  test('what may not be listed is unchecked, and trips the gates that it could have', async () => {
    const fleet = await fleetOn(servers);
    const { hub, eu, namespace: ns } = fleet;
    const { env } = await asGetter(eu);
    const { token } = parseYaml(fs.readFileSync(env.KUBECONFIG, 'utf8'), 'kubeconfig').users[0].user;
    const own = fleet.profile({}, { kind: 'Profile', name: 'own' });
    const summary = fleet.summary('eu', { kinds: ['ConfigMap.v1.'] });
    await hub.apply([
      ...fleet.member('eu', { kubeconfig: kubeconfigOf(servers.eu, { user: { token } }) }),
      summary,
      own,
    ]);
    hub.write({ 'profile.yaml': [fleet.profile({})] });
    const under = (gate) => hub.plan(['--fail-on', gate, 'fleet', '-n', ns, '-f', 'profile.yaml']);
    expect(await under('delete')).toMatchObject({
      status: 4,
      target: { unchecked: [{ reason: 'no permission to list configmaps in all namespaces' }] },
    });
    expect((await under('loses-data')).status).toBe(0);

    const tenant = await asReader(hub, 'namespace');
    const asTenant = (...flags) => hub.plan(['--fail-on', 'exposes-service', 'fleet', '-n', ns, ...flags], tenant);
    const { status, target } = await asTenant();
    expect([status, target.unchecked.at(-1)]).toMatchObject([
      4,
      { what: expect.stringContaining('ClusterProfiles'), runWide: true },
    ]);
    expect((await asTenant('--profile', 'Profile/own')).status).toBe(0);
  });
});

describe('charts', () => {
  test('a release that is up to date is left alone, drift and all, unless its patches change', async () => {
    const fleet = await fleetOn(servers);
    const repository = await serveCharts([web]);
    await fleet.install(fleet.eu, web, { replicas: 2 });
    await fleet.eu.kubectl(['patch', 'deployment', 'web', '-p', '{"spec":{"replicas":7}}']);
    const helmCharts = [fleet.release(repository, web, { values: 'replicas: 2' })];
    await fleet.hub.apply([
      ...fleet.member('eu'),
      fleet.profile({ helmCharts }),
      fleet.summary('eu', { releases: ['web'] }),
    ]);
    const { status, target } = await plan(fleet, '--detailed-exitcode');
    expect([status, target.releases[0].action, changesOf(target), repository.requests]).toEqual([0, 'none', [], []]);
    expect(target.drift).toMatchObject([{ name: 'web', fields: [{ path: 'spec.replicas', desired: 2, live: 7 }] }]);

    const patches = [{ target: { kind: 'Deployment' }, patch: '- { op: add, path: /spec/minReadySeconds, value: 9 }' }];
    const pathsWith = async (more) => {
      await fleet.hub.apply([fleet.profile({ helmCharts, patches, ...more })]);
      return (await plan(fleet)).changes
        .flatMap(({ fields }) => fields.map((field) => `${field.path}=${field.after}`))
        .sort();
    };
    expect(await pathsWith({})).toEqual(['spec.minReadySeconds=9', 'spec.replicas=2']);
    expect(await pathsWith({ driftExclusions: [{ paths: ['/spec/replicas'] }], extraLabels: { team: 'a' } })).toEqual([
      'metadata.labels.team=a',
      'spec.minReadySeconds=9',
    ]);
  });

  test('a patch that deletes an object upgrades a release that is otherwise up to date', async () => {
    const fleet = await fleetOn(servers);
    const repository = await serveCharts([web2]);
    await fleet.install(fleet.eu, web2);
    const patch = JSON.stringify({ $patch: 'delete', apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' } });
    await fleet.hub.apply([
      ...fleet.member('eu'),
      fleet.profile({
        helmCharts: [fleet.release(repository, web2)],
        patches: [{ target: { kind: 'Service' }, patch }],
      }),
      fleet.summary('eu', { releases: ['web'] }),
    ]);
    const { target } = await plan(fleet);
    expect([target.problems, target.releases[0].action, changesOf(target)]).toEqual([
      [],
      'upgrade',
      ['delete Service web'],
    ]);
  });

  test("a chart may use an earlier chart's kinds and namespace", async () => {
    const fleet = await fleetOn(servers);
    const crds = chart('crds', '1.0.0', [definition('gadgets.example', 'Gadget', 'Namespaced', 'v1')]);
    const user = chart('user', '1.0.0', [
      { apiVersion: 'gadgets.example/v1', kind: 'Gadget', metadata: { name: 'one' } },
    ]);
    const repository = await serveCharts([crds, user]);
    const releaseNamespace = `new-${fleet.namespace}`;
    const helmCharts = [crds, user].map((each) => fleet.release(repository, each, { releaseNamespace }));
    await fleet.hub.apply([...fleet.member('eu'), fleet.profile({ helmCharts })]);
    const { status, target } = await plan(fleet);
    expect(changesOf(target)).toEqual([
      `create Namespace ${releaseNamespace}`,
      'create CustomResourceDefinition gadgets.gadgets.example',
      'create Gadget one',
    ]);
    expect([status, target.problems.filter(({ severity }) => severity === 'error')]).toEqual([0, []]);
  });

  test('a refused chart stops the next, unless continueOnError; policies go on', async () => {
    const fleet = await fleetOn(servers);
    const repository = await serveCharts([web, echo]);
    const spec = {
      helmCharts: [fleet.release(repository, web, { values: 'replicas: -1' }), fleet.release(repository, echo)],
      policyRefs: [ref('policies')],
    };
    await fleet.hub.apply([
      ...fleet.member('eu'),
      policies('policies', [configMap('note', {}, { namespace: fleet.namespace })]),
    ]);
    for (const [continueOnError, second] of [
      [false, 'not-reached'],
      [true, 'applied'],
    ]) {
      await fleet.hub.apply([fleet.profile({ ...spec, continueOnError })]);
      const { status, changes } = await plan(fleet);
      expect([status, ...changes.map(({ outcome }) => outcome)]).toEqual([3, 'rejected', second, 'applied']);
    }
  });

  test("a repository's password is in no argument and no output, right or wrong", async () => {
    const fleet = await fleetOn(servers);
    const { hub } = fleet;
    const repository = await serveCharts([echo], { login: 'ci:right-horse' });
    const real = toolchain()
      .paths[4].split(path.delimiter)
      .map((folder) => path.join(folder, 'helm'))
      .find((file) => fs.existsSync(file));
    hub.write({ 'spy-helm': `#!/bin/sh\necho "$@" >> '${hub.dir}/arguments'\nexec '${real}' "$@"\n` });
    const byUrl = fleet.release({ url: repository.url.replace('//', '//ci:wrong-horse@') }, echo, {
      releaseName: 'other',
    });
    const bySecret = fleet.release(repository, echo, { registryCredentialsConfig: { credentials: { name: 'login' } } });
    await hub.apply([
      ...fleet.member('eu'),
      secret('login', { username: 'ci', password: 'right-horse' }),
      fleet.profile({ helmCharts: [bySecret, byUrl] }),
    ]);
    const { status, target, stdout, stderr } = await hub.plan(['fleet', '-n', fleet.namespace], {
      env: { HELM_BIN: `${hub.dir}/spy-helm` },
    });
    expect([status, changesOf(target), codesOf(target)]).toEqual([1, ['create ConfigMap echo'], ['chart-unavailable']]);
    expect(target.problems[0].message).toContain('401');
    const seen = fs.readFileSync(`${hub.dir}/arguments`, 'utf8');
    expect(seen).toMatch(/^pull .*source\/echo$/m);
    expect(seen + stdout + stderr).not.toContain('horse');
  });

  test.for([3, 4])('an OCI chart comes from a real registry, with a login, under Helm %i', async (helm, { skip }) => {
    programOrSkip(skip, 'docker-registry');
    const fleet = await fleetOn(servers, { helm });
    const login = { username: 'ci', password: 'oci-horse' };
    const host = await serveRegistry([web2], login, fleet.eu);
    const registryCredentialsConfig = { credentials: { name: 'login' }, plainHTTP: true };
    await fleet.hub.apply([
      ...fleet.member('eu'),
      {
        ...secret('login', { '.dockerconfigjson': JSON.stringify({ auths: { [host]: login } }) }),
        type: 'kubernetes.io/dockerconfigjson',
      },
      fleet.profile({
        helmCharts: [
          fleet.release({ url: `oci://${host}/charts` }, web2, { chartName: 'web', registryCredentialsConfig }),
        ],
      }),
    ]);
    const { status, target } = await plan(fleet);
    expect([status, target.problems, changesOf(target)]).toEqual([
      0,
      [],
      ['create Service web', 'create Deployment web'],
    ]);
  });
});

describe('warns of', () => {
  async function warningsOn(fleet, objects) {
    await fleet.hub.apply([...fleet.member('eu'), ...objects]);
    const { status, target } = await plan(fleet);
    expect(status).toBe(0);
    return [codesOf(target), changesOf(target)];
  }

  test('an object and values that a release, left alone, does not get back or drop', async () => {
    const fleet = await fleetOn(servers);
    const repository = await serveCharts([web2]);
    await fleet.install(fleet.eu, web2, { replicas: 2 });
    await fleet.eu.kubectl(['delete', 'service', 'web']);
    const profile = fleet.profile({ helmCharts: [fleet.release(repository, web2)] });
    expect(await warningsOn(fleet, [profile])).toEqual([['release-object-missing', 'values-kept'], []]);
  });

  test("a chart's signature, which is not checked", async () => {
    const fleet = await fleetOn(servers);
    const provenanceVerification = { keyringSecretRef: { name: 'keys' } };
    const helmCharts = [fleet.release(await serveCharts([echo]), echo, { provenanceVerification })];
    expect(await warningsOn(fleet, [fleet.profile({ helmCharts })])).toEqual([
      ['signature-unchecked'],
      ['create ConfigMap echo'],
    ]);
  });

  test('a OneTime profile that has had its one time', async () => {
    const fleet = await fleetOn(servers);
    fleet.hub.write({ 'pr.yaml': [fleet.profile({ syncMode: 'OneTime', policyRefs: [ref('policies')] })] });
    await fleet.hub.apply([...fleet.member('eu'), policies('policies', [configMap('note')]), fleet.summary('eu')]);
    const { target } = await plan(fleet, '-f', 'pr.yaml');
    expect([codesOf(target), changesOf(target)]).toEqual([['deployed-once'], []]);
  });

  test('an object that moves to another API version', async () => {
    const fleet = await fleetOn(servers);
    const scaler = (version) => ({
      apiVersion: `autoscaling/${version}`,
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'web', namespace: fleet.namespace },
      spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
    });
    await fleet.deploy(fleet.eu, [scaler('v1')]);
    const [codes] = await warningsOn(fleet, [
      policies('policies', [scaler('v2')]),
      fleet.profile({ policyRefs: [ref('policies')] }),
      fleet.summary('eu', { kinds: ['HorizontalPodAutoscaler.v1.autoscaling'] }),
    ]);
    expect(codes).toEqual(['stale-api-version']);
  });
});

describe('policies and kustomizations', () => {
  test('come from archives, Flux sources and URLs, with values and patches', async () => {
    const fleet = await fleetOn(servers);
    const { hub, namespace: ns } = fleet;
    const overlay = archive({
      'shared/settings.yaml':
        'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: settings }\ndata: { region: \'{{ .Region | replace "e" "E" }}\', size: "{{ .Size }}" }',
      'prod/kustomization.yaml': { resources: ['../shared/settings.yaml'], namePrefix: 'prod-' },
    });
    const git = archive({
      'deploy/a.yaml': [configMap('from-git', { drop: 'x' }, { namespace: ns })],
      'other/b.yaml': [configMap('unwanted')],
    });
    const flux = chart('echo', '0.1.0', [configMap('from-flux-chart')]);
    const { url } = await serveCharts([], {
      files: {
        '/git.tgz': git,
        '/chart.tgz': flux.bytes,
        '/plain.yaml': stream([configMap('from-url', {}, { namespace: ns })]),
      },
    });
    const source = (name) => ({
      apiVersion: 'source.toolkit.fluxcd.io/v1',
      kind: 'GitRepository',
      metadata: { name },
      status: { artifact: { url: `${url}/${name}.tgz` } },
    });
    await hub.apply([
      ...fleet.member('eu'),
      source('git'),
      source('chart'),
      { ...configMap('overlay'), binaryData: { 'kustomize.tar.gz': overlay.toString('base64') } },
      configMap('plain', { Size: 'plain' }),
      configMap('templated', { Size: '{{ .Cluster.kind }}' }, TEMPLATE),
      fleet.profile({
        helmCharts: [{ repositoryURL: `gitrepository://${ns}/chart/echo`, releaseName: 'echo', releaseNamespace: ns }],
        policyRefs: [
          { kind: 'GitRepository', name: 'git', path: './deploy/' },
          { remoteURL: { url: `${url}/plain.yaml` } },
          ref('absent', { optional: true }),
        ],
        kustomizationRefs: [
          ref('overlay', {
            path: 'prod',
            targetNamespace: ns,
            values: { Region: '{{ .Cluster.metadata.name }}' },
            valuesFrom: [ref('plain'), ref('templated')],
          }),
        ],
        patches: [
          { target: { name: 'from-.*' }, patch: '- { op: add, path: /immutable, value: true }' },
          { target: { name: 'from-(git|url)' }, patch: '- { op: remove, path: /data/drop }' },
        ],
      }),
    ]);
    const { target, changes } = await plan(fleet);
    expect(target.problems).toEqual([]);
    expect(changes.map(({ name, namespace, after }) => [name, namespace, after.data, after.immutable])).toEqual([
      ['from-flux-chart', ns, undefined, true],
      ['from-git', ns, undefined, true],
      ['from-url', ns, undefined, true],
      ['prod-settings', ns, { region: 'Eu', size: 'plain' }, undefined],
    ]);
    expect(afterOf(target, 'prod-settings').metadata.labels).toEqual({ 'projectsveltos.io/reason': 'Kustomize' });
  });

  test('templates see management resources and the infrastructure provider; Local objects are planned there', async () => {
    const fleet = await fleetOn(servers);
    const { hub, namespace: ns } = fleet;
    const text = stream([
      configMap(
        'facts',
        { zone: '{{ .InfrastructureProvider.spec.zone }}', colour: '{{ getField `Paint` `data.colour` }}' },
        { namespace: ns },
      ),
    ]);
    await hub.apply([
      secret('eu-kubeconfig', { value: kubeconfigOf(servers.eu) }),
      {
        apiVersion: 'cluster.x-k8s.io/v1beta1',
        kind: 'Cluster',
        metadata: { name: 'eu' },
        spec: { infrastructureRef: { apiGroup: 'infrastructure.cluster.x-k8s.io', kind: 'DockerCluster', name: 'eu' } },
        status: { initialization: { controlPlaneInitialized: true } },
      },
      {
        apiVersion: 'infrastructure.cluster.x-k8s.io/v1beta1',
        kind: 'DockerCluster',
        metadata: { name: 'eu' },
        spec: { zone: 'z9' },
      },
      {
        apiVersion: 'lib.projectsveltos.io/v1beta1',
        kind: 'ClusterSet',
        metadata: { name: ns },
        status: { selectedClusterRefs: [{ kind: 'Cluster', namespace: ns, name: 'eu' }] },
      },
      configMap('paint-eu', { colour: 'teal' }),
      policies('facts', text, TEMPLATE),
      policies('local', [configMap('here', {}, { namespace: ns })]),
      fleet.profile({
        setRefs: [ns],
        templateResourceRefs: [{ identifier: 'Paint', resource: ref('paint-{{ .Cluster.metadata.name }}') }],
        policyRefs: [ref('facts'), ref('local', { deploymentType: 'Local' })],
      }),
    ]);
    const [remote, local] = (await plan(fleet)).plan.targets;
    expect(afterOf(remote, 'facts').data).toEqual({ zone: 'z9', colour: 'teal' });
    expect([local.cluster, changesOf(local)]).toEqual([`${ns}/eu (management)`, ['create ConfigMap here']]);
  });

  test('an object of an unknown kind fails, and an immutable change is a replacement under force', async () => {
    const fleet = await fleetOn(servers);
    const frozen = (value) => ({ ...configMap('frozen', { value }, { namespace: fleet.namespace }), immutable: true });
    await fleet.deploy(fleet.eu, [frozen('old')]);
    await fleet.hub.apply([
      ...fleet.member('eu'),
      policies('policies', [
        frozen('new'),
        { apiVersion: 'absent.example/v1', kind: 'Absent', metadata: { name: 'one' } },
      ]),
      fleet.profile({ policyRefs: [ref('policies', { force: true })] }),
    ]);
    const { status, target } = await plan(fleet);
    expect([status, changesOf(target), codesOf(target)]).toEqual([
      3,
      ['replace ConfigMap frozen', 'create Absent one'],
      ['missing-kind'],
    ]);

    await fleet.hub.apply([fleet.profile({ policyRefs: [ref('policies', { force: true })], dependsOn: ['crds'] })]);
    const waiting = await plan(fleet);
    expect([waiting.status, codesOf(waiting.target)]).toEqual([0, ['dependency-pending']]);
    expect(waiting.changes[1].unverified).toBeDefined();
  });

  test('the lower tier wins an object or a release, from a deployed profile and from another new one', async () => {
    const fleet = await fleetOn(servers);
    const { hub, namespace: ns } = fleet;
    const repository = await serveCharts([echo]);
    const note = configMap('note', { by: 'new' }, { namespace: ns });
    await fleet.deploy(fleet.eu, [configMap('note', { by: 'old' })], { owner: 'holder', tier: 50 });
    const spec = { policyRefs: [ref('policies')], helmCharts: [fleet.release(repository, echo)] };
    await hub.apply([
      ...fleet.member('eu'),
      policies('policies', [note]),
      fleet.summary('eu', { profile: 'holder', tier: 50, releases: ['echo'] }),
    ]);
    const outcomes = async (...tiers) => {
      hub.write({ 'pr.yaml': tiers.map((tier) => fleet.profile({ ...spec, tier }, { name: `tier-${tier}` })) });
      const {
        status,
        plan: { targets },
      } = await plan(fleet, '-f', 'pr.yaml');
      return [
        status,
        ...targets.map(({ releases, changes, problems }) => [
          releases[0].action,
          changes.at(-1).outcome,
          problems[0]?.message,
        ]),
      ];
    };
    expect(await outcomes(50)).toEqual([
      3,
      ['conflict', 'rejected', `the release ${ns}/echo is managed by ClusterProfile/holder, at tier 50`],
    ]);
    expect(await outcomes(49, 10)).toEqual([
      3,
      ['install', 'applied', undefined],
      ['conflict', 'rejected', `the release ${ns}/echo is managed by ClusterProfile/tier-10, at tier 10`],
    ]);
  });
});

test('what comes out of Secrets is masked in every view: old and new, short and derived', async () => {
  const fleet = await fleetOn(servers);
  const { hub, namespace: ns } = fleet;
  const repository = await serveCharts([echo]);
  await fleet.install(fleet.eu, echo, { pin: 'Q7', dropped: 'Z3x', colour: 'red' });
  await fleet.deploy(fleet.eu, [configMap('stale', { code: 'K4' })], { kind: 'Secret' });
  const values = 'colour: blue\nshout: {{ (getResource "S").data.word | b64dec | upper | trunc 5 }}';
  await hub.apply([
    ...fleet.member('eu'),
    profileSecret('values', { 'values.yaml': 'pin: W9\nflag: true\nnumber: 7391' }),
    secret('word', { word: 'xyzzyplugh' }),
    profileSecret('objects', { 'all.yaml': stream([configMap('hidden', { code: 'J8' }, { namespace: ns })]) }),
    fleet.profile({
      templateResourceRefs: [{ identifier: 'S', resource: { kind: 'Secret', name: 'word' } }],
      helmCharts: [fleet.release(repository, echo, { values, valuesFrom: [{ kind: 'Secret', name: 'values' }] })],
      policyRefs: [{ kind: 'Secret', name: 'objects' }],
    }),
  ]);
  const SECRETS = /\b(Q7|W9|Z3x|K4|J8|7391|XYZZY|xyzzyplugh)\b/g;
  const { target, stdout } = await plan(fleet);
  expect(stdout.match(SECRETS)).toBeNull();
  expect(changesOf(target)).toEqual(['update ConfigMap echo', 'create ConfigMap hidden', 'delete ConfigMap stale']);
  const masked = '(sensitive)';
  expect(parseYaml((await show(fleet, '--values')).stdout, 'values')).toEqual({
    colour: 'blue',
    pin: '(sensitive, new)',
    flag: masked,
    number: masked,
    shout: masked,
  });
  const shown = await show(fleet, '--raw-diff', '--show-secrets');
  expect(new Set(shown.stdout.match(SECRETS))).toEqual(new Set(['Q7', 'W9', 'Z3x', 'K4', 'J8', '7391', 'XYZZY']));
});

test('values from a Secret stay masked when a pull request drops that Secret', async () => {
  const fleet = await fleetOn(servers);
  const repository = await serveCharts([echo]);
  await fleet.install(fleet.eu, echo, { colour: 'red', word: 'plugh' });
  const profile = (more) => fleet.profile({ helmCharts: [fleet.release(repository, echo, more)] });
  await fleet.hub.apply([
    ...fleet.member('eu'),
    profile({ values: 'colour: red', valuesFrom: [{ kind: 'Secret', name: 'deleted' }] }),
  ]);
  fleet.hub.write({ 'pr.yaml': [profile({ values: 'colour: blue' })] });
  const { target, stdout } = await plan(fleet, '-f', 'pr.yaml');
  expect(target.releases[0].before.values).toEqual({ colour: 'red', word: '(sensitive)' });
  expect(stdout).not.toContain('plugh');
});

describe('what cannot be planned is named, and costs only its own target', () => {
  test('clusters', async () => {
    const fleet = await fleetOn(servers);
    const { hub, namespace: ns } = fleet;
    const silent = net.createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
    await once(silent, 'listening');
    onTestFinished(() => void silent.close());
    hub.write({
      login: `#!/bin/sh\ntouch '${hub.dir}/ran'\necho '${JSON.stringify({ apiVersion: 'client.authentication.k8s.io/v1', kind: 'ExecCredential', status: { token: servers.eu.tokens.planner } })}'`,
    });
    const exec = {
      apiVersion: 'client.authentication.k8s.io/v1',
      command: `${hub.dir}/login`,
      interactiveMode: 'Never',
    };
    const [labels, kubeconfig] = [{ zone: 'z' }, kubeconfigOf(servers.eu)];
    await hub.apply([
      ...fleet.member('eu', { labels }),
      ...fleet.member('us'),
      ...fleet.member('cloud', { labels, kubeconfig, spec: { workloadIdentity: { provider: 'AWS' } } }),
      ...fleet.member('exec', { labels, kubeconfig: kubeconfigOf(servers.eu, { user: { exec } }) }),
      ...fleet.member('new', { labels, kubeconfig, ready: false }),
      ...fleet.member('paused', { labels, kubeconfig, spec: { paused: true } }),
      ...fleet.member('pull', { labels, kubeconfig, spec: { pullMode: true } }),
      ...fleet.member('secretless', { labels, kubeconfig, spec: { kubeconfigName: 'absent' } }),
      policies(
        'policies',
        [configMap('zone', { zone: '{{ .Cluster.metadata.labels.zone }}' }, { namespace: ns })],
        TEMPLATE,
      ),
      fleet.profile({ policyRefs: [ref('policies')] }),
    ]);
    const {
      status,
      plan: { targets },
    } = await plan(fleet);
    expect(
      targets.map((target) => [
        target.cluster.split('/')[1],
        target.complete,
        changesOf(target).length,
        ...codesOf(target),
      ]),
    ).toEqual([
      ['cloud', false, 0, 'workload-identity'],
      ['eu', true, 1],
      ['exec', false, 0, 'invalid-kubeconfig'],
      ['new', true, 0, 'cluster-not-ready'],
      ['paused', true, 1, 'cluster-paused'],
      ['pull', false, 0, 'pull-mode'],
      ['secretless', false, 0, 'kubeconfig-not-found'],
      ['us', false, 0, 'template-missing-key'],
    ]);
    expect(targets.at(-1).problems[0].message).toMatch(
      new RegExp(`no entry for key "zone" \\(ClusterProfile/${ns} on ${ns}/us\\)`),
    );
    expect([status, fs.existsSync(`${hub.dir}/ran`)]).toEqual([1, false]);
    expect((await plan(fleet, '--cluster', 'exec', '--trust-kubeconfigs')).status).toBe(0);

    await hub.apply(
      fleet.member('slow', {
        kubeconfig: kubeconfigOf(servers.eu, { cluster: { server: `https://127.0.0.1:${silent.address().port}` } }),
      }),
    );
    const slow = await plan(fleet, '--cluster', 'slow,new', '--timeout', '2s', '--concurrency', '1');
    expect([slow.status, ...slow.plan.targets.map(codesOf)]).toEqual([1, ['cluster-not-ready'], ['timed-out']]);
  });

  test('parts of a profile, none of which makes what it once deployed look stale', async () => {
    const fleet = await fleetOn(servers);
    const { hub, namespace: ns } = fleet;
    const repository = await serveCharts([echo]);
    await fleet.deploy(fleet.eu, [configMap('from-lua')], { from: 'lua' });
    await hub.apply([
      ...fleet.member('eu'),
      policies('lua', 'function evaluate() end', { annotations: { 'projectsveltos.io/lua': 'true' } }),
      policies('good', [configMap('good', {}, { namespace: ns })]),
      secret('opaque', { a: 'b' }),
      {
        apiVersion: 'source.toolkit.fluxcd.io/v1',
        kind: 'GitRepository',
        metadata: { name: 'git' },
        status: { artifact: { url: `${repository.url}/absent.tgz` } },
      },
      fleet.profile({
        policyRefs: [
          ref('lua'),
          ref('good'),
          ref('absent'),
          { kind: 'Secret', name: 'opaque' },
          { kind: 'GitRepository', name: 'git' },
          { remoteURL: { url: 'oci://127.0.0.1/policies' } },
        ],
        helmCharts: [
          fleet.release(repository, echo, { chartVersion: '9.9.9', values: 'a: 1' }),
          fleet.release({ url: hub.dir }, web),
          fleet.release(repository, echo, { releaseName: 'list', values: '[1]' }),
        ],
      }),
    ]);
    const { status, target } = await plan(fleet);
    expect([status, target.complete, changesOf(target)]).toEqual([1, false, ['create ConfigMap good']]);
    expect(codesOf(target)).toEqual([
      'lua-unsupported',
      'reference-not-found',
      'invalid-reference',
      'source-unreachable',
      'source-unsupported',
      'chart-unavailable',
      'invalid-chart-source',
      'invalid-values',
    ]);
    expect(target.releases[0].after.values).toEqual({ a: 1 });
  });

  test('a Local reference, where --clusters names no management cluster', async () => {
    const fleet = await fleetOn(servers);
    const policyRefs = [ref('policies', { deploymentType: 'Local', namespace: 'default' })];
    fleet.eu.write({
      'profile.yaml': [
        fleet.profile({ clusterSelector: { matchLabels: { env: 'prod' } }, policyRefs }),
        policies('policies', [configMap('note')], { namespace: 'default' }),
      ],
      'clusters.yaml': 'clusters: [{ name: eu, labels: { env: prod } }]',
    });
    const { status, plan } = await fleet.eu.plan(['fleet', '-f', 'profile.yaml', '--clusters', 'clusters.yaml']);
    expect([status, plan.targets.flatMap(codesOf)]).toEqual([1, ['no-management-cluster']]);
  });

  test.for([
    [['--profile', 'kyverno'], 'Write ClusterProfile/kyverno or Profile/kyverno'],
    [['--profile', 'ClusterProfile/absent'], 'there is no profile ClusterProfile/absent'],
    [['--cluster', 'absent'], 'no cluster fits --cluster absent'],
    [['--clusters', 'clusters.yaml'], 'it needs -f'],
    [['--base', 'HEAD'], '--base needs -f'],
  ])('kplan fleet %j is refused', async ([args, message]) => {
    const fleet = await fleetOn({ management: servers.management });
    expect(await fleet.hub.kplan(['fleet', ...args])).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});

test('clusters with the same values share one render of a chart, and one with others gets its own', async () => {
  const fleet = await fleetOn(servers);
  const repository = await serveCharts([echo]);
  const member = (name, zone) => fleet.member(name, { kubeconfig: kubeconfigOf(servers.eu), labels: { zone } });
  const release = { ...fleet.release(repository, echo), values: 'zone: {{ .Cluster.metadata.labels.zone }}' };
  await fleet.hub.apply([
    ...member('a', 'north'),
    ...member('b', 'north'),
    ...member('c', 'south'),
    fleet.profile({ helmCharts: [release] }),
  ]);
  const spy = spyHelm();
  const { targets } = (await fleet.hub.plan(['fleet', '--namespace', fleet.namespace], spy)).plan;
  expect(targets.map((target) => afterOf(target, 'echo').data.zone)).toEqual(['north', 'north', 'south']);
  expect(spy.verbs().filter((verb) => verb === 'upgrade')).toHaveLength(2);
});

test("a profile's later chart finds the cluster as the earlier one leaves it", async () => {
  const fleet = await fleetOn(servers);
  const first = chart('first', '1.0.0', stream([configMap('settings', { colour: 'red' }), service('api')]));
  const copying = (name, kind, from, field) =>
    chart(
      name,
      '1.0.0',
      `
apiVersion: v1
kind: ConfigMap
metadata: { name: ${name} }
data:
  found: {{ (lookup "v1" "${kind}" .Release.Namespace "${from}").${field} | quote }}
  listed: {{ len (lookup "v1" "${kind}" .Release.Namespace "").items | quote }}
`,
    );
  const charts = [
    first,
    copying('second', 'ConfigMap', 'settings', 'data.colour'),
    copying('third', 'Service', 'api', 'spec.clusterIP'),
  ];
  const repository = await serveCharts(charts);
  await fleet.hub.apply([
    ...fleet.member('eu'),
    fleet.profile({ helmCharts: charts.map((one) => fleet.release(repository, one)) }),
  ]);

  const { status, target } = await plan(fleet);
  expect(status).toBe(0);
  const changeOf = (name) => target.changes.find((change) => change.name === name);
  expect(changeOf('second').after.data).toEqual({ found: 'red', listed: '1' });
  expect(changeOf('second').unverified).toBeUndefined();
  expect(changeOf('third').unverified).toContain('an earlier deploy writes');
  expect(target.changes.filter(({ kind }) => kind === 'Namespace')).toHaveLength(1);
});
