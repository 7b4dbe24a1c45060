// Faults injected between kplan and a real API server. Each must end in the right plan, or in a clear exit 1.
import http2 from 'node:http2';
import net from 'node:net';
import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { freePorts } from '../../../scripts/lib/control-plane.mjs';
import { useCluster, workspace } from '../../support/cluster.js';
import { tempFolder, writeFiles } from '../../support/folders.js';
import { configMap } from '../../support/objects.js';
import { listen, proxyBefore, sendStatus } from '../../support/servers.js';
import { CONFIG_MAPS, open } from './open.js';

const cluster = useCluster();
const APPLY = ['kubectl', 'apply', '--server-side', '-f', 'all.yaml'];
const objects = (value) =>
  Array.from({ length: 8 }, (_, index) => configMap(`item-${index}`, { a: index === 3 ? value : 'same' }));
const RIGHT_PLAN = [['item-3', 'update', 'server', [{ path: 'data.a', before: 'old', after: 'new' }]]];

async function deployed() {
  const work = await workspace(cluster, { files: { 'all.yaml': objects('new') } });
  await work.apply(objects('old'), '--server-side');
  return work;
}

let shared;
beforeAll(async () => void (shared = await deployed()));

async function planThrough(intercept, { work = shared, http1, user, flags = [] } = {}) {
  const proxy = await proxyBefore(cluster, intercept, { http1 });
  const KUBECONFIG = proxy.kubeconfig({ context: { namespace: work.namespace }, user });
  return { ...(await work.kplan(['-o', 'json', ...APPLY, ...flags], { env: { KUBECONFIG } })), proxy };
}

function expectPlan({ status, stdout, stderr }, expected = RIGHT_PLAN) {
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  const changes = JSON.parse(stdout).targets[0].changes.filter(({ action }) => action !== 'unchanged');
  expect(changes.map(({ name, action, evidence, fields }) => [name, action, evidence, fields])).toMatchObject(expected);
}

function expectFailure({ status, stdout, stderr }, message) {
  expect({ status, stdout, stderr }).toEqual({ status: 1, stdout: '', stderr: expect.stringMatching(message) });
  expect(stderr).not.toMatch(/\n\s+at /);
}

/** Strikes the first time that each request is made. */
function onFirstTry(fault) {
  const seen = new Set();
  return (request, ...rest) => !seen.has(request.url) && seen.add(request.url) && fault(request, ...rest);
}
const always =
  (fault) =>
  (request, ...rest) =>
    request.url.includes('configmaps') && fault(request, ...rest);
const isDryRunOf = (request, name) => request.method === 'PATCH' && request.url.includes(`/${name}?`);

const status = (code, headers) => (_request, response) => (sendStatus(response, code, 'injected', headers), true);
const page = (code, headers) => (_request, response) => response.writeHead(code, headers).end('<html>Sign in</html>');
const resetStream = (request) => (request.stream.close(http2.constants.NGHTTP2_INTERNAL_ERROR), true);
const dropConnection = (request) => ((request.stream?.session ?? request.socket).destroy(), true);
const cutShort = async (_request, response, forward) => {
  const reply = await forward();
  return response.writeHead(reply.status, reply.headers).end(reply.body.subarray(0, reply.body.length >> 1));
};
const stall = () => true;
const stallMidway = (_request, response) => (response.writeHead(200).write('{"items":['), true);

describe('a passing fault gives the right plan', () => {
  test.each([
    ['500', status(500)],
    ['a 502 page', page(502)],
    ['503', status(503)],
    ['a reset stream', resetStream],
    ['a reply cut short', cutShort],
  ])('%s, on every request', async (_name, fault) => {
    expectPlan(await planThrough(onFirstTry(fault)));
  });

  test('429, and Retry-After is heeded', async () => {
    const times = [];
    const throttle = onFirstTry(status(429, { 'retry-after': '2' }));
    const intercept = (request, response) =>
      isDryRunOf(request, 'item-3') && times.push(Date.now()) && throttle(request, response);
    expectPlan(await planThrough(intercept));
    expect(times[1] - times[0]).toBeGreaterThan(1900);
  });

  test.each([false, true])('a dropped connection (HTTP/1.1 only: %s)', async (http1) => {
    const drop = onFirstTry(dropConnection);
    const done = await planThrough(
      (request) => (request.url === '/apis' || isDryRunOf(request, 'item-3')) && drop(request),
      { http1 },
    );
    expectPlan(done);
    expect(new Set(done.proxy.requests.map(({ httpVersion }) => httpVersion))).toEqual(
      new Set([http1 ? '1.1' : '2.0']),
    );
  });

  test('GOAWAY after the first request on every connection', async () => {
    const sessions = new Set();
    const intercept = ({ stream }) => {
      if (!stream.session || sessions.has(stream.session)) return !stream.session || stream.id > 1;
      sessions.add(stream.session);
      stream.session.goaway(http2.constants.NGHTTP2_NO_ERROR, stream.id);
    };
    expectPlan(await planThrough(intercept));
    expect(sessions.size).toBeGreaterThan(8);
  });

  test('a read that stalls once', async () => {
    const once = onFirstTry(stallMidway);
    const intercept = (request, response) => request.url.includes('configmaps?limit') && once(request, response);
    expectPlan(await planThrough(intercept, { flags: ['--request-timeout=5s'] }));
  });

  test('a token that expires mid-run', async () => {
    const dir = tempFolder({ token: cluster.tokens.planner });
    const intercept = (request, response) => {
      if (request.method === 'GET' || !request.headers.authorization.includes('planner')) return false;
      writeFiles(dir, { token: cluster.tokens.admin });
      return status(401)(request, response);
    };
    expectPlan(await planThrough(intercept, { user: { tokenFile: path.join(dir, 'token') } }));
  });

  test('a list that is forbidden where a get is allowed', async () => {
    const role = ['create', 'role', 'by-name', '--verb=get,patch', '--resource=configmaps'];
    await shared.kubectl(role);
    await shared.kubectl(['create', 'rolebinding', 'by-name', '--role=by-name', '--user=viewer']);
    await expect
      .poll(async () => (await shared.run(['kubectl', 'auth', 'can-i', 'get', 'cm', '--as=viewer'])).status, {
        timeout: 30_000,
      })
      .toBe(0);
    expectPlan(await planThrough(() => false, { user: { token: cluster.tokens.viewer } }));
  });

  test('an object that changes between the read and the dry run', async () => {
    const work = await deployed();
    const edit = onFirstTry(() => work.apply(objects('between'), '--server-side').then(() => false));
    const done = await planThrough((request) => isDryRunOf(request, 'item-3') && edit(request), { work });
    expectPlan(done, [['item-3', 'update', 'server', [{ path: 'data.a', before: 'between', after: 'new' }]]]);
  });

  test('a list whose token expires', async () => {
    const proxy = await proxyBefore(cluster, async (request, response, forward) => {
      if (request.url.includes('continue=')) return status(410)(request, response);
      const reply = await forward({ url: request.url.replace('limit=500', 'limit=3') });
      return response.writeHead(reply.status, reply.headers).end(reply.body);
    });
    expect(await (await open(proxy.kubeconfig())).list(CONFIG_MAPS, { namespace: shared.namespace })).toHaveLength(8);
    expect(proxy.requests).toHaveLength(3);
  });
});

describe('a lasting fault exits 1 and says why', () => {
  test.each([
    ['500 for reads', always(status(500)), /cannot list configmaps.*injected \(HTTP 500\)/],
    [
      '500 for dry runs',
      (request, response) => request.method === 'PATCH' && status(500)(request, response),
      /cannot get a dry run of ConfigMap.*HTTP 500/,
    ],
    ['429', always(status(429, { 'retry-after': '0' })), /HTTP 429[^]*Try again later/],
    ['429 for an hour', always(status(429, { 'retry-after': '3600' })), /HTTP 429/],
    ['401', always(status(401)), /refused the credentials of context "test"[^]*Log in again/],
    ['403 for reads', always(status(403)), /cannot read ConfigMap.*HTTP 403/],
    ["a proxy's 404", always(page(404)), /cannot read ConfigMap.*HTTP 404[^]*not a Kubernetes API server/],
    ['a login page', always(page(200)), /cannot read ConfigMap.*HTTP 200[^]*not a Kubernetes API server/],
    ['a redirect', page(302, { location: '/elsewhere' }), /HTTP 302[^]*follows no redirects/],
    ['dropped connections', dropConnection, /cannot reach https:\/\/127\.0\.0\.1:\d+/],
    ['replies cut short', always(cutShort), /the reply was cut short/],
  ])('%s', async (_name, intercept, message) => {
    const done = await planThrough(intercept);
    expectFailure(done, message);
    expect(done.proxy.requests.map(({ url }) => url)).not.toContain('/elsewhere');
  });

  test('a stalled dry run', async () => {
    const intercept = (request) => request.method === 'PATCH' && stall();
    expectFailure(
      await planThrough(intercept, { flags: ['--request-timeout=3s'] }),
      /cannot reach .*: no answer in 3 s/,
    );
  });

  test('an error that quotes the token', async () => {
    const echo = (request, response) => (
      sendStatus(response, 400, `bad header ${request.headers.authorization}`),
      true
    );
    expectFailure(await planThrough(echo), /bad header Bearer \(sensitive\)/);
  });

  test('a port that is closed, or that never answers', async () => {
    const planOn = (port) => {
      const KUBECONFIG = cluster.writeKubeconfig({ cluster: { server: `https://me:CANARY@127.0.0.1:${port}` } });
      return shared.kplan(APPLY, { env: { KUBECONFIG } });
    };
    const [closed, silent] = await Promise.all([(await freePorts(1))[0], await listen(net.createServer())].map(planOn));
    expectFailure(closed, /cannot reach https:\/\/127\.0\.0\.1:\d+: connection refused/);
    expectFailure(silent, /cannot reach https:\/\/127\.0\.0\.1:\d+: no answer in 10 s/);
  });
});

test('once the cluster is lost, queued requests do not each wait for it', async () => {
  const proxy = await proxyBefore(cluster, stall);
  const client = await open(proxy.kubeconfig(), { requestTimeoutMs: 1000 });
  const results = await Promise.allSettled(
    Array.from({ length: 1000 }, (_, index) => client.get(CONFIG_MAPS, { name: `a${index}` })),
  );
  expect(new Set(results.map(({ reason }) => reason.code))).toEqual(new Set(['cluster-unreachable']));
  expect(proxy.requests.length).toBeLessThan(200);
});

test.each([false, true])('an abort ends requests under way with its reason (HTTP/1.1 only: %s)', async (http1) => {
  const controller = new AbortController();
  const proxy = await proxyBefore(cluster, () => (controller.abort(new Error('interrupted')), true), { http1 });
  await expect((await open(proxy.kubeconfig(), {}, { signal: controller.signal })).discover()).rejects.toThrow(
    'interrupted',
  );
});

test('a broken aggregated API matters only to its own kinds', async () => {
  // Its Service does not exist, so the API server dials nothing.
  const spec = {
    group: 'broken.kplan.test',
    version: 'v1',
    groupPriorityMinimum: 10,
    versionPriority: 10,
    insecureSkipTLSVerify: true,
    service: { namespace: 'default', name: 'absent' },
  };
  await cluster.request('POST', '/apis/apiregistration.k8s.io/v1/apiservices', {
    body: { metadata: { name: 'v1.broken.kplan.test' }, spec },
  });
  const thing = { apiVersion: 'broken.kplan.test/v1', kind: 'Thing', metadata: { name: 'one' } };
  await expect
    .poll(async () => JSON.stringify((await cluster.request('GET', '/apis')).body), { timeout: 30_000 })
    .toContain('broken');
  shared.write({ 'thing.yaml': thing });
  const withoutAggregation = (request) => void (request.headers.accept = 'application/json');
  for (const intercept of [() => false, withoutAggregation]) {
    expectPlan(await planThrough(intercept));
    expectFailure(
      await planThrough(intercept, { flags: ['-f', 'thing.yaml'] }),
      /the API broken.kplan.test\/v1 does not answer/,
    );
  }
});
