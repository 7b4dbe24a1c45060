// The controller as its chart would run it, but as a process on this machine.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { workspace } from './cluster.js';
import { KPLAN, ROOT, start } from './programs.js';

export const CHART = path.join(ROOT, 'charts/kplan');
export const CONTROLLER_USER = 'system:serviceaccount:kplan:kplan';

/** Installs the chart, and gives a token of its service account. */
export async function installChart(server, shards) {
  const place = await workspace(server, { namespace: 'kplan' });
  await place.kubectl(['label', 'namespace', 'kplan', 'pod-security.kubernetes.io/warn=restricted']);
  const { stderr } = await place.helm(['install', 'kplan', CHART, `--set-json=shards=${JSON.stringify(shards)}`]);
  const token = (await place.kubectl(['create', 'token', 'kplan'])).stdout.trim();
  return { place, token, warnings: stderr };
}

export function eventually(check) {
  return vi.waitFor(check, { timeout: 120_000, interval: 200 });
}

/**
 * Starts the controller with the arguments of the chart's Deployment for that shard, then `flags`. It is stopped when
 * the test ends. `via` is the address of a proxy.
 */
export async function startController({ place, token }, { shard = '', flags = [], via, env } = {}) {
  const { args } = (await place.get('deployment', shard ? `kplan-${shard}` : 'kplan')).spec.template.spec.containers[0];
  const cluster = via && { server: via, 'certificate-authority': undefined };
  const KUBECONFIG = place.cluster.writeKubeconfig({ user: { token }, cluster });
  const child = start([process.execPath, KPLAN, ...args, '--listen=127.0.0.1:0', ...flags], {
    env: { ...place.plannerEnv, KUBECONFIG, ...env },
  });
  let text = '';
  child.stderr.on('data', (chunk) => (text += chunk));
  const logs = () =>
    text
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const stop = (signal = 'SIGTERM') => (child.kill(signal), child.finished);
  onTestFinished(() => stop());
  const port = await eventually(() => logs()[0].port);
  const get = (url) => fetch(`http://127.0.0.1:${port}${url}`);
  const metric = async (name) =>
    Number((await (await get('/metrics')).text()).split(`\nkplan_${name} `)[1]?.split('\n')[0] ?? 0);
  return { logs, stop, get, metric };
}

/**
 * A plain HTTP proxy that signs requests with the token, as `kubectl proxy` does. `intercept(request, response)` may
 * be set, and returns true for a request that is not to be passed on. `cutWatches()` resets the open watches.
 */
export async function startProxy(server, token) {
  const watches = new Set();
  const proxy = { intercept: () => false, cutWatches: () => watches.forEach((response) => response.destroy()) };
  const agent = new https.Agent({ rejectUnauthorized: false });
  const listener = http.createServer((request, response) => {
    if (proxy.intercept(request, response)) return;
    const headers = { ...request.headers, authorization: `Bearer ${token}` };
    const upstream = https.request(server.server + request.url, { agent, method: request.method, headers }, (reply) =>
      reply.on('error', () => response.destroy()).pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(upstream.on('error', () => response.destroy()));
    if (request.url.includes('watch=true')) watches.add(response);
    response.on('close', () => (watches.delete(response), upstream.destroy()));
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => listener.close().closeAllConnections());
  return Object.assign(proxy, { url: `http://127.0.0.1:${listener.address().port}` });
}
