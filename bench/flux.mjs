// The row for a Flux repository: a root, four Kustomizations of settings, and 65 that each hold a HelmRelease.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import pLimit from 'p-limit';
import { ROOT } from '../scripts/lib/project.mjs';
import * as flux from '../test/support/flux-objects.js';
import { inTurns, relay, timed, timedKplan } from './measure.mjs';
import { clusterAt, commit, cwd, reportMemory, reportRace, save, where } from './setting.mjs';

const HERE = 'flux-system';
const APPS = Array.from({ length: 65 }, (_, at) => `app-${at}`);
const SETTINGS = Array.from({ length: 4 }, (_, at) => `settings-${at}`);
const CHART = 'shop-1.0.0.tgz';

const configMap = (name) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: HERE },
  data: { owner: name },
});
const valuesOf = (name, version) => ({ image: `registry.example/${name}:${version}` });
const release = (name, version) =>
  flux.fluxObject('HelmRelease', name, {
    chart: { spec: { chart: 'shop', version: '1.0.0', sourceRef: { kind: 'HelmRepository', name: 'charts' } } },
    values: valuesOf(name, version),
  });

/** Each Kustomization's objects, by its name, which is its folder's too. `moved` are the releases at version 2. */
function contents(moved) {
  const dependsOn = SETTINGS.map((name) => ({ name }));
  const children = [
    ...SETTINGS.map((name) => flux.kustomization(name, `./${name}`)),
    ...APPS.map((name) => flux.kustomization(name, `./${name}`, { dependsOn })),
  ];
  return [
    ['root', children],
    ...SETTINGS.map((name) => [name, Array.from({ length: 10 }, (_, at) => configMap(`${name}-${at}`))]),
    ...APPS.map((name) => [name, [release(name, moved.includes(name) ? 2 : 1), configMap(`${name}-notes`)]]),
  ];
}

function writeCheckout(moved) {
  for (const [name, objects] of contents(moved)) {
    save(`fleet/${name}/objects.yaml`, objects);
    save(`fleet/${name}/kustomization.yaml`, 'resources: [objects.yaml]\n');
  }
}

async function serveChart() {
  await timed(['helm', 'package', path.join(ROOT, 'examples/shop')], where());
  const entries = { shop: [{ apiVersion: 'v2', name: 'shop', version: '1.0.0', urls: [CHART] }] };
  const files = {
    '/index.yaml': JSON.stringify({ apiVersion: 'v1', entries }),
    [`/${CHART}`]: fs.readFileSync(path.join(cwd, CHART)),
  };
  const server = http.createServer(({ url }, response) => setTimeout(() => response.end(files[url]), 40));
  await once(server.unref().listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

/** Leaves the cluster as Flux's controllers would, but that Helm's objects lack their labels. */
async function reconcile({ kubeconfig }) {
  const run = (words, input) => timed(words, where(kubeconfig, { input: input && JSON.stringify(input) }));
  const apply = (items, ...flags) =>
    run(['kubectl', 'apply', '--server-side', '--field-manager=kustomize-controller', ...flags, '-f', '-'], {
      apiVersion: 'v1',
      kind: 'List',
      items,
    });
  await apply([...flux.FLUX_DEFINITIONS, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: HERE } }]);
  await run(['kubectl', 'wait', '--for=condition=Established', 'crd', '--all']);
  const owned = contents([]);
  await apply([
    flux.CHECKOUT_SOURCE,
    flux.fluxObject('HelmRepository', 'charts', { url: await serveChart() }),
    flux.kustomization('root', './root'),
    ...owned.flatMap(([name, objects]) => objects.map((object) => flux.appliedBy(name, object))),
  ]);
  const statuses = [
    ...owned.map(([name, objects]) => ['Kustomization', name, flux.inventoryOf(objects)]),
    ...APPS.map((name) => ['HelmRelease', name, { history: [{ name, namespace: HERE, version: 1 }] }]),
  ];
  await apply(
    statuses.map(([kind, name, status]) => ({ ...flux.fluxObject(kind, name), status })),
    '--subresource=status',
  );
  await pLimit(4).map(APPS, (name) =>
    run(['helm', 'install', name, CHART, '-n', HERE, '--values=-'], valuesOf(name, 1)),
  );
}

/** The peer. Its chart is already downloaded. */
async function loop(kubeconfig, moved) {
  const started = performance.now();
  const diff = (input, differs, manager) =>
    timed(
      ['kubectl', 'diff', '--server-side', '--force-conflicts', `--field-manager=${manager}`, '-n', HERE, '-f', '-'],
      where(kubeconfig, { input, status: Number(differs) }),
    );
  for (const [name] of contents(moved)) {
    const { stdout } = await timed(['kubectl', 'kustomize', `fleet/${name}`], where());
    // Each lacks Flux's labels.
    await diff(stdout, true, 'kustomize-controller');
  }
  for (const name of APPS) {
    const input = JSON.stringify(valuesOf(name, moved.includes(name) ? 2 : 1));
    const { stdout } = await timed(['helm', 'template', name, CHART, '-n', HERE, '--values=-'], where('', { input }));
    await diff(stdout, moved.includes(name), 'kubectl');
  }
  return { seconds: (performance.now() - started) / 1000, megabytes: 0 };
}

export const FLUX_ROWS = {
  async flux() {
    const cluster = await clusterAt(2);
    writeCheckout([]);
    await Promise.all([reconcile(cluster), commit('fleet')]);
    const distant = cluster.writeKubeconfig({ cluster: { server: await relay(cluster.port, 40) } });
    // A HelmRelease, and the five objects of its release.
    const planning = (moved, ...flags) => {
      writeCheckout(moved);
      return timedKplan(['flux', 'fleet', '-o', 'json', ...flags], { ...where(distant), changes: 6 * moved.length });
    };
    const one = APPS.slice(0, 1);
    const [reached, all, upgraded] = await inTurns(
      3,
      () => planning(one),
      () => planning(one, '--all'),
      () => planning(APPS, '--all'),
    );
    const peer = await loop(distant, APPS);
    reportRace('flux --all, one release changed, 40 ms away', [all, peer], 3);
    reportRace('flux --all, all 65 changed', [upgraded, peer], 3);
    reportMemory('flux --all, all 65 changed', upgraded, 500);
    reportRace('flux, one release changed, against --all', [reached, all], 10);
    reportRace('the same, against --all with all 65 changed', [reached, upgraded], 10);
  },
};
