// A cluster with the kinds of Flux or Argo CD and no controllers, which is emptied between tests; and a checkout to plan on it.
import fs from 'node:fs';
import path from 'node:path';
import { load } from 'js-yaml';
import { beforeAll, beforeEach, expect, vi } from 'vitest';
import { KPLAN, ROOT } from '../../scripts/lib/project.mjs';
import { exitCodeOf, plan, render } from '../../src/index.js';
import { useCluster, workspace } from './cluster.js';
import { CANARY } from './fidelity.js';
import { REMOTE } from './flux-objects.js';
import { tempFolder } from './folders.js';
import { identify, rootOf, snapshot } from './snapshot.js';

const MERGE_PATCH = { 'content-type': 'application/merge-patch+json' };
const FIRST = ['CustomResourceDefinition', 'Namespace'];

async function send(cluster, method, url, body) {
  const reply = await cluster.request(method, url, { body, headers: method === 'PATCH' ? MERGE_PATCH : {} });
  if (reply.status >= 300) throw new Error(`${method} ${url}: ${reply.body.message}`);
  return reply.body;
}

/** The URL of its list, once its kind is served. */
function listOf(cluster, { apiVersion, kind, metadata: { namespace } }) {
  const find = async () => {
    const { resources } = await send(cluster, 'GET', rootOf(apiVersion));
    const { name, namespaced } = resources.find((one) => one.kind === kind && !one.name.includes('/'));
    return `${rootOf(apiVersion)}${namespaced ? `/namespaces/${namespace}` : ''}/${name}`;
  };
  return vi.waitFor(find, { timeout: 60_000, interval: 50 });
}

/** Creates objects with their status and their field managers. */
export async function restore(cluster, objects) {
  const rank = ({ kind }) => [...FIRST, kind].indexOf(kind);
  for (const object of objects.toSorted((a, b) => rank(a) - rank(b))) {
    const {
      status,
      metadata: { uid, resourceVersion, generation, managedFields, ...metadata },
    } = object;
    const list = await listOf(cluster, object);
    const url = `${list}/${metadata.name}`;
    await send(cluster, 'POST', list, { ...object, metadata });
    if (status && object.apiVersion.includes('fluxcd.io')) await send(cluster, 'PATCH', `${url}/status`, { status });
    await send(cluster, 'PATCH', url, { metadata: { managedFields: managedFields ?? [{}] } });
  }
}

async function empty(cluster, kept) {
  const found = [...(await snapshot(cluster)).values()].map(({ object }) => object);
  const { items: records } = await send(cluster, 'GET', '/api/v1/secrets?labelSelector=owner%3Dhelm');
  const all = [...found, ...records.map((record) => ({ ...record, apiVersion: 'v1', kind: 'Secret' }))];
  const added = all.filter((object) => !kept.has(identify(object)));
  const remove = async (object) => {
    const url = `${await listOf(cluster, object)}/${object.metadata.name}`;
    if (object.metadata.finalizers) await send(cluster, 'PATCH', url, { metadata: { finalizers: null } });
    const left = await send(cluster, 'DELETE', `${url}?propagationPolicy=Background`);
    // No controller finishes that.
    if (object.kind === 'Namespace') {
      await send(cluster, 'PUT', `${url}/finalize`, { ...left, spec: { finalizers: [] } });
    }
    await vi.waitUntil(async () => (await cluster.request('GET', url)).status === 404, {
      timeout: 60_000,
      interval: 50,
    });
  };
  await Promise.all(added.filter(({ kind }) => !FIRST.includes(kind)).map(remove));
  await Promise.all(added.filter(({ kind }) => FIRST.includes(kind)).map(remove));
}

export function useClusterWith(definitions) {
  const cluster = useCluster();
  let kept;
  beforeAll(async () => {
    await restore(cluster, definitions);
    for (const { spec } of definitions) {
      await listOf(cluster, {
        apiVersion: `${spec.group}/${spec.versions[0].name}`,
        kind: spec.names.kind,
        metadata: {},
      });
    }
    kept = new Set((await snapshot(cluster)).keys());
  });
  beforeEach(() => empty(cluster, kept));
  return cluster;
}

/** Plans a checkout through the library, and gives the plan in forms that are short to compare. */
export async function plannedIn(work, command, options = {}) {
  const made = await plan(command, { cwd: work.dir, ...options, env: { ...work.plannerEnv, ...options.env } });
  if (!options.showSecrets) expect(render(made, { format: 'json' })).not.toMatch(CANARY);
  const changes = made.targets.flatMap((target) => target.changes).filter(({ action }) => action !== 'unchanged');
  const problems = made.targets.flatMap((target) => target.problems);
  return {
    made,
    problems,
    status: exitCodeOf(made, { recordedGates: true }),
    changes: Object.fromEntries(changes.map((change) => [change.name, change])),
    told: changes.map(
      ({ action, name, outcome }) => `${action} ${name}${outcome === 'applied' ? '' : ` (${outcome})`}`,
    ),
    codes: problems.map(({ code, object }) => `${code} ${object?.name ?? ''}`.trim()),
  };
}

/** The steps of a recipe for pull requests, with a stand-in for the forge's client. */
export async function runRecipe(work, name, kubeconfig) {
  const folder = tempFolder();
  fs.writeFileSync(path.join(folder, 'gh'), '#!/bin/sh\n', { mode: 0o755 });
  fs.symlinkSync(KPLAN, path.join(folder, 'kplan'));
  const env = {
    PATH: [folder, work.env.PATH].join(path.delimiter),
    RUNNER_TEMP: folder,
    GITHUB_BASE_REF: 'main',
    GITHUB_STEP_SUMMARY: path.join(folder, 'summary'),
    READ_ONLY_KUBECONFIG: fs.readFileSync(kubeconfig, 'utf8'),
  };
  const { steps } = load(fs.readFileSync(path.join(ROOT, 'examples/ci', name), 'utf8')).jobs.plan;
  const statuses = [];
  for (const { run } of steps.slice(-2)) statuses.push((await work.run(['sh', '-ec', run], { env })).status);
  return { statuses, comment: fs.readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8') };
}

/** A `workspace` whose folder is a checkout. `fill` puts in what `origin/main` holds; later edits stay uncommitted. */
export async function checkout(cluster, fill) {
  const work = await workspace(cluster, { createNamespace: false, contextNamespace: 'default' });
  const git = (...args) => work.mustRun(['git', '-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args]);
  fill(work);
  await git('init', '--quiet', '--initial-branch=main');
  await git('remote', 'add', 'origin', REMOTE);
  await git('add', '--all');
  await git('commit', '--quiet', '--allow-empty', '--message=base');
  await git('update-ref', 'refs/remotes/origin/main', 'HEAD');
  const remove = (...names) => names.forEach((name) => fs.rmSync(path.join(work.dir, name), { recursive: true }));
  return { ...work, git, remove };
}
