// The row for an Argo CD repository: a parent, and 200 Applications of one chart, each with a namespace and a values file.
import fs from 'node:fs';
import path from 'node:path';
import { loadAll } from 'js-yaml';
import pLimit from 'p-limit';
import { ROOT } from '../scripts/lib/project.mjs';
import * as argo from '../test/support/argocd-objects.js';
import { inTurns, relay, timed, timedKplan } from './measure.mjs';
import { clusterAt, commit, cwd, report, reportMemory, reportRace, s, save, where } from './setting.mjs';

const APPS = Array.from({ length: 200 }, (_, at) => `app-${at}`);
const TEMPLATE = 'apps/chart/templates/deployment.yaml';

const applicationOf = (name) =>
  argo.application(name, {
    source: { path: 'chart', helm: { valueFiles: [`../values/${name}.yaml`] } },
    destination: { server: argo.IN_CLUSTER, namespace: name },
  });
const saveValues = (name, version) => save(`apps/values/${name}.yaml`, `image: registry.example/${name}:${version}\n`);
const template = (name) =>
  timed(['helm', 'template', name, 'apps/chart', '-n', name, '-f', `apps/values/${name}.yaml`], where());

/** Leaves the cluster as Argo CD would. */
async function sync({ kubeconfig }) {
  const kubectl = (words, items) =>
    timed(
      ['kubectl', ...words],
      where(kubeconfig, { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) }),
    );
  const create = (items) => kubectl(['create', '--field-manager=argocd-controller', '-f', '-'], items);
  await create([...argo.ARGO_DEFINITIONS, ...['argocd', ...APPS].map(argo.namespace)]);
  await kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  const children = await pLimit(4).map(APPS, async (name) =>
    argo.synced(applicationOf(name), loadAll((await template(name)).stdout).filter(Boolean)),
  );
  const root = argo.synced(
    argo.application('root'),
    children.map(([child]) => child),
  );
  await create([argo.argoSettings(), argo.project('default'), ...root, ...children.flatMap((all) => all.slice(1))]);
}

async function loop(kubeconfig) {
  const started = performance.now();
  await pLimit(8).map(APPS, async (name) => {
    const { stdout } = await template(name);
    await timed(['kubectl', 'diff', '-n', name, '-f', '-'], where(kubeconfig, { input: stdout, status: 1 }));
  });
  return { seconds: (performance.now() - started) / 1000, megabytes: 0 };
}

export const ARGOCD_ROWS = {
  async argocd() {
    const cluster = await clusterAt(3);
    fs.cpSync(path.join(ROOT, 'examples/shop'), path.join(cwd, 'apps/chart'), { recursive: true });
    save('apps/root/applications.yaml', APPS.map(applicationOf));
    for (const name of APPS) saveValues(name, 1);
    await Promise.all([sync(cluster), commit('apps')]);
    const distant = cluster.writeKubeconfig({ cluster: { server: await relay(cluster.port, 40) } });
    const original = fs.readFileSync(path.join(cwd, TEMPLATE), 'utf8');
    const planning = (text, version, changes) => {
      save(TEMPLATE, text);
      saveValues(APPS[0], version);
      return timedKplan(['argocd', 'apps', '-o', 'json'], { ...where(distant), changes });
    };
    const edited = original.replace(
      'envFrom:',
      'env: [{ name: NAME, value: {{ .Release.Name }} }]\n          envFrom:',
    );
    const [one, all] = await inTurns(
      3,
      () => planning(original, 2, 1),
      () => planning(edited, 1, APPS.length),
    );
    reportRace('argocd, the chart of 200 Applications, 40 ms away', [all, await loop(distant)], 3);
    reportMemory('argocd, that chart', all, 500);
    const ratio = all.seconds / one.seconds;
    report(
      'argocd, the values of one, against that',
      `${s(one)} against ${s(all)}: ${ratio.toFixed(1)}x`,
      ratio >= 10,
      '10x',
    );
  },
};
