// `npm run bench [-- ROW…]`: measures kplan on real API servers, beside kubectl diff, and holds each figure to its goal.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import pLimit from 'p-limit';
import { KPLAN } from '../scripts/lib/project.mjs';
import { configMap } from '../test/support/objects.js';
import { inTurns, relay, timed, timedKplan } from './measure.mjs';
import { ARGOCD_ROWS } from './argocd.mjs';
import { FLUX_ROWS } from './flux.mjs';
import { RELEASE_ROWS } from './releases.mjs';
import {
  clearAway,
  clusterAt,
  cwd,
  hasMissed,
  report,
  reportGrowth,
  reportMemory,
  reportRace,
  s,
  save,
  where,
} from './setting.mjs';
import {
  busyNamespace,
  chart,
  CHART_OBJECTS,
  definitions,
  objects,
  RESOURCES,
  secrets,
  stampedDeployments,
} from './workloads.mjs';

/** Applies version 1 of `count` objects, server-side, and gives the arguments that apply version 2. */
async function deployed(cluster, count) {
  const namespace = `n${count}`;
  const { status } = await cluster.request('POST', '/api/v1/namespaces', { body: { metadata: { name: namespace } } });
  await pLimit(16).map(status === 201 ? objects(count, 1) : [], async (body) => {
    const root = body.kind === 'Deployment' ? '/apis/apps/v1' : '/api/v1';
    const url = `${root}/namespaces/${namespace}/${RESOURCES[body.kind]}/${body.metadata.name}?fieldManager=kubectl`;
    const reply = await cluster.request('PATCH', url, {
      body,
      headers: { 'content-type': 'application/apply-patch+yaml' },
    });
    if (reply.status !== 201) throw new Error(reply.body.message);
  });
  return ['--server-side', '-n', namespace, '-f', save(`${namespace}.yaml`, objects(count, 2))];
}

const applying =
  (args, kubeconfig, changes, ...flags) =>
  () =>
    timedKplan(['-o', 'json', ...flags, 'kubectl', 'apply', ...args], where(kubeconfig, { changes }));
const diffing = (args, kubeconfig) => () => timed(['kubectl', 'diff', ...args], where(kubeconfig, { status: 1 }));

/** Installs version 1 of the chart, and gives the arguments that upgrade it to version 2, as an archive. */
async function released({ kubeconfig }, namespaces) {
  for (const version of [1, 2]) {
    for (const [name, content] of Object.entries(chart(version))) save(`shop-${version}/${name}`, content);
  }
  for (const namespace of namespaces) {
    await timed(
      ['helm', 'upgrade', '--install', 'shop', './shop-1', '-n', namespace, '--create-namespace'],
      where(kubeconfig),
    );
  }
  await timed(['helm', 'package', './shop-2'], where());
  return ['shop', 'shop-2.0.0.tgz'];
}

/** A kubeconfig with a context "edge-N" for each of the namespaces, and those contexts' names. */
async function edges(cluster, namespaces) {
  const one = JSON.parse(
    fs.readFileSync(cluster.writeKubeconfig({ cluster: { server: await relay(cluster.port, 40) } })),
  );
  const contexts = namespaces.map((namespace, at) => ({
    name: `edge-${at}`,
    context: { ...one.contexts[0].context, namespace },
  }));
  const file = save('edges.json', JSON.stringify({ ...one, contexts, 'current-context': 'edge-0' }));
  return { kubeconfig: path.join(cwd, file), names: contexts.map(({ name }) => name) };
}

const upgrading =
  (args, kubeconfig, changes, ...flags) =>
  () =>
    timedKplan(['-o', 'json', ...flags, 'helm', 'upgrade', '--install', ...args], where(kubeconfig, { changes }));

/** `helm template | kubectl diff`, for each context, eight at a time. */
const templatingAndDiffing =
  (args, kubeconfig, contexts = ['']) =>
  async () => {
    const started = performance.now();
    await pLimit(8).map(contexts, async (context) => {
      const { stdout: input } = await timed(
        ['helm', 'template', ...args, `--kube-context=${context}`],
        where(kubeconfig),
      );
      const flags = ['--server-side', '--force-conflicts', '--field-manager=helm', `--context=${context}`];
      await timed(['kubectl', 'diff', ...flags, '-f', '-'], where(kubeconfig, { input, status: 1 }));
    });
    return { seconds: (performance.now() - started) / 1000 };
  };

/** Upgrades the chart in each of the namespaces, through a context of its own, 40 ms away. */
async function raceChart(what, namespaces, goal) {
  const cluster = await clusterAt(3);
  const args = await released(cluster, new Set(namespaces));
  const { kubeconfig, names } = await edges(cluster, namespaces);
  const flags = names.length > 1 ? ['--contexts=edge-*'] : [];
  const [ours, theirs] = await inTurns(
    names.length > 1 ? 3 : 5,
    upgrading(args, kubeconfig, CHART_OBJECTS * names.length, ...flags),
    templatingAndDiffing(args, kubeconfig, names),
  );
  reportRace(what, [ours, theirs], goal);
  reportMemory('the same', ours, 300);
}

const ROWS = {
  async startup() {
    const files = ['files', save('old.yaml', objects(6, 1)), save('new.yaml', objects(6, 2))];
    const [bare, ...runs] = await inTurns(
      21,
      ...[
        ['-e', '0'],
        [KPLAN, '--version'],
        [KPLAN, ...files],
      ].map((args) => () => timed([process.execPath, ...args], where())),
    );
    ['kplan --version', 'kplan files, 6 objects'].forEach((what, index) => {
      const ms = Math.round((runs[index].seconds - bare.seconds) * 1000);
      report(what, `${ms} ms more than node -e 0`, ms <= 80, 'at most 80 ms');
    });
  },

  async distant() {
    const cluster = await clusterAt(0);
    const args = await deployed(cluster, 10);
    const far = cluster.writeKubeconfig({ cluster: { server: await relay(cluster.port, 40) } });
    reportRace('10 objects, 40 ms away', await inTurns(5, applying(args, far, 1), diffing(args, far)), 2);
  },

  async chart() {
    await raceChart(`a packaged chart of ${CHART_OBJECTS} objects, 40 ms away`, ['shop'], 3);
  },

  async 'chart-fleet'() {
    await raceChart('that chart on 10 contexts that answer alike', Array(10).fill('shop'), 2.5);
    await raceChart(
      'that chart on 10 contexts that all differ',
      Array.from({ length: 10 }, (_, at) => `shop-${at}`),
      1,
    );
  },

  async 'client-side'() {
    const { kubeconfig } = await clusterAt(0);
    const args = (version) => ['-n', 'default', '-f', save(`client-${version}.yaml`, objects(100, version))];
    await timed(['kubectl', 'apply', ...args(1)], where(kubeconfig));
    reportRace(
      '100 objects, client-side',
      await inTurns(3, applying(args(2), kubeconfig, 5), diffing(args(2), kubeconfig)),
      8,
    );
  },

  async thousand() {
    const cluster = await clusterAt(0);
    const args = await deployed(cluster, 1000);
    const { kubeconfig } = cluster;
    const [exact, estimate, theirs] = await inTurns(
      3,
      applying(args, kubeconfig, 50),
      applying(args, kubeconfig, 50, '--mode=three-way'),
      diffing(args, kubeconfig),
    );
    reportRace('1,000 objects', [exact, theirs], 2.5);
    reportRace('1,000 objects, --mode three-way', [estimate, theirs], 8);
    reportMemory('1,000 objects', exact, 200);
  },

  async 'ten-thousand'() {
    const cluster = await clusterAt(1);
    const [small, large] = await inTurns(
      3,
      applying(await deployed(cluster, 1000), cluster.kubeconfig, 50),
      applying(await deployed(cluster, 10_000), cluster.kubeconfig, 500),
    );
    reportGrowth('10,000 objects against 1,000', small, large);
    reportMemory('10,000 objects', large, 1024);
  },

  async forecast() {
    const cluster = await clusterAt(4);
    const posting = (url) => async (body) => {
      const reply = await cluster.request('POST', url, { body });
      if (reply.status !== 201) throw new Error(reply.body.message);
    };
    const { nodes, pods, manifests } = busyNamespace(5000);
    await pLimit(16).map(nodes, posting('/api/v1/nodes'));
    await pLimit(16).map(pods, posting('/api/v1/namespaces/default/pods'));
    const args = (version) => ['--server-side', '-f', save(`busy-${version}.yaml`, manifests(version))];
    await timed(['kubectl', 'apply', ...args(1)], where(cluster.kubeconfig));
    const planning = (...flags) => applying(args(2), cluster.kubeconfig, undefined, ...flags);
    const [withIt, without] = await inTurns(5, planning(), planning('--no-forecast'));
    const added = { seconds: withIt.seconds - without.seconds };
    report(
      'the forecast, in a namespace of 5,000 pods',
      `adds ${s(added)} to ${s(without)}`,
      added.seconds < 1,
      'under 1 s',
    );
  },

  async crds() {
    const { kubeconfig } = await clusterAt(2);
    for (const version of [1, 2]) {
      save(`crds-${version}/Chart.yaml`, `apiVersion: v2\nname: crds\nversion: ${version}.0.0\n`);
      definitions(version).forEach((object, index) => save(`crds-${version}/templates/${index}.yaml`, [object]));
    }
    await timed(['helm', 'install', 'crds', './crds-1'], where(kubeconfig));
    const args = ['crds', './crds-2'];
    const [ours, theirs] = await inTurns(3, upgrading(args, kubeconfig, 10), templatingAndDiffing(args, kubeconfig));
    const size = (await timed(['helm', 'template', './crds-2'], where())).stdout.length / 1e6;
    reportRace(`a Helm upgrade of ${size.toFixed(1)} MB of CRDs`, [ours, theirs], 1.3);
    reportMemory('the same', ours, 300);
  },

  async contexts() {
    const tally = { open: 0, most: 0 };
    const servers = await Promise.all([0, 1, 2].map(clusterAt));
    const [args] = await Promise.all(servers.map((cluster) => deployed(cluster, 10)));
    const relays = await Promise.all(servers.map(({ port }) => relay(port, 0, tally)));
    const config = {
      clusters: servers.map(({ authority }, at) => ({
        name: `s${at}`,
        cluster: { server: relays[at], 'certificate-authority': authority },
      })),
      users: servers.map(({ tokens }, at) => ({ name: `s${at}`, user: { token: tokens.admin } })),
      contexts: Array.from({ length: 1000 }, (_, at) => ({
        name: `c${1000 + at}`,
        context: { cluster: `s${at % 3}`, user: `s${at % 3}` },
      })),
    };
    const kubeconfig = path.join(cwd, save('contexts.json', JSON.stringify(config)));
    const [small, large] = await inTurns(
      3,
      applying(args, kubeconfig, 100, '--contexts=c10*'),
      applying(args, kubeconfig, 1000, '--contexts=c*'),
    );
    reportGrowth('1,000 contexts against 100', small, large);
    reportMemory('1,000 contexts', large, 1024);
    report('1,000 contexts, connections open at once', `${tally.most}`, tally.most <= 64, 'at most 64');
  },

  async shuffled() {
    const comparing = (count) => {
      // Multiplying by a prime visits every line once, in an order unlike the first.
      const text = (step) => Array.from({ length: count }, (_, at) => `line ${(at * step) % count}\n`).join('');
      const files = [1, 7919].map((step) =>
        save(`lines-${count}-${step}.yaml`, [configMap('a', { text: text(step) })]),
      );
      return () => timedKplan(['-C', '-1', 'files', ...files], where());
    };
    reportGrowth('200,000 shuffled lines against 20,000', ...(await inTurns(3, comparing(20_000), comparing(200_000))));
  },

  async masking() {
    for (const count of [1000, 10_000]) {
      const files = ['old', 'new'].map((side) => save(`secrets-${side}.yaml`, secrets(count)));
      const comparing =
        (...flags) =>
        () =>
          timedKplan([...flags, 'files', ...files], where());
      const [masked, plain] = await inTurns(3, comparing(), comparing('--show-secrets'));
      const ratio = masked.seconds / plain.seconds;
      const what = `${count.toLocaleString('en')} changed Secrets, masked against not`;
      report(what, `${s(masked)} against ${s(plain)}: ${ratio.toFixed(1)}x`, ratio <= 2, 'at most 2x');
    }
  },

  async limits() {
    const laughs = Array.from({ length: 12 }, (_, at) => `l${at + 1}: &l${at + 1} [${Array(9).fill(`*l${at}`)}]\n`);
    const cluster = await clusterAt(0);
    const release = gzipSync(Buffer.alloc(600e6)).toString('base64');
    const labels = { owner: 'helm', name: 'bomb', status: 'deployed', version: '1' };
    await cluster.request('POST', '/api/v1/namespaces/default/secrets', {
      body: { metadata: { name: 'sh.helm.release.v1.bomb.v1', labels }, stringData: { release } },
    });
    const commands = {
      'an endless file': ['files', '/dev/zero', '/dev/null'],
      'an alias bomb': ['files', save('laughs.yaml', `l0: &l0 x\n${laughs.join('')}`), '/dev/null'],
      'a million levels of nesting': ['files', save('deep.yaml', `a: ${'['.repeat(1e6)}`), '/dev/null'],
      'a release record of 600 MB': ['helm', 'uninstall', 'bomb'],
    };
    for (const [what, args] of Object.entries(commands)) {
      const [run] = await inTurns(1, () => timedKplan(args, where(cluster.kubeconfig, { status: 1 })));
      report(
        `refusing ${what}`,
        `${s(run)}, ${run.megabytes} MB`,
        run.seconds < 5 && run.megabytes < 256,
        'under 5 s and 256 MB',
      );
    }
  },

  ...RELEASE_ROWS,
  ...FLUX_ROWS,
  ...ARGOCD_ROWS,

  async filter() {
    const files = [1, 2].map((version) => save(`stamped-${version}.yaml`, stampedDeployments(1000, version)));
    const comparing =
      (changes, ...flags) =>
      () =>
        timedKplan(['-o', 'json', ...flags, 'files', ...files], where('', { changes }));
    const filter = 'del(.metadata.annotations["example.com/stamp"])';
    const [filtered, plain] = await inTurns(7, comparing(50, '--filter', filter), comparing(1000));
    const added = { seconds: filtered.seconds - plain.seconds };
    report('one jq filter over 1,000 objects', `adds ${s(added)} to ${s(plain)}`, added.seconds < 0.5, 'under 0.5 s');
  },
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ROWS);
try {
  const unknown = names.find((name) => !Object.hasOwn(ROWS, name));
  if (unknown) throw new Error(`there is no row "${unknown}"; the rows are: ${Object.keys(ROWS).join(', ')}`);
  console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model}, Node ${process.versions.node}`);
  for (const name of names) await ROWS[name]();
} finally {
  await clearAway();
}
process.exit(hasMissed() ? 1 : 0);
