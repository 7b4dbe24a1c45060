// Random manifests and hand edits: plan, really deploy, compare.
// KPLAN_ROUNDS sets how many rounds run, and KPLAN_SEED the first one's seed; a failure names its seed.
import { beforeAll, expect, onTestFailed, onTestFinished, test } from 'vitest';
import { exitCodeOf, plan } from '../../src/index.js';
import { useCluster, workspace } from '../support/cluster.js';
import { expectCameTrue } from '../support/fidelity.js';
import { chartFiles } from '../support/folders.js';
import { KINDS, randomEdits, randomFrom, randomPair, WIDGET_DEFINITION } from '../support/random-deploys.js';
import {
  limitedDeployer,
  PINNED_SERVICES,
  withFailure,
  withFinalizer,
  withFixedPorts,
  withHook,
  withTwin,
} from '../support/random-twists.js';
import { identify, rootOf, snapshot } from '../support/snapshot.js';
import { lacksFlagIn, OLD_HELM } from '../support/versions.js';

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
  kubectl('apply', 'replace --force --timeout=2s'),
  { ...helm(3, 3, '--atomic'), isUndone: true },
  { ...helm(4, 4, '--rollback-on-failure'), isUndone: true },
  { ...helm(3, 3, '--atomic --cleanup-on-fail'), isUndone: true },
  { ...helm(4, 4, '--rollback-on-failure --force-conflicts'), isUndone: true },
  { ...helm(3, 4, '--cleanup-on-fail'), isUndone: true },
];

const first = Number(process.env.KPLAN_SEED ?? 0);
const seeds = Array.from({ length: Number(process.env.KPLAN_ROUNDS ?? TOOLS.length) }, (_, index) => first + index);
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

/** The manifests, the hand edits, the deployer's role if it is limited, and further flags. */
function drawRound(random, { install, change, isUndone }) {
  const isHelm = change.startsWith('helm');
  let round = { ...randomPair(random), edits: randomEdits(random), role: [], flags: [] };
  const twist = (chance, withIt) => {
    if (!random.chance(chance)) return;
    const { edits = [], ...manifests } = withIt(round, random);
    round = { ...round, ...manifests, edits: [...round.edits, ...edits] };
  };
  // An install sends the objects of one kind at the same time, so which of two comes first is chance.
  const isInOrder = !change.includes('--install');
  twist(isInOrder ? 0.25 : 0, withTwin);
  twist(isHelm && install.startsWith('helm') ? 0.35 : 0, withHook);
  // Helm's wait would never end for an object that is terminating.
  twist(isUndone ? 0 : 0.2, withFinalizer);
  twist(isInOrder ? 0.3 : 0, withFixedPorts);
  twist(isUndone ? 1 : 0, withFailure);
  const flags = isHelm ? [`--timeout=${round.timeout ?? '2s'}`] : [];
  // Pruning lists kinds outside the namespace.
  if (change.includes('--prune') || !random.chance(0.2)) return { ...round, flags };
  return {
    ...round,
    role: limitedDeployer(random),
    flags: [...flags, isHelm ? '--kube-as-user=deployer' : '--as=deployer'],
  };
}

/** A hook is none of a plan's changes, unless it takes the place of an ordinary object. */
function withoutMereHooks(after, before, { changes }) {
  const planned = changes
    .filter(({ outcome, action }) => outcome === 'applied' && action !== 'unchanged')
    .map(identify);
  const isMereHook = ([id, { object }]) => object.metadata.annotations?.['helm.sh/hook'] && !planned.includes(id);
  const isLed = (id) => before.has(id) && changes.some((change) => identify(change) === id);
  const mere = [...after, ...before].filter((entry) => isMereHook(entry) && !isLed(entry[0])).map(([id]) => id);
  const without = (objects) => new Map([...objects].filter(([id]) => !mere.includes(id)));
  return { before: without(before), after: without(after) };
}

const rounds = seeds.map((seed) => [seed, TOOLS[seed % TOOLS.length].change]);

test.for(rounds)('seed %i: %s', async ([seed], { skip }) => {
  const tool = TOOLS[seed % TOOLS.length];
  const { helm: [installHelm, changeHelm] = [4, 4], install, between } = tool;
  skip(lacksFlagIn(tool.change, changeHelm), OLD_HELM);
  const { old, next, edits, role, flags } = drawRound(randomFrom(seed), tool);
  const installer = await workspace(cluster, {
    helm: installHelm,
    files: { ...chartFiles('old', old), ...chartFiles('new', next) },
  });
  const { namespace, dir } = installer;
  const work = await workspace(cluster, { helm: changeHelm, namespace, dir, createNamespace: false });
  const services = `/api/v1/namespaces/${namespace}/services`;
  onTestFinished(() => Promise.all(PINNED_SERVICES.map((name) => cluster.request('DELETE', `${services}/${name}`))));
  if (role.length > 0) await installer.apply(role);
  await installer.mustRun(install.split(' '));
  // An upgrade that failed part-way is what a rollback is for.
  if (between) await installer.run([...between.split(' '), '--timeout=2s']);
  for (const edit of edits) await editByHand(work, edit);

  const change = [...tool.change.split(' '), ...flags];
  const only = { namespace, types: KINDS, withHooks: true };
  const before = await snapshot(cluster, only);
  const planned = await plan(change, { showSecrets: true, cwd: dir, env: work.plannerEnv });
  const real = await work.run(change);
  const after = await snapshot(cluster, only);

  onTestFailed(() => console.log(`The real command said: ${real.stderr}`));
  const [target] = planned.targets;
  if (target.problems.some(({ code }) => code === 'finalizer-holds')) {
    // No controller will take the finalizer off here, which a plan cannot know.
    expect(exitCodeOf(planned, { failOn: ['unverified'] })).toBeGreaterThanOrEqual(3);
    return;
  }
  const said = target.problems.map(({ severity, object, message }) => `${severity} ${object?.kind}: ${message}`);
  expect(exitCodeOf(planned), `${said.join('\n')}\nreally: ${real.stderr}`).toBe(real.status === 0 ? 0 : 3);
  await expectCameTrue(planned, withoutMereHooks(after, before, target));
});
