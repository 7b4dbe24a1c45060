// Servers on loopback that last for one test.
import { once } from 'node:events';
import http2 from 'node:http2';
import https from 'node:https';
import { onTestFinished } from 'vitest';
import { base64, certificate } from './certificates.js';

/** Listens on a free port, and resolves with it. */
export async function listen(server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** An HTTPS server that speaks HTTP/2 unless `http1` is set. `handle(request, response)` finds `request.body` read. */
export async function serveTls(handle, { http1 = false, hosts } = {}) {
  const { cert, key } = certificate({ hosts });
  const onRequest = async (request, response) => {
    const chunks = await request
      .on('error', () => {})
      .toArray()
      .catch(() => undefined);
    if (chunks) await handle(Object.assign(request, { body: Buffer.concat(chunks) }), response);
  };
  const server = http1
    ? https.createServer({ cert, key }, onRequest)
    : http2.createSecureServer({ cert, key, allowHTTP1: true }, onRequest);
  const port = await listen(server);
  return { server, port, url: `https://127.0.0.1:${port}`, authority: base64(cert) };
}

/** Answers as the API server does when it refuses. */
export function sendStatus(response, code, message = 'injected', headers = {}) {
  response.writeHead(code, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ kind: 'Status', apiVersion: 'v1', status: 'Failure', code, message }));
}

/**
 * A proxy in front of a real API server. `intercept(request, response, forward)` sees every request first, and returns
 * true if it has dealt with it. `forward(changes)` gives the server's `{ status, headers, body }` without sending it on.
 * Has `requests`, and `kubeconfig(options)` as `writeKubeconfig`, for `planner` by default.
 */
export async function proxyBefore(cluster, intercept = () => false, options = {}) {
  const agent = new https.Agent({ keepAlive: true, rejectUnauthorized: false });
  onTestFinished(() => agent.destroy());
  const requests = [];
  const proxy = await serveTls(async (request, response) => {
    requests.push(request);
    const forward = async ({ url = request.url, headers } = {}) => {
      const sent = Object.entries({ ...request.headers, ...headers }).filter(([name]) => !name.startsWith(':'));
      const upstream = https.request(cluster.server + url, {
        agent,
        method: request.method,
        headers: Object.fromEntries(sent),
      });
      const [reply] = await once(upstream.end(request.body), 'response');
      const kept = Object.entries(reply.headers).filter(([name]) => /^(content-type|warning|location)$/.test(name));
      return {
        status: reply.statusCode,
        headers: Object.fromEntries(kept),
        body: Buffer.concat(await reply.toArray()),
      };
    };
    try {
      if (await intercept(request, response, forward)) return;
      const { status, headers, body } = await forward();
      response.writeHead(status, headers).end(body);
    } catch {
      // The client has gone, or the test has ended.
      response.destroy();
    }
  }, options);
  const kubeconfig = ({ cluster: fields, ...rest } = {}) =>
    cluster.writeKubeconfig({
      as: 'planner',
      ...rest,
      cluster: {
        server: proxy.url,
        'certificate-authority': undefined,
        'certificate-authority-data': proxy.authority,
        ...fields,
      },
    });
  return { ...proxy, requests, kubeconfig };
}
