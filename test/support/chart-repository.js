// Charts to download: an HTTP repository in this process, and a real OCI registry.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import * as tar from 'tar';
import { onTestFinished, vi } from 'vitest';
import { freePorts } from '../../scripts/lib/control-plane.mjs';
import { chartFiles, tempFolder, writeFiles } from './folders.js';

/** Files as for `writeFiles`, as a gzipped tar. */
export function archive(files) {
  const folder = writeFiles(fs.mkdtempSync(path.join(os.tmpdir(), 'archive-')), files);
  try {
    return tar.create({ cwd: folder, gzip: true, sync: true, portable: true }, Object.keys(files)).read();
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

/** A packaged chart. `files` are further ones, such as `crds/x.yaml`. */
export function chart(name, version, templates, { values, files = {} } = {}) {
  const more = Object.entries(files).map(([file, content]) => [`${name}/${file}`, content]);
  return {
    name,
    version,
    bytes: archive({ ...chartFiles(name, templates, { name, version, values }), ...Object.fromEntries(more) }),
  };
}

/** Serves charts, and any other `files` by path, until the test ends. `login` is "user:password". */
export async function serveCharts(charts, { login, files = {} } = {}) {
  const entries = {};
  const content = { ...files };
  for (const { name, version, bytes } of charts) {
    content[`/${name}-${version}.tgz`] = bytes;
    (entries[name] ??= []).push({ apiVersion: 'v2', name, version, urls: [`${name}-${version}.tgz`] });
  }
  content['/index.yaml'] = JSON.stringify({ apiVersion: 'v1', entries });
  const requests = [];
  const logins = [];
  const server = http.createServer(({ url, headers }, response) => {
    requests.push(url);
    if (headers.authorization) logins.push(headers.authorization);
    if (login && headers.authorization !== `Basic ${btoa(login)}`) response.writeHead(401).end();
    else response.writeHead(content[url] ? 200 : 404).end(content[url]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests, logins };
}

/** The registry takes only bcrypt, which Node lacks; Helm's Sprig has it. */
async function htpasswd({ username, password }, place) {
  place.write(chartFiles('htpasswd', `line: {{ htpasswd "${username}" "${password}" | quote }}`));
  return /line: "(.*)"/.exec((await place.helm(['template', 'htpasswd'])).stdout)[1];
}

/** Runs a registry that asks for `login` until the test ends, and pushes the charts under /charts. Gives its host. */
export async function serveRegistry(charts, login, place) {
  const host = `127.0.0.1:${(await freePorts(1))[0]}`;
  const folder = tempFolder({ htpasswd: await htpasswd(login, place) });
  writeFiles(folder, {
    'config.yml': {
      version: '0.1',
      storage: { inmemory: {} },
      http: { addr: host },
      auth: { htpasswd: { realm: 'test', path: path.join(folder, 'htpasswd') } },
    },
    'login.json': { auths: { [host]: { auth: btoa(`${login.username}:${login.password}`) } } },
  });
  const registry = spawn('docker-registry', ['serve', path.join(folder, 'config.yml')], { stdio: 'ignore' });
  onTestFinished(() => void registry.kill('SIGKILL'));
  await vi.waitFor(() => fetch(`http://${host}/v2/`), { timeout: 60_000, interval: 100 });
  for (const { name, bytes } of charts) {
    const file = path.join(writeFiles(folder, { [`${name}.tgz`]: bytes }), `${name}.tgz`);
    await place.helm(['push', file, `oci://${host}/charts`, '--plain-http', `--registry-config=${folder}/login.json`]);
  }
  return host;
}
