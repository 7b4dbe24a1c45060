// Random manifests and hand edits: plan, really deploy, compare.
// KPLAN_ROUNDS sets how many rounds run, and KPLAN_SEED the first one's seed; a failure names its seed.
import { beforeAll, expect, test } from 'vitest';
import { exitCodeOf, plan } from '../../src/index.js';
import { useCluster, workspace } from '../support/cluster.js';
import { expectCameTrue } from '../support/fidelity.js';
import { chartFiles } from '../support/folders.js';
import { KINDS, randomEdits, randomFrom, randomPair, WIDGET_DEFINITION } from '../support/random-deploys.js';
import { rootOf, snapshot } from '../support/snapshot.js';

const helm = (first, second, ...flags) => ({
  helm: [first, second],
  install: 'helm install app ./old',
  change: ['helm upgrade app ./new', ...flags].join(' '),
});
const kubectl = (install, change) => ({
  install: `kubectl ${install} -f old/templates`,
  change: `kubectl ${change} -f new/templates`,
});
const TOOLS = [
  helm(3, 3),
  helm(4, 4),
  kubectl('apply', 'apply'),
  kubectl('apply --server-side', 'apply --server-side'),
  helm(3, 4),
  helm(3, 4, '--server-side=true'),
  helm(3, 4, '--server-side=true --force-conflicts'),
  helm(4, 4, '--force-conflicts'),
  helm(3, 3, '--force'),
  helm(4, 4, '--server-side=false'),
  { ...helm(3, 3), between: 'helm upgrade app ./new', change: 'helm rollback app 1' },
  { ...helm(4, 4), between: 'helm upgrade app ./new', change: 'helm rollback app 1' },
  { ...helm(3, 3, '--install --take-ownership'), install: 'kubectl apply -f old/templates' },
  { ...helm(4, 4, '--install --take-ownership --force-conflicts'), install: 'kubectl apply -f old/templates' },
  kubectl('apply', 'apply --server-side'),
  kubectl('apply', 'apply --server-side --force-conflicts'),
  kubectl('apply', 'apply --prune -l set=all'),
  kubectl('apply', 'apply --force --validate=warn'),
  kubectl('create', 'apply'),
  kubectl('apply', 'replace'),
];

const first = Number(process.env.KPLAN_SEED ?? 0);
const seeds = Array.from({ length: Number(process.env.KPLAN_ROUNDS ?? 2 * TOOLS.length) }, (_, index) => first + index);
const cluster = useCluster({ audit: false });

beforeAll(async () => {
  const work = await workspace(cluster);
  await work.apply([WIDGET_DEFINITION]);
  await work.kubectl(['wait', '--for=condition=Established', `crd/${WIDGET_DEFINITION.metadata.name}`]);
});

/** An edit that does not fit the object is refused, which is as good a round as any. */
function editByHand({ namespace }, { type, patch }) {
  const url = `${rootOf(type.apiVersion)}/namespaces/${namespace}/${type.resource}/${type.name}`;
  if (!patch) return cluster.request('DELETE', `${url}?propagationPolicy=Background`);
  const headers = { 'content-type': `application/${type.isCustom ? '' : 'strategic-'}merge-patch+json` };
  return cluster.request('PATCH', `${url}?fieldManager=by-hand`, { body: patch, headers });
}

test.each(seeds.map((seed) => [seed, TOOLS[seed % TOOLS.length].change]))('seed %i: %s', async (seed) => {
  const { helm: [installHelm, changeHelm] = [4, 4], install, between, change } = TOOLS[seed % TOOLS.length];
  const random = randomFrom(seed);
  const { old, next } = randomPair(random);
  const installer = await workspace(cluster, {
    helm: installHelm,
    files: { ...chartFiles('old', old), ...chartFiles('new', next) },
  });
  const { namespace, dir } = installer;
  const work = await workspace(cluster, { helm: changeHelm, namespace, dir, createNamespace: false });
  await installer.mustRun(install.split(' '));
  // An upgrade that failed part-way is what a rollback is for.
  if (between) await installer.run(between.split(' '));
  for (const edit of randomEdits(random)) await editByHand(work, edit);

  const before = await snapshot(cluster, { namespace, types: KINDS });
  const planned = await plan(change.split(' '), { showSecrets: true, cwd: dir, env: work.plannerEnv });
  const real = await work.run(change.split(' '));
  const after = await snapshot(cluster, { namespace, types: KINDS });

  const said = planned.targets[0].problems.map(
    ({ severity, object, message }) => `${severity} ${object?.kind}: ${message}`,
  );
  expect(exitCodeOf(planned), `${said.join('\n')}\nreally: ${real.stderr}`).toBe(real.status === 0 ? 0 : 3);
  await expectCameTrue(planned, { before, after });
});
