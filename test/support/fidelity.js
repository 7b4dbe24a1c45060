// Is the plan what then happens? Plans a command, runs it for real, and compares the cluster with the plan.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { render } from '../../src/report/render.js';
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

/** Plans `command` in a `workspace`, and asserts that this wrote nothing and printed no CANARY. */
export async function planSafely(work, command, { flags = [], env, input } = {}) {
  const requests = watchRequests(work.cluster);
  const masked = await work.plan([...flags, ...command], { env, input });
  const text = render(masked.plan);
  // A plan with no mask in it has nothing more to show.
  const planned = masked.stdout.includes('(sensitive')
    ? await work.plan(['--show-secrets', ...flags, ...command], { env, input })
    : masked;
  const sent = requests().filter(({ user }) => user === 'planner');
  // kubectl refuses some flags before it asks the cluster anything, and so does kplan.
  const isRefusedUnasked = planned.plan?.targets[0].problems[0]?.code === 'incompatible-flags';
  if (!isRefusedUnasked) expect(sent.length, 'requests in the audit log').toBeGreaterThan(0);
  expect(sent.filter(isWrite), 'writes while planning').toEqual([]);
  expect(masked.stdout + masked.stderr + text).not.toMatch(CANARY);
  expect(masked.status, masked.stderr).toBe(planned.status);
  return { ...planned, text, sent };
}

/** Asserts that the exit code and the problems say whether the command `fails`. */
export function expectVerdict({ plan, status }, fails = false) {
  const errors = plan.targets.flatMap(({ problems }) => problems).filter(({ severity }) => severity === 'error');
  expect(status, `the exit code; ${errors.map(({ message }) => message).join('; ')}`).toBe(fails ? 3 : 0);
  expect(errors.length > 0, 'whether the plan has an error').toBe(fails);
}

/** Asserts that a plan's actions and fields are what happened between two snapshots. */
export function expectCameTrue(plan, { before, after }, options) {
  const read = (identity, apiVersion) => after.get(identity).readAs(apiVersion);
  return expectForetold(plan, { actions: actionsBetween(before, after), read }, options);
}

/** The same, given the `actions` by identity, and `read(identity, apiVersion)` for each object afterwards. */
export async function expectForetold(plan, { actions, read }, { volatile = [], unknown } = {}) {
  // An orphan stays where it is, though kapp relabels it.
  const asSeen = (change) => (change.action === 'orphan' ? actions[identify(change)] && 'update' : change.action);
  const foretold = plan.targets
    .flatMap(({ changes }) => changes)
    .filter((change) => change.action !== 'unchanged' && change.outcome === 'applied' && asSeen(change));
  expect(Object.fromEntries(foretold.map((change) => [identify(change), asSeen(change)])), 'actions').toEqual(actions);

  for (const change of foretold.filter(({ action }) => action !== 'delete')) {
    const sides = [change.after, await read(identify(change), change.after.apiVersion)];
    const [predicted, actual] = structuredClone(sides).map(substance);
    const isVolatile = volatile.includes(`${change.kind}/${change.name}`);
    // A whole top-level field, such as /spec, is too much to excuse.
    const isExcused = (pointer) =>
      pointer.split('/').length > 2 && (isVolatile || ALLOCATED.test(pointer) || unknown?.test(pointer));
    for (const pointer of change.unknown.filter(isExcused)) {
      for (const side of [predicted, actual]) blank(side, pointer);
    }
    expect(predicted, `the prediction for ${identify(change)}`).toEqual(actual);
  }
}

/**
 * Plans `command`, such as `['helm', 'upgrade', …]`, in a `workspace`, then runs it. Asserts that planning wrote
 * nothing and printed no CANARY, that its exit code foretold the command's, and that every action and every field came
 * true. Nothing else may change the cluster meanwhile.
 *
 * Options: `fails`, if the command is meant to; `volatile`, "Kind/name" of objects with random values; `unknown`, a
 * pattern for further pointers that the plan may call unknown; `flags`, for kplan; `env` and `input`, for both.
 * Resolves with what `kplanJson` gives, the `text` plan, the `real` run, and snapshots from `before` and `after` it.
 */
export async function expectFaithfulPlan(work, command, options = {}) {
  const { fails = false, env, input } = options;
  const before = await snapshot(work.cluster);
  const planned = await planSafely(work, command, options);
  const real = await work.run(command, { env, input });
  const after = await snapshot(work.cluster);
  expect(real.status !== 0, `whether the real command fails: ${real.stderr}`).toBe(fails);
  expectVerdict(planned, fails);
  await expectCameTrue(planned.plan, { before, after }, options);
  return { ...planned, real, before, after };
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
  if (has('old')) {
    await installer.mustRun(spelled(installHelm, spec.installCommand ?? DEPLOY[tool]('old'), spec.installArgs));
  }
  await script('drift.sh');
  await sleep((spec.settleSeconds ?? 0) * 1000);
  const command = spelled(helm, spec.command ?? DEPLOY[tool]('new'), spec.args);
  const fails = spec.fails?.includes(tool === 'helm' ? `helm${helm}` : tool) ?? false;
  if (spec.doubt) {
    // The real run may race the server's caches, so a plan that says it cannot know is not held to one.
    const unsure = await planSafely(work, command, { flags: ['--fail-on', 'unverified'] });
    if (unsure.status === 4) return unsure;
  }
  return expectFaithfulPlan(work, command, { fails, volatile: spec.volatile });
}
