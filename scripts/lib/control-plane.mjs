// A disposable Kubernetes control plane on loopback: etcd and kube-apiserver, with no nodes. Controllers can be attached.
import { spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { kubernetesMinor } from './toolchain.mjs';

/** `planner` may do anything, like `admin`; the audit log tells them apart. `viewer` starts with no permissions. */
const GROUPS = { admin: 'system:masters', planner: 'system:masters', viewer: 'viewers' };

/** Requests are logged as they arrive, so the log is complete as soon as a command ends. */
const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['ResponseStarted', 'ResponseComplete', 'Panic'],
  rules: [{ level: 'None', users: ['system:apiserver'] }, { level: 'Metadata' }],
};

/** The last things that a new server creates for itself. */
const READY = ['/readyz', '/api/v1/namespaces/default/services/kubernetes', '/api/v1/namespaces/kube-node-lease'];
const START_LIMIT_MS = 180_000;

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => net.createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

function etcdFlags(client, peer) {
  return [
    '--data-dir=etcd',
    '--unsafe-no-fsync',
    `--listen-client-urls=${client}`,
    `--advertise-client-urls=${client}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
  ];
}

function serverFlags({ port, etcd, minor, audit, serviceAccounts }) {
  return [
    `--etcd-servers=${etcd}`,
    `--secure-port=${port}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    '--cert-dir=certs',
    '--token-auth-file=tokens.csv',
    '--authorization-mode=RBAC',
    '--service-account-issuer=https://kubernetes.default.svc',
    '--service-account-key-file=signing.key',
    '--service-account-signing-key-file=signing.key',
    '--service-cluster-ip-range=10.96.0.0/16',
    '--allow-privileged=true',
    // Only a controller makes the default service accounts that this plugin asks for.
    ...(serviceAccounts ? [] : ['--disable-admission-plugins=ServiceAccount']),
    // A webhook's Service is then looked up among endpoints. There are none, so nothing off loopback is dialled.
    '--enable-aggregator-routing=true',
    ...(minor >= 34 ? ['--runtime-config=admissionregistration.k8s.io/v1beta1=true'] : []),
    ...(minor === 34 || minor === 35 ? ['--feature-gates=MutatingAdmissionPolicy=true'] : []),
    ...(audit
      ? ['--audit-policy-file=audit-policy.json', '--audit-log-path=audit.log', '--audit-log-maxsize=4096']
      : []),
  ];
}

/** Waits for its input to close, which happens however this process ends, then clears up. */
function startSweeper(dir, { pid }) {
  const script = 'folder=$1; shift; read -r _; kill -9 "$@"; sleep 1; rm -rf "$folder"';
  return spawn('/bin/sh', ['-c', script, 'sweeper', dir, String(pid)], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
}

/**
 * Starts a control plane. Options: `name`, of its context; `audit`, to keep `auditLog`; `flags`, for kube-apiserver;
 * `serviceAccounts`, to refuse a pod whose account is missing.
 * Call `stop()`; if this process dies first, the servers and their files still go.
 */
export async function startControlPlane(toolchain, options = {}) {
  // Another program may take a port between our finding it free and the server's binding it.
  for (let retries = 2; ; retries--) {
    try {
      return await launch(toolchain, options);
    } catch (error) {
      if (retries === 0 || !error.message.includes('address already in use')) throw error;
    }
  }
}

async function launch(toolchain, { name = 'test', audit = false, flags = [], serviceAccounts = false }) {
  const [port, ...etcdPorts] = await freePorts(3);
  const [etcd, peer] = etcdPorts.map((number) => `http://127.0.0.1:${number}`);
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'control-plane-'));
  const write = (base, text) => {
    fs.writeFileSync(path.join(dir, base), text, { mode: 0o600 });
    return path.join(dir, base);
  };
  const tokens = Object.fromEntries(Object.keys(GROUPS).map((user) => [user, `${user}-${randomUUID()}`]));
  const accounts = Object.entries(GROUPS).map(([user, group]) => `${tokens[user]},${user},${user},${group}\n`);
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  write('tokens.csv', accounts.join(''));
  write('signing.key', privateKey.export({ type: 'sec1', format: 'pem' }));
  write('audit-policy.json', JSON.stringify(AUDIT_POLICY));

  const children = [];
  const ended = [];
  const sweepers = [];
  /** Starts a program of the toolchain in the server's folder. It ends with the server. */
  const attach = (program, args) => {
    const log = fs.openSync(path.join(dir, 'log'), 'a');
    const child = spawn(toolchain.programs[program].file, args, { cwd: dir, env: {}, stdio: ['ignore', log, log] });
    fs.closeSync(log);
    children.push(child);
    ended.push(once(child, 'exit'));
    sweepers.push(startSweeper(dir, child));
  };
  attach('etcd', etcdFlags(etcd, peer));
  const minor = kubernetesMinor(toolchain);
  attach('kube-apiserver', [...serverFlags({ port, etcd, minor, audit, serviceAccounts }), ...flags]);

  const authority = path.join(dir, 'certs', 'apiserver.crt');
  const server = `https://127.0.0.1:${port}`;
  const agent = new https.Agent({ keepAlive: true, maxSockets: 16, rejectUnauthorized: false });
  const request = (method, url, options) => send({ agent, server, token: tokens.admin, method, url, ...options });
  const stop = async () => {
    agent.destroy();
    for (const child of [...children, ...sweepers]) child.kill('SIGKILL');
    await Promise.allSettled(ended);
    fs.rmSync(dir, { recursive: true, force: true });
  };
  /** Writes a kubeconfig for `as`, with any `cluster`, `user` and `context` fields changed, and returns its path. */
  const writeKubeconfig = ({ as = 'admin', cluster, user = { token: tokens[as] }, context } = {}) => {
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': name,
      clusters: [{ name, cluster: { server, 'certificate-authority': authority, ...cluster } }],
      users: [{ name, user }],
      contexts: [{ name, context: { cluster: name, user: name, ...context } }],
    };
    return write(`kubeconfig-${randomUUID()}`, JSON.stringify(config));
  };

  const answers = async (url) => (await request('GET', url).catch(() => undefined))?.status === 200;
  for (const deadline = Date.now() + START_LIMIT_MS; !(await Promise.all(READY.map(answers))).every(Boolean);) {
    if (Date.now() > deadline || children.some((child) => child.exitCode !== null || child.signalCode !== null)) {
      const said = fs.readFileSync(path.join(dir, 'log'), 'utf8').slice(-4000);
      await stop();
      throw new Error(`the control plane did not start:\n${said}`);
    }
    await sleep(150);
  }
  const auditLog = audit ? path.join(dir, 'audit.log') : undefined;
  const kubeconfig = writeKubeconfig();
  return { name, dir, port, server, authority, tokens, kubeconfig, auditLog, writeKubeconfig, request, attach, stop };
}

/** Resolves with `{ status, body }`, whatever the status; the body is parsed if it is JSON. */
async function send({ agent, server, token, method, url, body, headers }) {
  const defaults = { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) };
  const request = https.request(server + url, { agent, method, headers: { ...defaults, ...headers } });
  const [response] = await once(request.end(body && JSON.stringify(body)), 'response');
  const text = Buffer.concat(await response.toArray()).toString();
  return {
    status: response.statusCode,
    body: response.headers['content-type']?.includes('json') ? JSON.parse(text) : text,
  };
}
