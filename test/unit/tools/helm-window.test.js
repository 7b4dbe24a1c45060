// What the window lets through. test/e2e/helm-window.test.js holds it to the real Helm.
import { once } from 'node:events';
import http from 'node:http';
import { describe, expect, test } from 'vitest';
import { parseHelmCommand } from '../../../src/tools/helm/command.js';
import { isExplainedBy } from '../../../src/tools/helm/render/explained.js';
import { namesPrograms } from '../../../src/tools/helm/render/plugins.js';
import { bearsOut } from '../../../src/tools/helm/render/witness.js';
import { writesOverStrays } from '../../../src/tools/helm/version.js';
import { isSameAnswer } from '../../../src/tools/helm/window/answers.js';
import { forMapping, likelyAfter } from '../../../src/tools/helm/window/mapping.js';
import { withWindow } from '../../../src/tools/helm/window/server.js';

/** Sends the path as it is written, which fetch would tidy. */
async function statusOf(url, path, options = {}) {
  const { port } = new URL(url);
  const [response] = await once(
    http.request({ host: '127.0.0.1', port, path, agent: false, ...options }).end(),
    'response',
  );
  response.resume();
  return response.statusCode;
}

/** The status, and the questions that got through. `path` follows the window's own. */
async function ask(path, options) {
  const questions = [];
  const answer = async (question) => {
    questions.push(question);
    return { code: 200, text: '{}' };
  };
  const status = await withWindow(answer, ({ url }) => statusOf(url, new URL(url).pathname + path, options));
  return { status, questions };
}

const POD = '/api/v1/namespaces/shop/pods/web';

describe('the window', () => {
  test.each([
    ['/version?timeout=32s', { about: 'version' }],
    ['/apis', { about: 'groups', root: 'apis' }],
    ['/api/v1', { about: 'kinds', apiVersion: 'v1' }],
    [POD, { apiVersion: 'v1', resource: 'pods', namespace: 'shop', name: 'web' }],
    ['/api/v1/namespaces/shop', { resource: 'namespaces', namespace: undefined, name: 'shop' }],
    ['/apis/apps/v1/deployments?labelSelector=a%3Db', { name: undefined, query: { labelSelector: 'a=b' } }],
    ['/apis/rbac.authorization.k8s.io/v1/clusterroles/system%3Anode', { name: 'system:node' }],
  ])('passes on %s', async (path, question) => {
    expect(await ask(path)).toMatchObject({ status: 200, questions: [question] });
  });

  test.each(http.METHODS.filter((method) => !['GET', 'CONNECT'].includes(method)))('refuses %s', async (method) => {
    expect(await ask(POD, { method })).toEqual({ status: 405, questions: [] });
  });

  test('opens no tunnel', async () => {
    await expect(ask(POD, { method: 'CONNECT' })).rejects.toThrow('socket hang up');
  });

  test.each([
    `${POD}/exec`,
    `${POD}/log`,
    `${POD}%2Fexec`,
    `${POD}%252Fexec`,
    `${POD}/`,
    `${POD}/..`,
    '/api/v1/namespaces/shop/pods/%2e%2e',
    '/api/v1/namespaces/shop/pods/%zz',
    '/api/v1/namespaces/shop/finalize',
    '/api/v1/nodes/one/proxy',
    '/api/v1/proxy/nodes',
    '/api/v1/watch/pods',
    '/api/v1/pods?watch=true',
    '/api/v1/pods?%77atch=1',
    '/apis/apps',
    '/openapi/v3',
    '/logs',
  ])('refuses %s', async (path) => {
    expect(await ask(path)).toEqual({ status: 403, questions: [] });
  });

  test('refuses an upgrade', async () => {
    const headers = { connection: 'Upgrade', upgrade: 'websocket' };
    expect(await ask(POD, { headers })).toEqual({ status: 403, questions: [] });
  });

  test('answers only on loopback, under its own path, and for as long as it is lent', async () => {
    const never = () => expect.unreachable();
    const other = await withWindow(never, async ({ url }) => url);
    const own = await withWindow(never, async ({ url, hideIn, failed }) => {
      const { pathname } = new URL(url);
      const paths = [
        '/version',
        `${new URL(other).pathname}/version`,
        `${pathname.slice(0, -1)}/version`,
        `${pathname}x/version`,
      ];
      expect(await Promise.all(paths.map((path) => statusOf(url, path)))).toEqual([404, 404, 404, 404]);
      expect(failed.aborted).toBe(false);
      expect(hideIn(`Get "${url}/api/v1": EOF`)).toBe('Get "/api/v1": EOF');
      return url;
    });
    expect(own).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\da-f]{32}$/);
    await expect(statusOf(own, '/')).rejects.toThrow('ECONNREFUSED');
  });

  test('tells of a question that could not be answered', async () => {
    const error = new Error('the cluster is down');
    await withWindow(
      () => Promise.reject(error),
      async ({ url, failed }) => {
        expect(await statusOf(url, `${new URL(url).pathname}/version`)).toBe(500);
        expect(failed.reason).toBe(error);
      },
    );
  });
});

test('after a render, the kinds served are those that are likely, and those that were missed', () => {
  const served = (apiVersion, kind) => ({
    apiVersion,
    types: [{ apiVersion, kind, resource: 'real' }],
    subresources: [],
  });
  const versions = [served('v1', 'Pod'), served('old.test/v1', 'Old'), served('new.test/v1', 'New')];
  const likely = likelyAfter('---\napiVersion: "old.test/v1"\nkind: Old\n');
  const shown = (mapping) =>
    forMapping(versions, mapping).flatMap(({ types }) => types.map(({ kind, resource }) => `${kind} ${resource}`));
  const missed = [
    { apiVersion: 'new.test/v1', kind: 'New' },
    { apiVersion: 'none.test/v1', kind: 'None' },
  ];
  expect(shown({})).toEqual(['Pod real', 'Old real', 'New real']);
  expect(shown({ likely })).toEqual(['Pod real', 'Old real']);
  expect(shown({ likely, missed })).toEqual(['Pod real', 'Old real', 'New real', 'None nones']);
});

test.each([
  ['---\na: 1\n---\nhook: 1\n', true],
  ['---\na: 2\n---\nhook: 1\n', false],
  ['---\na: 1\n---\nhook: 2\n', false],
  ['---\na: 1\n', false],
  ['---\na: 1\n---\nb: 1\n---\nhook: 1\n', false],
  [undefined, false],
])('the testimony %j bears out a render: %s', (testimony, expected) => {
  expect(bearsOut(testimony, { manifest: '---\na: 1\n', hooks: '---\nhook: 1\n' })).toBe(expected);
});

test.each([
  ['./chart -f a.yaml --set url=s3://bucket', false],
  ['oci://example.test/app -f https://example.test/a.yaml', false],
  ['./chart --post-renderer cook', true],
  ['./chart -f a.yaml,secrets://b.yaml', true],
  ['./chart --set-file key=vault+https://x', true],
  ['s3://bucket/app.tgz', true],
  ['app --repo gs://bucket', true],
])("helm install app %s runs a program of the user's: %s", (words, expected) => {
  expect(namesPrograms(parseHelmCommand(['install', 'app', ...words.split(' ')], { env: {} }))).toBe(expected);
});

test.each([
  ['3.19.0', false],
  ['4.0.4', false],
  ['4.0.5', true],
  ['4.1.4', false],
  ['4.2.0', true],
])('Helm %s rolls back over an object that the last revision lacks: %s', (version, expected) => {
  const [major, minor, patch] = version.split('.').map(Number);
  expect(writesOverStrays({ major, minor, patch })).toBe(expected);
});

test.each([
  [200, '{"b": 2, "a": 1}', true],
  [200, '{"a": 1, "b": 3}', false],
  [403, '{"a": 1, "b": 2}', false],
])('a cluster that answers %i %s gives a chart the same: %s', (code, text, expected) => {
  expect(isSameAnswer({ code: 200, text: '{"a": 1, "b": 2}' }, { code, text })).toBe(expected);
});

test.each([
  ['nothing changes', 'v1.4', 'image: app:v1.4\nminute: 17', 'stamp: a', true],
  ['only the edited value changes', 'v1.5', 'image: app:v1.5\nminute: 17', 'stamp: a', true],
  ['a number changes too', 'v1.5', 'image: app:v1.5\nminute: 42', 'stamp: a', false],
  ['a hook changes too', 'v1.5', 'image: app:v1.5\nminute: 17', 'stamp: b', false],
  ['another place takes the edited text', '42', 'image: app:42\nminute: 42', 'stamp: a', false],
  ['the value is a template', '{{ now }}', 'image: app:12:00\nminute: 17', 'stamp: a', false],
  ['the edited value is not used', 'v1.5', 'image: app:v1.6\nminute: 17', 'stamp: a', false],
])('whether the last revision explains a render, where %s', (_, tag, manifest, hooks, expected) => {
  const baseline = { values: { image: { tag: 'v1.4' } }, manifest: 'image: app:v1.4\nminute: 17', hooks: 'stamp: a' };
  expect(isExplainedBy(baseline, { values: { image: { tag } }, manifest, hooks })).toBe(expected);
});
