// Is the plan what then happens? Plans a command, runs it for real, and compares the cluster with the plan.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { isWrite, watchRequests } from './audit.js';
import { workspace } from './cluster.js';
import { actionsBetween, identify, snapshot, substance } from './snapshot.js';

/** What the server picks at random. Of other fields, only those of `volatile` objects may be called unknown. */
const ALLOCATED = /^\/spec\/(clusterIPs?|healthCheckNodePort|ports\/\d+\/nodePort)(\/|$)|controller-uid$/;
/** Secret values in tests start with CANARY; the second form is that word in base64. */
export const CANARY = /CANARY|Q0FOQVJZ/;

/** Blanks the value at a JSON pointer, if there is one. */
function blank(object, pointer) {
  const [last, ...parents] = pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'))
    .reverse();
  const parent = parents.reduceRight((value, key) => value?.[key], object);
  if (Array.isArray(parent)) parent[last] = null;
  else if (parent) delete parent[last];
}

async function expectPredicted(change, { readAs }, mayBeUnknown) {
  const sides = [structuredClone(change.after), await readAs(change.after.apiVersion)].map(substance);
  // A whole top-level field, such as /spec, is too much to excuse.
  const excused = change.unknown.filter((pointer) => pointer.split('/').length > 2 && mayBeUnknown(pointer));
  for (const pointer of excused) for (const side of sides) blank(side, pointer);
  expect(sides[0], `the prediction for ${identify(change)}`).toEqual(sides[1]);
}

/**
 * Plans `command`, such as `['helm', 'upgrade', …]`, in a `workspace`, then runs it. Asserts that planning wrote
 * nothing and printed no CANARY, that its exit code foretold the command's, and that every action and every field came
 * true. Nothing else may change the cluster meanwhile.
 *
 * Options: `fails`, if the command is meant to; `volatile`, "Kind/name" of objects with random values; `unknown`, a
 * pattern for further pointers that the plan may call unknown; `flags`, for kplan; `env` and `input`, for both.
 * Resolves with what `kplanJson` gives, the `text` plan, the `real` run, and the objects `after` it by identity.
 */
export async function expectFaithfulPlan(work, command, options = {}) {
  const { fails = false, volatile = [], unknown, flags = [], ...runOptions } = options;
  const before = await snapshot(work.cluster);
  const requests = watchRequests(work.cluster);
  const [planned, masked] = await Promise.all([
    work.plan(['--show-secrets', ...flags, ...command], runOptions),
    work.kplan([...flags, ...command], runOptions),
  ]);
  const sent = requests().filter(({ user }) => user === 'planner');
  expect(sent.length, 'requests in the audit log').toBeGreaterThan(0);
  expect(sent.filter(isWrite), 'writes while planning').toEqual([]);
  expect(masked.stdout + masked.stderr).not.toMatch(CANARY);

  const real = await work.run(command, runOptions);
  const after = await snapshot(work.cluster);
  const errors = planned.plan.targets.flatMap(({ problems }) => problems).filter((p) => p.severity === 'error');
  const said = `${errors.map(({ message }) => message).join('\n')}${planned.stderr}`;
  expect(real.status !== 0, `whether the real command fails: ${real.stderr}`).toBe(fails);
  expect([planned.status, masked.status], `exit codes: ${said}${real.stderr}`).toEqual(fails ? [3, 3] : [0, 0]);
  expect(errors.length > 0, 'whether the plan has an error').toBe(fails);

  await expectCameTrue(planned.plan, { before, after }, { volatile, unknown });
  return { ...planned, text: masked.stdout, real, after };
}

/** Asserts that a plan's actions and fields are what happened between two snapshots. */
export async function expectCameTrue(plan, { before, after }, { volatile = [], unknown } = {}) {
  const happened = actionsBetween(before, after);
  const applied = plan.targets
    .flatMap(({ changes }) => changes)
    .filter(({ action, outcome }) => action !== 'unchanged' && outcome === 'applied');
  // An orphan stays where it is, though kapp relabels it.
  const asSeen = (change) => (change.action === 'orphan' ? happened[identify(change)] && 'update' : change.action);
  const foretold = applied.filter(asSeen);
  expect(Object.fromEntries(foretold.map((change) => [identify(change), asSeen(change)])), 'actions').toEqual(happened);
  for (const change of foretold.filter(({ action }) => action !== 'delete')) {
    const isVolatile = volatile.includes(`${change.kind}/${change.name}`);
    const mayBeUnknown = (pointer) => isVolatile || ALLOCATED.test(pointer) || unknown?.test(pointer);
    await expectPredicted(change, after.get(identify(change)), mayBeUnknown);
  }
}

/** The case folders under `folder`, each with the fields of its case.json. docs/testing.md describes them. */
export function readCases(folder) {
  return fs
    .readdirSync(folder)
    .filter((name) => fs.existsSync(path.join(folder, name, 'case.json')))
    .map((name) => ({
      name,
      dir: path.join(folder, name),
      ...JSON.parse(fs.readFileSync(path.join(folder, name, 'case.json'), 'utf8')),
    }));
}

const DEPLOY = {
  helm: (dir) => ['helm', ...(dir === 'old' ? ['install'] : ['upgrade', '--install']), 'app', `./${dir}`],
  kubectl: (dir) => ['kubectl', 'apply', '-f', dir],
  kapp: (dir) => ['kapp', 'deploy', '-a', 'app', '-f', dir, '--yes', '--wait=false'],
};
const HELM3_FLAGS = { '--force-replace': '--force', '--rollback-on-failure': '--atomic' };

/** Installs a case's `old/`, lets it drift, and checks the plan for `new/`. */
export async function expectFaithfulCase(cluster, spec, helm = 4) {
  const { name, dir, tool, installHelm = helm } = spec;
  const place = { dir, namespace: name, contextNamespace: 'default' };
  const work = await workspace(cluster, { ...place, helm, createNamespace: !spec.newNamespace });
  const installer = await workspace(cluster, { ...place, helm: installHelm, createNamespace: false });
  const has = (file) => fs.existsSync(path.join(dir, file));
  const script = (file) => has(file) && work.mustRun(['bash', '-e', file], { env: { NS: name } });
  const spelled = (version, words, more = []) =>
    [...words, '-n', name, ...more].map((word) => (tool === 'helm' && version === 3 && HELM3_FLAGS[word]) || word);

  await script('setup.sh');
  if (has('old'))
    await installer.mustRun(spelled(installHelm, spec.installCommand ?? DEPLOY[tool]('old'), spec.installArgs));
  await script('drift.sh');
  await sleep((spec.settleSeconds ?? 0) * 1000);
  return expectFaithfulPlan(work, spelled(helm, spec.command ?? DEPLOY[tool]('new'), spec.args), {
    fails: spec.fails?.includes(tool === 'helm' ? `helm${helm}` : tool) ?? false,
    volatile: spec.volatile,
  });
}
