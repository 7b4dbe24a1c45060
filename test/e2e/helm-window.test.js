// What a chart sees of the cluster while kplan renders it, against what it sees in the real command.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { watchRequests } from '../support/audit.js';
import { archive, chart, serveCharts } from '../support/chart-repository.js';
import { useCluster, workspace } from '../support/cluster.js';
import { CANARY, expectFaithfulPlan } from '../support/fidelity.js';
import { chartFiles, stream } from '../support/folders.js';
import { configMap, secret } from '../support/objects.js';
import { proxyBefore, sendStatus } from '../support/servers.js';
import { spyHelm } from '../support/spy-helm.js';
import { definition, widget } from '../support/widgets.js';

const cluster = useCluster();
const INSTALL = ['helm', 'install', 'app', './new'];
const UPGRADE = ['helm', 'upgrade', 'app', './new'];
const codes = ({ target }) => target.problems.map(({ code }) => code);
const lookup = (kind, name, namespace = '.Release.Namespace') => `(lookup "v1" "${kind}" ${namespace} "${name}")`;

/** A template of the ConfigMap "seen", which holds what each expression comes to. */
function showing(expressions) {
  const lines = Object.entries(expressions).map(([key, code]) => `  ${key}: {{ ${code} | toString | quote }}\n`);
  return `---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: seen}\ndata:\n${lines.join('')}`;
}
const seenIn = ({ changes }) => changes.find(({ name }) => name === 'seen');

describe.each([3, 4])('Helm %i', (helm) => {
  const fresh = (template, files) => workspace(cluster, { helm, files: { ...chartFiles('new', template), ...files } });
  async function installed(template, files) {
    const work = await fresh(template, { ...chartFiles('old', [configMap('a')]), ...files });
    await work.helm(['install', 'app', './old']);
    return work;
  }
  const throughProxy = (work, proxy) => ({ KUBECONFIG: proxy.kubeconfig({ context: { namespace: work.namespace } }) });

  test.each(['aggregated', 'legacy'])('capabilities are the real ones, with %s discovery', async (discovery) => {
    const work = await fresh(
      showing({ apis: 'sortAlpha .Capabilities.APIVersions', version: '.Capabilities.KubeVersion' }),
    );
    const proxy = await proxyBefore(cluster, async ({ headers }, response, forward) => {
      if (discovery !== 'legacy' || !headers.accept?.includes('apidiscovery')) return false;
      const reply = await forward({ headers: { accept: 'application/json' } });
      return response.writeHead(reply.status, reply.headers).end(reply.body);
    });
    const planned = await expectFaithfulPlan(work, INSTALL, { env: throughProxy(work, proxy) });
    expect(seenIn(planned).after.data.apis).toContain('apps/v1/Scale');
  });

  test("lookup sees an object's true owner, though Helm would refuse its own dry run over it", async () => {
    const owner = `${lookup('ConfigMap', 'taken')}.metadata.annotations`;
    const work = await installed(showing({ owner, revision: '.Release.Revision' }) + stream([configMap('taken')]));
    await work.apply(
      [configMap('taken', {}, { annotations: { 'meta.helm.sh/release-name': 'other' } })],
      '--server-side',
    );
    const planned = await expectFaithfulPlan(work, UPGRADE, { fails: true });
    expect(codes(planned)).toContain('ownership');
    expect(seenIn(planned).after.data).toEqual({ owner: 'map[meta.helm.sh/release-name:other]', revision: '2' });
    expect(seenIn(planned).unverified).toBeUndefined();
  });

  test('beside a kind that nothing defines, the render is exact, and does not see that kind', async () => {
    const seen = showing({
      has: '.Capabilities.APIVersions.Has "nowhere.kplan.test/v1"',
      found: `${lookup('ConfigMap', 'a')}.kind`,
      revision: '.Release.Revision',
    });
    const planned = await (await installed(seen + stream([widget('nowhere.kplan.test', {})]))).plan(UPGRADE);
    expect(codes(planned)).toEqual(['missing-kind']);
    expect(seenIn(planned).after.data).toEqual({ has: 'false', found: 'ConfigMap', revision: '2' });
  });

  test('an upgrade may add a kind of a group that the release has never used', async () => {
    const priority = {
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name: `high-${helm}` },
      value: 1,
    };
    expect(codes(await expectFaithfulPlan(await installed([priority]), UPGRADE))).toEqual([]);
  });

  test('a pending revision counts, and a lookup sees the real records', async () => {
    const records = `len ${lookup('Secret', '')}.items`;
    const work = await installed(showing({ revision: '.Release.Revision', isUpgrade: '.Release.IsUpgrade', records }));
    await work.helm(['upgrade', 'app', './old']);
    await work.kubectl(['label', 'secret', 'sh.helm.release.v1.app.v1', 'status=deployed', '--overwrite']);
    await work.kubectl(['label', 'secret', 'sh.helm.release.v1.app.v2', 'status=pending-upgrade', '--overwrite']);
    const planned = await work.plan(UPGRADE);
    expect(codes(planned)).toEqual(['operation-in-progress']);
    expect(seenIn(planned).after.data).toEqual({ revision: '3', isUpgrade: 'true', records: '2' });
  });

  test('a published chart sees the crds/ of the subcharts that its values turn on, packed or not', async () => {
    const [on, off] = ['on', 'off'].map((name) => `${name}${helm}.kplan.test`);
    const packed = (name, group) =>
      chart(name, '1.0.0', [], { files: { 'crds/a.yaml': [definition(group, {})] } }).bytes;
    const dependencies = ['first', 'second'].map((name) => ({ name, version: '1.0.0', condition: `${name}.enabled` }));
    const has = (group) => `.Capabilities.APIVersions.Has "${group}/v1/Widget"`;
    const template = `{{ if not (${has(on)}) }}{{ fail "install the definition first" }}{{ end }}\n`.concat(
      showing({
        hasOff: has(off),
        definition: `(lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "widgets.${on}").spec.group`,
        widgets: `len (lookup "${on}/v1" "Widget" "" "").items`,
      }),
    );
    const bytes = archive({
      ...chartFiles('app', template, { values: { first: { enabled: false }, second: { enabled: false } } }),
      'app/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0', dependencies },
      'app/charts/first-1.0.0.tgz': packed('first', on),
      'app/charts/second-1.0.0.tgz': packed('second', off),
    });
    const { url } = await serveCharts([{ name: 'app', version: '1.0.0', bytes }]);
    const work = await fresh([]);
    // Not run for real: on a busy machine, discovery can lag behind Helm's own look at the capabilities.
    const planned = await work.plan(['helm', 'install', 'app', 'app', '--repo', url, '--set', 'first.enabled=true']);
    expect(planned.changes.map(({ name }) => name)).toEqual([`widgets.${on}`, 'seen']);
    expect(seenIn(planned).after.data).toEqual({ hasOff: 'false', definition: on, widgets: '0' });
  });

  test('what .helmignore leaves out of crds/ is not created', async () => {
    const [kept, ignored] = ['kept', 'ignored'].map((name) => [definition(`${name}${helm}.kplan.test`, {})]);
    const files = { 'new/crds/a.yaml': kept, 'new/crds/draft.yaml': ignored, 'new/.helmignore': 'draft.yaml\n' };
    expect((await (await fresh([], files)).plan(INSTALL)).changes).toMatchObject([{ name: kept[0].metadata.name }]);
  });

  test('a refused lookup fails as it will, and names no window', async () => {
    const work = await fresh(showing({ value: lookup('ConfigMap', 'guarded') }));
    const proxy = await proxyBefore(cluster, ({ url }, response) => {
      if (url.endsWith('/guarded')) sendStatus(response, 403, 'not for you');
      return url.endsWith('/guarded');
    });
    const { status, stderr } = await work.kplan(INSTALL, { env: throughProxy(work, proxy) });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/lookup: not for you/)]);
  });

  test('a cluster that fails a lookup ends the plan with its own error', async () => {
    const work = await fresh(showing({ value: lookup('ConfigMap', 'guarded') }));
    const proxy = await proxyBefore(cluster, ({ url }, response) => {
      if (url.endsWith('/guarded')) sendStatus(response, 401);
      return url.endsWith('/guarded');
    });
    const { status, stderr } = await work.kplan(INSTALL, { env: throughProxy(work, proxy) });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^kplan: .* refused the credentials/)]);
  });

  test('a Secret is masked wherever lookup has found it, in the plan and in an error', async () => {
    const vault = await workspace(cluster);
    await vault.apply([secret('keys', { value: 'CANARY-far-away' })]);
    const namespace = `(printf "%s%s" "test-" "${vault.namespace.slice('test-'.length)}")`;
    const copied = `(${lookup('Secret', 'keys', namespace)}.data.value | b64dec)`;
    const work = await fresh(showing({ innocent: copied }));
    expect((await expectFaithfulPlan(work, INSTALL)).text).toContain('innocent: (sensitive');
    work.write(chartFiles('new', `{{ fail ${copied} }}`));
    const { status, stderr } = await work.kplan(UPGRADE);
    expect([status, stderr]).toEqual([1, expect.not.stringMatching(CANARY)]);
  });

  test("helm's reads reach the cluster once each, by kplan, and its ownership checks not at all", async () => {
    const objects = Array.from({ length: 12 }, (_, index) => configMap(`item-${index}`));
    const twice = showing({ one: lookup('Secret', 'kept'), two: lookup('Secret', 'kept'), drawn: 'randAlpha 20' });
    const work = await fresh(twice + stream(objects));
    const requests = watchRequests(cluster);
    expect(seenIn(await work.plan(INSTALL)).unknown).toEqual(['/data/drawn']);
    const sent = requests().filter(({ user }) => user === 'planner');
    expect(new Set(sent.map(({ agent }) => agent))).toEqual(new Set(['kplan']));
    expect(
      sent.filter(({ verb, resource }) => verb === 'get' && resource).map(({ url }) => path.basename(url)),
    ).toEqual(['kube-system', 'kept']);
    // The second render changes the plan, but no object is dry-run again.
    expect(sent.filter(({ verb, resource }) => resource === 'configmaps' && verb !== 'list')).toHaveLength(13);
  });

  test('a value from the clock is unknown, even once hashed', async () => {
    const work = await installed(showing({ fixed: '"same"', stamp: 'now | unixEpoch | sha256sum' }));
    expect(seenIn(await work.plan(UPGRADE)).unknown).toEqual(['/data/stamp']);
  });

  test('a steady chart takes one dry run, and an unchanged one no second look', async () => {
    const work = await installed(showing({ apps: '.Capabilities.APIVersions.Has "apps/v1"', values: '.Values' }));
    const spy = spyHelm();
    await work.plan([...UPGRADE, '--set', 'a=1'], spy);
    expect(spy.verbs()).toEqual(['upgrade', 'template']);
    const other = spyHelm();
    expect((await work.plan(['helm', 'upgrade', 'app', './old'], other)).changes).toEqual([]);
    expect(other.verbs().filter((verb) => verb === 'upgrade')).toHaveLength(1);
  });

  test('no override leads past the window, which is gone afterwards and has left no trace', async () => {
    const work = await fresh([configMap('a')]);
    const spy = spyHelm();
    const env = {
      ...spy.env,
      HELM_KUBEAPISERVER: cluster.server,
      HELM_KUBETOKEN: cluster.tokens.planner,
      TMPDIR: work.env.HOME,
    };
    const requests = watchRequests(cluster);
    expect((await work.plan([...INSTALL, '--qps=0.01', '--burst-limit=1'], { env })).status).toBe(0);
    expect(requests().filter(({ agent }) => /^helm/i.test(agent))).toEqual([]);
    const files = fs.readdirSync(work.env.HOME, { recursive: true }).join();
    for (const { window } of spy.runs()) {
      await expect(fetch(`${window}/version`)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
      expect(files).not.toContain(path.basename(window));
    }
    expect(spy.runs()).not.toEqual([]);
  });

  test('a downloader plugin is told the real namespace and context, and can read but not write', async () => {
    const get = `#!/bin/sh
kubectl delete configmap settings >/dev/null 2>&1
echo "told: $HELM_NAMESPACE $HELM_KUBECONTEXT $(kubectl config current-context)"
echo "read: $(kubectl get cm settings -o jsonpath={.data.k})"
`;
    const work = await fresh(showing({ told: '.Values.told', read: '.Values.read' }), {
      'plugins/store/plugin.yaml': {
        name: 'store',
        version: '1.0.0',
        downloaders: [{ command: 'get.sh', protocols: ['store'] }],
      },
      'plugins/store/get.sh': get,
    });
    await work.apply([configMap('settings', { k: 'stored' })]);
    const planned = await work.plan([...INSTALL, '-f', 'store://values'], {
      env: { HELM_PLUGINS: path.join(work.dir, 'plugins') },
    });
    const { cluster: context } = planned.target;
    expect(seenIn(planned).after.data).toEqual({ told: `${work.namespace} ${context} ${context}`, read: 'stored' });
    expect(await work.get('configmap', 'settings')).not.toBeNull();
  });

  test('a credential plugin runs once', async () => {
    const work = await fresh(showing({ drawn: 'randAlpha 20' }));
    const apiVersion = 'client.authentication.k8s.io/v1';
    const credential = JSON.stringify({
      apiVersion,
      kind: 'ExecCredential',
      status: { token: cluster.tokens.planner },
    });
    work.write({ 'login.sh': `#!/bin/sh\necho enter your code >&2\necho '${credential}'\n` });
    const exec = { apiVersion, command: path.join(work.dir, 'login.sh'), interactiveMode: 'Never' };
    const KUBECONFIG = cluster.writeKubeconfig({
      user: { token: undefined, exec },
      context: { namespace: work.namespace },
    });
    expect(await work.plan(INSTALL, { env: { KUBECONFIG } })).toMatchObject({ status: 0, stderr: 'enter your code\n' });
  });

  test('each pipe among several files of a --set-file is read once, and used by every render', async () => {
    const work = await fresh(showing({ values: 'toJson .Values', drawn: 'randAlpha 20' }), { 'one.txt': 'one' });
    const planned = await work.plan([...INSTALL, '--set-file', 'a=one.txt,b={one.txt,/dev/stdin},c=one.txt'], {
      input: 'piped',
    });
    expect(JSON.parse(seenIn(planned).after.data.values)).toEqual({ a: 'one', b: ['one', 'piped'], c: 'one' });
  });

  test('an item of a List is no hook, whatever its annotations say', async () => {
    const items = [configMap('listed', {}, { annotations: { 'helm.sh/hook': 'pre-upgrade' } })];
    const work = await fresh([{ apiVersion: 'v1', kind: 'List', items }]);
    expect((await work.plan(INSTALL)).changes).toMatchObject([{ name: 'listed', action: 'create' }]);
    await work.mustRun(INSTALL);
    expect(await work.get('configmap', 'listed')).not.toBeNull();
  });

  test('a rollback over a kept object fails or succeeds as this version has it', async () => {
    const kept = configMap('kept', {}, { annotations: { 'helm.sh/resource-policy': 'keep' } });
    const work = await installed([configMap('a')], chartFiles('old', [configMap('a'), kept]));
    await work.helm(UPGRADE.slice(1));
    const planned = await work.plan(['helm', 'rollback', 'app', '1']);
    const real = await work.run(['helm', 'rollback', 'app', '1']);
    expect(codes(planned)).toEqual(real.status === 0 ? [] : ['not-in-release']);
  });
});

test('a helm that reads more than its ownership checks in their way leaves the objects unverified', async () => {
  const work = await workspace(cluster, { files: chartFiles('new', [configMap('a')]) });
  const spy = spyHelm(`"${process.execPath}" -e 'fetch(process.argv[1])' "$window/api/v1/secrets.checked/x"`);
  expect((await work.plan(INSTALL, spy)).changes[0].unverified).toMatch(/lookup may have found too little/);
});

describe.each([3, 4])('a large definition under Helm %i', (helm) => {
  /** Helm's dry run is held back until the server has had one of the definition. */
  async function upgraded(group, note) {
    const large = (description) => [definition(group, { size: { type: 'string', description } })];
    const padding = 'x'.repeat(100_000);
    const files = { ...chartFiles('old', large(padding)), ...chartFiles('new', large(`${note} ${padding}`)) };
    const work = await workspace(cluster, { helm, files });
    await work.helm(['install', 'app', './old']);
    const isOfDefinition = ({ method, url }) => method === 'PATCH' && url.includes(group);
    const proxy = await proxyBefore(cluster, (request) => {
      if (isOfDefinition(request)) work.write({ begun: '' });
      return false;
    });
    const spy = spyHelm(`if [ "$1" = upgrade ]; then
      for _ in $(seq 600); do [ -e begun ] || sleep 0.1; done
      [ -e begun ] || exit 1
    fi`);
    const env = { ...spy.env, KUBECONFIG: proxy.kubeconfig({ context: { namespace: work.namespace } }) };
    const { changes } = await work.plan(UPGRADE, { env });
    const { description } = changes[0].after.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.size;
    const dryRuns = proxy.requests.filter(isOfDefinition).length;
    return { evidence: changes[0].evidence, note: description.split(' ')[0], dryRuns };
  }

  test('is dry-run once, before Helm has ended', async () => {
    expect(await upgraded(`early${helm}.kplan.test`, 'new')).toEqual({ evidence: 'server', note: 'new', dryRuns: 1 });
  });

  test('is dry-run again where helm template has rendered it otherwise', async () => {
    const found = await upgraded(`unlike${helm}.kplan.test`, 'revision-{{ .Release.Revision }}');
    expect(found).toEqual({ evidence: 'server', note: 'revision-2', dryRuns: 2 });
  });

  test('among many as large is dry-run once, and costs no further render', async () => {
    const groups = [1, 2, 3, 4, 5].map((index) => `many${helm}-${index}.kplan.test`);
    const description = `{{ .Values.note }} ${'x'.repeat(100_000)}`;
    const definitions = groups.map((group) => definition(group, { size: { type: 'string', description } }));
    const work = await workspace(cluster, { helm, files: chartFiles('new', definitions) });
    await work.helm(['install', 'app', './new', '--set=note=before']);
    const proxy = await proxyBefore(cluster, () => false);
    const spy = spyHelm('[ "$1" != template ] || touch templated');
    const env = { ...spy.env, KUBECONFIG: proxy.kubeconfig({ context: { namespace: work.namespace } }) };
    const { changes } = await work.plan([...UPGRADE, '--set=note=after'], { env });
    expect(changes.map(({ action, evidence }) => `${action} ${evidence}`)).toEqual(groups.map(() => 'update server'));
    expect(proxy.requests.filter(({ method }) => method === 'PATCH')).toHaveLength(groups.length);
    expect(fs.readdirSync(work.dir)).not.toContain('templated');
  });
});

describe('with --contexts', () => {
  /** Three contexts of one cluster. The first two answer alike; the third gives another ConfigMap "settings". */
  async function planned(template, ...flags) {
    const files = { ...chartFiles('new', template), 'cook.sh': '#!/bin/sh\nsed "s/raw/$HELM_KUBECONTEXT/"\n' };
    const work = await workspace(cluster, { helm: 3, files });
    await work.apply([configMap('settings', { k: 'usual' })]);
    const proxy = await proxyBefore(cluster, ({ url }, response) => {
      if (!url.endsWith('/configmaps/settings')) return false;
      return response.end(JSON.stringify(configMap('settings', { k: 'odd' })));
    });
    const named = (name, file) => {
      const { clusters, users } = JSON.parse(fs.readFileSync(file));
      const contexts = [{ name, context: { cluster: name, user: name, namespace: work.namespace } }];
      work.write({ [name]: { clusters: [{ ...clusters[0], name }], users: [{ ...users[0], name }], contexts } });
      return path.join(work.dir, name);
    };
    const { KUBECONFIG: direct } = work.plannerEnv;
    const KUBECONFIG = [named('a', direct), named('b', direct), named('c', proxy.kubeconfig())].join(path.delimiter);
    const spy = spyHelm();
    const command = ['--contexts', '*', '--concurrency', '2', ...INSTALL, ...flags];
    const { plan } = await work.plan(command, { env: { ...spy.env, KUBECONFIG } });
    return { seen: plan.targets.map(seenIn), dryRuns: spy.verbs().filter((verb) => verb === 'install').length };
  }

  test('clusters share a render, and what it draws at random', async () => {
    const { seen, dryRuns } = await planned(showing({ drawn: 'randAlpha 20' }));
    expect(seen.map(({ unknown }) => unknown)).toEqual(Array(3).fill(['/data/drawn']));
    expect(dryRuns).toBe(2);
  });

  test('a cluster that answers a lookup otherwise gets a render of its own', async () => {
    const { seen, dryRuns } = await planned(showing({ k: `dig "data" "k" "" ${lookup('ConfigMap', 'settings')}` }));
    expect(seen.map(({ after }) => after.data.k)).toEqual(['usual', 'usual', 'odd']);
    expect(dryRuns).toBe(4);
  });

  test('a post-renderer runs for each', async () => {
    const { seen } = await planned(showing({ k: '"raw"' }), '--post-renderer', './cook.sh');
    expect(seen.map(({ after }) => after.data.k)).toEqual(['a', 'b', 'c']);
  });
});
