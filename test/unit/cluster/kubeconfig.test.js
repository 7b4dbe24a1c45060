import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { contextNames, loadKubeconfig, parseKubeconfig } from '../../../src/cluster/kubeconfig.js';
import { chooseProxy } from '../../../src/host/net/proxy-choice.js';
import { resolveSettings } from '../../../src/cluster/settings.js';
import { base64 } from '../../support/certificates.js';
import { tempFolder } from '../../support/folders.js';
import { testHost } from '../../support/host.js';

// Nothing here opens a connection.
const SERVER = 'https://kube.example:6443';
const pem = (text) => `-----BEGIN X-----\n${text}\n`;
const EXEC = { apiVersion: 'client.authentication.k8s.io/v1', command: 'login', interactiveMode: 'Never' };

function config({ name = 'a', cluster, user = { token: 't' }, context } = {}) {
  return {
    'current-context': name,
    clusters: [{ name, cluster: { server: SERVER, ...cluster } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name, ...context } }],
  };
}

async function settings(files, options = {}, env = { KUBECONFIG: 'config' }) {
  const cwd = tempFolder(files);
  const host = testHost({ cwd, env: { HOME: cwd, ...env } });
  return { cwd, ...resolveSettings(await loadKubeconfig(options, host), options, host, path.join(cwd, 'pod')) };
}

describe('which files are read', () => {
  const files = {
    one: { ...config({ name: 'a', user: { token: 'first' } }), 'current-context': '' },
    two: config({ name: 'b' }),
    three: config({ name: 'a', user: { token: 'later' } }),
    empty: '',
    '.kube/config': config({ name: 'home' }),
  };
  const KUBECONFIG = ['absent', 'empty', '', 'one', 'two', 'three', 'one'].join(path.delimiter);

  test('of a list, the first to define something wins', async () => {
    expect((await settings(files, {}, { KUBECONFIG })).context).toBe('b');
    expect((await settings(files, { context: 'a' }, { KUBECONFIG })).identity.token).toBe('first');
    expect(contextNames(await loadKubeconfig({}, testHost({ cwd: tempFolder(files), env: { KUBECONFIG } })))).toEqual([
      'a',
      'b',
    ]);
  });

  test('a named file stands alone, and the home folder comes last', async () => {
    expect((await settings(files, { kubeconfig: 'three' }, { KUBECONFIG })).identity.token).toBe('later');
    expect((await settings(files, {}, {})).context).toBe('home');
  });

  test("a relative path starts from its own file's folder, and a flag's from the current one", async () => {
    const files = {
      'a b/config': config({
        cluster: { 'certificate-authority': 'certs/ca' },
        user: { exec: { ...EXEC, command: './login' } },
      }),
      'a b/certs/ca': pem('beside'),
      'certs/ca': pem('here'),
    };
    const { cwd, endpoint, identity } = await settings(files, { kubeconfig: 'a b/config' });
    expect([endpoint.authority, identity.exec.command]).toEqual([pem('beside'), path.join(cwd, 'a b/login')]);
    expect(
      (await settings(files, { kubeconfig: 'a b/config', certificateAuthority: 'certs/ca' })).endpoint.authority,
    ).toBe(pem('here'));
  });

  const YAML = `# größe\ncurrent-context: &n прод\nclusters:\n- name: *n\n  cluster:\n    server: ${SERVER}\nusers: null\ncontexts:\n- name: *n\n  context: {cluster: *n, namespace: shop}`;
  test.each([
    ['anchors and no final newline', YAML],
    ['CRLF and a byte-order mark', `\ufeff${YAML.replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\ufeff${YAML}`, 'utf16le')],
    ['empty documents', `---\n# nothing\n---\n${YAML}\n---\n`],
  ])('saved with %s', async (_name, content) => {
    expect(await settings({ config: content })).toMatchObject({ context: 'прод', namespace: 'shop' });
  });
});

describe('overrides', () => {
  const cluster = { 'certificate-authority-data': base64(pem('ca')), 'tls-server-name': 'inner' };
  test.each([
    [{}, { namespace: 'shop', endpoint: { authority: pem('ca'), serverName: 'inner', insecure: false } }],
    [{ namespace: 'other' }, { namespace: 'other' }],
    [{ insecureSkipTlsVerify: true }, { endpoint: { authority: undefined, insecure: true } }],
    [{ server: 'https://other.example' }, { endpoint: { authority: pem('ca'), serverName: undefined } }],
    [{ token: 'flag' }, { identity: { token: 'flag', tokenFile: undefined } }],
    [
      { as: 'jo', asUid: '7', asGroups: ['a', 'b'] },
      { actAs: { 'impersonate-user': ['jo'], 'impersonate-uid': ['7'], 'impersonate-group': ['a', 'b'] } },
    ],
  ])('%j', async (options, expected) => {
    const files = { config: config({ cluster, user: { tokenFile: 'token' }, context: { namespace: 'shop' } }) };
    expect(await settings(files, options)).toMatchObject(expected);
  });

  test('a server and a token need no kubeconfig', async () => {
    expect(await settings({}, { server: SERVER, token: 'flag' })).toMatchObject({
      context: null,
      namespace: 'default',
      identity: { token: 'flag' },
    });
  });

  test('a token keeps the plugin from starting', async () => {
    expect(
      (await settings({ config: config({ user: { exec: EXEC } }) }, { token: 'flag' })).identity.exec,
    ).toBeUndefined();
  });
});

test('credentials are not sent over plain HTTP', async () => {
  expect((await settings({ config: config({ cluster: { server: 'localhost:8001' } }) })).identity).toEqual({});
});

test("the legacy OIDC provider's token is used", async () => {
  const user = { 'auth-provider': { name: 'oidc', config: { 'id-token': 'stored' } } };
  expect((await settings({ config: config({ user }) })).identity.token).toBe('stored');
});

describe('in a pod', () => {
  const pod = { 'pod/token': 't', 'pod/ca.crt': pem('pod'), 'pod/namespace': 'ci\n' };
  const env = { KUBERNETES_SERVICE_HOST: 'fd00::1', KUBERNETES_SERVICE_PORT: '443' };

  test('the service account stands in for a kubeconfig', async () => {
    const { cwd, context, namespace, endpoint, identity } = await settings(pod, {}, env);
    expect([context, namespace, endpoint.server.href, endpoint.authority]).toEqual([
      null,
      'ci',
      'https://[fd00::1]/',
      pem('pod'),
    ]);
    expect(identity.tokenFile).toBe(path.join(cwd, 'pod/token'));
  });

  test("a kubeconfig wins, but as in kubectl the pod's namespace is the default", async () => {
    const { endpoint, namespace } = await settings({ ...pod, '.kube/config': config() }, {}, env);
    expect([endpoint.server.origin, namespace]).toEqual([SERVER, 'ci']);
  });
});

describe('a kubeconfig from a Secret', () => {
  const resolve = (fields) =>
    resolveSettings(parseKubeconfig(JSON.stringify(config(fields)), 'Secret a/b'), {}, testHost());
  test('may embed its credentials', () => expect(resolve().identity.token).toBe('t'));
  test.each([
    [{ user: { exec: EXEC } }, 'exec'],
    [{ user: { tokenFile: 'token' } }, 'tokenFile'],
    [{ user: { 'client-key': 'key' } }, 'client-key'],
    [{ cluster: { 'certificate-authority': 'ca' } }, 'certificate-authority'],
  ])('may not reach this machine with %j', (fields, field) => {
    expect(() => resolve(fields)).toThrow(`${field} is not allowed`);
  });
});

describe('faults', () => {
  const twice = config();
  twice.users.push(...twice.users);
  test.each([
    [undefined, {}, /^no kubeconfig was found$/],
    [undefined, { kubeconfig: 'absent' }, /^absent: no such file/],
    ['clusters: [', {}, /^config:\d+: invalid YAML/],
    ['kind: Pod', {}, /^config: not a kubeconfig$/],
    [twice, {}, /^config: user "a": is defined twice$/],
    [{ ...config(), 'current-context': '' }, {}, /no current context is set/],
    [config(), { context: 'b' }, /^context "b" does not exist in config$/],
    [config(), { user: 'b' }, /^user "b" does not exist/],
    [config({ context: { cluster: 'gone' } }), {}, /^cluster "gone" does not exist/],
    [config({ cluster: { server: 'ftp://x' } }), {}, /the server is not a URL/],
    [config({ cluster: { 'certificate-authority': 'absent' } }), {}, /absent: no such file/],
    [
      config({ cluster: { 'certificate-authority-data': 'CANARY' } }),
      {},
      /certificate-authority-data is not PEM in base64$/,
    ],
    [
      config({ cluster: { 'proxy-url': 'gopher://u:CANARY@x' } }),
      {},
      /^the kubeconfig's proxy-url is not the URL of a proxy$/,
    ],
    [config({ user: { token: 5 } }), {}, /token must be a string/],
    [config({ user: { token: 'a', username: 'b' } }), {}, /both a token and a password/],
    [config({ user: { 'client-certificate-data': base64(pem('c')) } }), {}, /no client key/],
    [config({ user: { 'as-groups': ['a'] } }), {}, /but no user/],
    [config({ user: { 'auth-provider': { name: 'gcp' } } }), {}, /gcp auth-provider is no longer/],
    [
      config({ user: { exec: { ...EXEC, apiVersion: 'client.authentication.k8s.io/v1alpha1' } } }),
      {},
      /exec.apiVersion must be/,
    ],
  ])('%#', async (content, options, message) => {
    await expect(settings(content ? { config: content } : {}, options)).rejects.toMatchObject({
      name: 'KplanError',
      message: expect.stringMatching(message),
    });
  });
});

describe('NO_PROXY, as Go reads it', () => {
  test.each([
    ['https://kube.corp.example', '', true],
    ['https://kube.corp.example', '*', false],
    ['https://kube.corp.example', 'other, CORP.example', false],
    ['https://corp.example', '.corp.example', true],
    ['https://kube.corp.example', '*.corp.example', false],
    ['https://kubecorp.example', 'corp.example', true],
    ['https://kube.example:6443', 'kube.example:443', true],
    ['https://kube.example', 'kube.example:443', false],
    ['https://192.0.2.9', '192.0.2.0/24', false],
    ['https://192.0.2.9', '198.51.100.0/24,2001:db8::/32,192.0.2.0/99', true],
    ['https://[2001:db8::1]', '2001:db8::/32', false],
    ['https://[2001:db8::1]', '[2001:db8:0::1]:443', false],
    ['https://localhost', '', false],
    ['http://kube.example', '', false],
  ])('%s with %j', (server, exceptions, isProxied) => {
    const env = { https_proxy: 'proxy.example:3128', NO_PROXY: exceptions };
    expect(chooseProxy(new URL(server), undefined, env)?.href).toBe(
      isProxied ? 'http://proxy.example:3128/' : undefined,
    );
  });
});
