// A real API server for a file of tests, and a namespace and folder for each test.
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { startControlPlane } from '../../scripts/lib/control-plane.mjs';
import { stream, writeFiles } from './folders.js';
import { cleanEnvironment, kplan, kplanJson, mustRun, run, toolchain } from './programs.js';

/** Starts an audited control plane; see scripts/lib/control-plane.mjs for its options and fields. Call `stop()`. */
export function startCluster(options) {
  return startControlPlane(toolchain(), { audit: true, ...options });
}

/** One control plane for the enclosing file or `describe`. The object returned is filled in before the first test. */
export function useCluster(options) {
  const cluster = {};
  beforeAll(async () => void Object.assign(cluster, await startCluster(options)));
  afterAll(() => cluster.stop?.());
  return cluster;
}

/**
 * A new namespace, and a folder holding `files`, in which commands run. The namespace is the context's own, so no
 * command needs `-n`. kplan runs as the user `planner` and all else as `admin`. Options: `helm`, 3 or 4; `namespace`;
 * `createNamespace`; `contextNamespace`, to give the context another; `dir`, to work in an existing folder.
 * Each method's last argument may hold `env` and `input`.
 */
export async function workspace(cluster, { files = {}, helm = 4, createNamespace = true, ...given } = {}) {
  const home = fs.mkdtempSync(path.join(cluster.dir, 'home-'));
  const { namespace = `test-${crypto.randomUUID().slice(0, 8)}`, dir = path.join(home, 'work') } = given;
  fs.mkdirSync(dir, { recursive: true });
  writeFiles(dir, files);
  if (createNamespace) {
    const { status, body } = await cluster.request('POST', '/api/v1/namespaces', {
      body: { metadata: { name: namespace } },
    });
    if (status !== 201) throw new Error(body.message);
  }
  const environmentOf = (as) => ({
    ...cleanEnvironment(home, { helm }),
    KUBECONFIG: cluster.writeKubeconfig({ as, context: { namespace: given.contextNamespace ?? namespace } }),
    // Shared, so that schemas are fetched once for each server.
    XDG_CACHE_HOME: path.join(cluster.dir, 'cache'),
  });
  const [env, plannerEnv] = [environmentOf('admin'), environmentOf('planner')];
  const options = (base, more) => ({ cwd: dir, ...more, env: { ...base, ...more?.env } });
  const kubectl = (args, more) => mustRun(['kubectl', ...args], options(env, more));
  return {
    cluster,
    namespace,
    dir,
    env,
    plannerEnv,
    write: (more) => writeFiles(dir, more),
    kplan: (args, more) => kplan(args, options(plannerEnv, more)),
    /** See `kplanJson`. */
    plan: (args, more) => kplanJson(args, options(plannerEnv, more)),
    /** Any program, whatever its status. `mustRun`, `helm` and `kubectl` throw on failure. */
    run: (argv, more) => run(argv, options(env, more)),
    mustRun: (argv, more) => mustRun(argv, options(env, more)),
    helm: (args, more) => mustRun(['helm', ...args], options(env, more)),
    kubectl,
    /** `kubectl apply` of objects, with any further flags. */
    apply: (objects, ...flags) => kubectl(['apply', '-f', '-', ...flags], { input: stream(objects) }),
    /** `get('deployment', 'web')`: the object with its managedFields, or null. */
    async get(...what) {
      const { stdout } = await kubectl(['get', ...what, '-o', 'json', '--show-managed-fields', '--ignore-not-found']);
      return stdout === '' ? null : JSON.parse(stdout);
    },
  };
}
