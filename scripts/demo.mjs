// `npm start`: installs the example chart on a disposable control plane, edits it by hand, and plans an upgrade.
// Any arguments go to kplan: npm start -- -o table
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { startControlPlane } from './lib/control-plane.mjs';
import { KPLAN, ROOT } from './lib/project.mjs';
import { ensureToolchain, MissingTools } from './lib/toolchain.mjs';

/** Standard output is left to the plan. */
const say = (text) => console.error(text);

async function run([command, ...args], env) {
  say(`$ ${command} ${args.join(' ')}`);
  const isPlan = command === 'kplan';
  if (isPlan) say('');
  const argv = isPlan ? [process.execPath, [KPLAN, ...args]] : [command, args];
  const child = spawn(...argv, { cwd: ROOT, env, stdio: ['ignore', isPlan ? 'inherit' : 'ignore', 'inherit'] });
  const [status] = await once(child, 'exit');
  if (isPlan) process.exitCode = status ?? 1;
  else if (status !== 0) throw new Error(`${command} failed`);
}

const plan = (words, env) => run(['kplan', ...process.argv.slice(2), ...words], env);

/** With Helm 4 if it can be had, else Helm 3. */
function findTools() {
  const withHelm = (major) => ({
    major,
    toolchain: ensureToolchain(['kube-apiserver', 'etcd', 'kubectl', `helm${major}`]),
  });
  try {
    return withHelm(4);
  } catch (error) {
    try {
      return withHelm(3);
    } catch {
      throw error;
    }
  }
}

async function withCluster({ major, toolchain }) {
  say('Starting a disposable Kubernetes control plane…');
  const cluster = await startControlPlane(toolchain, { name: 'demo' });
  // None of the user's own Helm settings may point these commands at another cluster.
  const kept = Object.entries(process.env).filter(([name]) => !/^(HELM_|KUBE|KPLAN_)/.test(name));
  const env = {
    ...Object.fromEntries(kept),
    PATH: toolchain.paths[major],
    KUBECONFIG: cluster.kubeconfig,
    KUBECACHEDIR: path.join(cluster.dir, 'cache'),
    XDG_CACHE_HOME: path.join(cluster.dir, 'cache'),
  };
  try {
    say('\nInstall a chart:');
    await run(['helm', 'install', 'shop', 'examples/shop'], env);
    say('\nEdit it by hand, as happens during an incident:');
    await run(['kubectl', 'scale', 'deployment/shop', '--replicas=6'], env);
    await run(['kubectl', 'set', 'env', 'deployment/shop', 'TRACE=all'], env);
    await run(['kubectl', 'create', 'ingress', 'debug', '--rule=debug.shop.example/*=shop-debug:6060'], env);
    say('\nSee what the next upgrade will do:');
    // Without the flag, Helm 4 would refuse to take the replica count back, and the plan would say so.
    const force = major === 4 ? ['--force-conflicts'] : [];
    await plan(['helm', 'upgrade', 'shop', 'examples/shop', '-f', 'examples/release-2.yaml', ...force], env);
  } finally {
    await cluster.stop();
  }
}

async function withoutCluster(missing) {
  say('Without a cluster, kplan can still compare two versions of the example:');
  await plan(['files', 'examples/rendered/release-1.yaml', 'examples/rendered/release-2.yaml'], process.env);
  say(`\nThe full demo plans an upgrade on a real API server. ${missing.message}`);
}

try {
  await withCluster(findTools());
} catch (error) {
  if (!(error instanceof MissingTools)) throw error;
  await withoutCluster(error);
}
