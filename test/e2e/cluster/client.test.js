// The client against a real API server: what it sends, and the ways in which it can log in and connect.
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, test } from 'vitest';
import { connector } from '../../../src/cluster/connect.js';
import { loadKubeconfig } from '../../../src/cluster/kubeconfig.js';
import { isWrite, watchRequests } from '../../support/audit.js';
import { base64, certificate } from '../../support/certificates.js';
import { useCluster, workspace } from '../../support/cluster.js';
import { tempFolder, writeFiles } from '../../support/folders.js';
import { testHost } from '../../support/host.js';
import { configMap } from '../../support/objects.js';
import { listen, proxyBefore, serveTls } from '../../support/servers.js';
import { CONFIG_MAPS, open } from './open.js';

const issuer = certificate({ name: 'clients' });
const authorityFolder = writeFiles(fs.mkdtempSync(path.join(os.tmpdir(), 'test-')), { 'ca.crt': issuer.cert });
afterAll(() => fs.rmSync(authorityFolder, { recursive: true }));
const cluster = useCluster({ flags: [`--client-ca-file=${authorityFolder}/ca.crt`] });

const REVIEWS = {
  apiVersion: 'authentication.k8s.io/v1',
  kind: 'SelfSubjectReview',
  resource: 'selfsubjectreviews',
  namespaced: false,
  verbs: [],
};
const dryRun = (client, verb, body, more) =>
  client.dryRun({ type: CONFIG_MAPS, name: 'one', verb, body, fieldManager: 'test', ...more });

/** The user that the server saw for a request. */
async function userOf(client) {
  const requests = watchRequests(cluster);
  await client.list(CONFIG_MAPS, { namespace: 'default' });
  return requests().at(-1).user;
}

describe('requests', () => {
  test('no verb writes', async () => {
    const work = await workspace(cluster);
    await work.apply([configMap('one', { a: '1' })]);
    const client = await open(work.plannerEnv.KUBECONFIG);
    const [requests, body] = [watchRequests(cluster), configMap('one', { a: '2' })];
    const results = await Promise.all([
      dryRun(client, 'create', configMap('two', { a: '2' })),
      ...['replace', 'strategic-patch', 'merge-patch'].map((verb) => dryRun(client, verb, body)),
      dryRun(client, 'apply', body, { force: true, fieldManager: 'x&dryRun=#' }),
      dryRun(client, 'json-patch', [{ op: 'add', path: '/data/a', value: '2' }]),
    ]);
    expect(results.map(({ object }) => object.data.a)).toEqual(Array(6).fill('2'));
    await expect(dryRun(client, 'delete', {})).rejects.toThrow('is never sent');
    await expect(dryRun(client, 'replace', body, { subresource: 'proxy' })).rejects.toThrow('has no dry run');
    expect(requests().filter(isWrite)).toEqual([]);
    expect((await client.list(CONFIG_MAPS, { namespace: work.namespace })).map(({ data }) => data)).toEqual([
      { a: '1' },
    ]);
  });

  test('a name cannot alter the URL', async () => {
    const client = await open(cluster.kubeconfig);
    const requests = watchRequests(cluster);
    expect((await dryRun(client, 'merge-patch', {}, { name: 'one?dryRun=#' })).status).toMatchObject({
      code: 404,
      name: 'one?dryRun=#',
    });
    for (const name of ['..', '.', 'a/status', 'a%2Fb']) {
      await expect(client.get(CONFIG_MAPS, { name })).rejects.toMatchObject({ code: 'invalid-name' });
      await expect(client.get(CONFIG_MAPS, { name: 'one', namespace: name })).rejects.toMatchObject({
        code: 'invalid-name',
      });
    }
    expect(requests().map(isWrite)).toEqual([false]);
  });

  test('a verdict that comes as HTTP 500 is returned at once, and warnings are kept', async () => {
    const client = await open(cluster.kubeconfig);
    const [requests, body] = [watchRequests(cluster), { ...configMap('one'), größe: 1 }];
    expect((await dryRun(client, 'apply', body)).status).toMatchObject({
      code: 500,
      message: expect.stringContaining('not declared in schema'),
    });
    expect(requests()).toHaveLength(1);
    expect((await dryRun(client, 'create', body)).warnings).toEqual(['unknown field "größe"']);
  });

  test('only an object that is not there reads as null', async () => {
    const [admin, viewer] = await Promise.all([
      open(cluster.kubeconfig),
      open(cluster.writeKubeconfig({ as: 'viewer' })),
    ]);
    expect(await admin.get(CONFIG_MAPS, { namespace: 'absent', name: 'one' })).toBeNull();
    await expect(admin.get({ ...CONFIG_MAPS, resource: 'nothings' }, { name: 'one' })).rejects.toThrow('cannot read');
    await expect(viewer.get(CONFIG_MAPS, { name: 'one' })).rejects.toMatchObject({ code: 'forbidden' });
  });

  test('many objects of a kind take one list, but a few of very many do not fetch them all', async () => {
    const { namespace, plannerEnv } = await workspace(cluster);
    const names = Array.from({ length: 520 }, (_, index) => `item-${String(index).padStart(3, '0')}`);
    await Promise.all(
      names.map((name) =>
        cluster.request('POST', `/api/v1/namespaces/${namespace}/configmaps`, { body: configMap(name) }),
      ),
    );
    const client = await open(plannerEnv.KUBECONFIG);
    const read = async (wanted) => {
      const requests = watchRequests(cluster);
      const found = await client.getMany([...wanted, 'absent'].map((name) => ({ type: CONFIG_MAPS, name })));
      expect(found.map((object) => object && `${object.kind} ${object.metadata.name}`)).toEqual([
        ...wanted.map((name) => `ConfigMap ${name}`),
        null,
      ]);
      return requests().map(({ verb, url }) => (verb === 'list' ? url.split('?')[1] : verb));
    };
    expect(await read(names.slice(100).reverse())).toEqual(['limit=852']);
    expect(await read([names[0], ...names.slice(-3)])).toEqual(['limit=20', 'get', 'get', 'get', 'get']);
    expect(await read(names.slice(-1))).toEqual(['get', 'get']);
    const listed = await client.list(CONFIG_MAPS, { namespace, metadataOnly: true });
    expect(listed.map(({ metadata }) => metadata.name)).toEqual(names);
    expect(Object.keys(listed[0])).toEqual(['apiVersion', 'kind', 'metadata']);
  });

  test('a list that accepts an earlier answer gets the last whole listing, and no other', async () => {
    const work = await workspace(cluster);
    const { namespace } = work;
    const names = Array.from({ length: 20 }, (_, index) => `map-${index + 10}`);
    await work.apply(names.map((name) => configMap(name, {})));
    const client = await open(cluster.kubeconfig);
    const read = (count) =>
      client.getMany(names.slice(0, count).map((name) => ({ type: CONFIG_MAPS, namespace, name })));
    const asksAgain = async (query) => {
      const requests = watchRequests(cluster);
      const listed = await client.list(CONFIG_MAPS, { namespace, acceptsEarlier: true, ...query });
      const own = listed.filter(({ metadata }) => metadata.namespace === namespace);
      expect(own.map(({ metadata }) => metadata.name)).toEqual(names);
      return requests().some(({ agent }) => agent === 'kplan');
    };
    await read(20);
    expect(await asksAgain()).toBe(false);
    for (const query of [{ acceptsEarlier: false }, { labelSelector: '!absent' }, { namespace: undefined }]) {
      expect(await asksAgain(query)).toBe(true);
    }
    await read(1);
    expect(await asksAgain(), 'after a newer get').toBe(true);
    await read(4);
    expect(await asksAgain(), 'after a listing that was cut off').toBe(true);
  });

  test('discovery is the same from a server that cannot aggregate it', async () => {
    const legacy = await proxyBefore(cluster, (request) => void (request.headers.accept = 'application/json'));
    const [old, modern] = await Promise.all(
      [legacy.kubeconfig(), cluster.kubeconfig].map(async (file) => (await open(file)).discover()),
    );
    expect(legacy.requests.length).toBeGreaterThan(10);
    expect(old.types).toEqual(modern.types);
    expect(modern.preferred('autoscaling', 'HorizontalPodAutoscaler').apiVersion).toBe('autoscaling/v2');
    expect(modern.find({ apiVersion: 'apps/v1beta1', kind: 'Deployment' })).toBeUndefined();
  });

  test('schemas are cached privately, and a damaged or unwritable cache does no harm', async () => {
    const cache = tempFolder();
    const fetches = async (XDG_CACHE_HOME) => {
      const client = await open(cluster.kubeconfig, {}, { env: { XDG_CACHE_HOME } });
      const requests = watchRequests(cluster);
      const { schema, strategic } = await client.schemaOf({
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        resource: 'deployments',
        namespaced: true,
      });
      const { containers } = schema.properties.spec.properties.template.properties.spec.properties;
      expect([strategic, containers['x-kubernetes-patch-merge-key']]).toEqual([true, 'name']);
      expect(containers.items.properties.resources.properties.limits.additionalProperties.definition).toBe('Quantity');
      return requests().filter(({ url }) => url.includes('apis/apps')).length;
    };
    expect([await fetches(cache), await fetches(cache)]).toEqual([1, 0]);
    const folder = path.join(cache, 'kplan', 'openapi');
    const [file] = fs.readdirSync(folder).map((name) => path.join(folder, name));
    expect([folder, file].map((entry) => fs.statSync(entry).mode & 0o777)).toEqual([0o700, 0o600]);
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replaceAll('patch-merge-key', 'patch-merge-kex'));
    expect([await fetches(cache), await fetches(cache), await fetches(file)]).toEqual([1, 0, 1]);
  });
});

describe('credentials', () => {
  const clientOf = (name) => certificate({ name, group: 'system:masters', issuer });

  /** A plugin that gives each of `statuses` in turn, and logs what it was told. */
  function plugin(statuses, fields = {}) {
    const dir = tempFolder({
      'login.cjs': `#!${process.execPath}
        const fs = require('fs');
        const info = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
        fs.appendFileSync(__dirname + '/log', JSON.stringify({ info, args: process.argv.slice(2), region: process.env.REGION }) + '\\n');
        const statuses = ${JSON.stringify(statuses)};
        const turn = fs.readFileSync(__dirname + '/log', 'utf8').trim().split('\\n').length - 1;
        console.log(JSON.stringify({ kind: 'ExecCredential', apiVersion: info.apiVersion, status: statuses[turn] ?? statuses.at(-1) }));`,
    });
    const exec = {
      apiVersion: 'client.authentication.k8s.io/v1',
      command: path.join(dir, 'login.cjs'),
      interactiveMode: 'IfAvailable',
      ...fields,
    };
    const runs = () =>
      fs.existsSync(`${dir}/log`) ? fs.readFileSync(`${dir}/log`, 'utf8').trim().split('\n').map(JSON.parse) : [];
    return { kubeconfig: cluster.writeKubeconfig({ user: { exec } }), runs };
  }

  test('a client certificate', async () => {
    const { cert, key } = clientOf('carol');
    const user = { 'client-certificate-data': base64(cert), 'client-key': path.join(tempFolder({ key }), 'key') };
    expect(await userOf(await open(cluster.writeKubeconfig({ user })))).toBe('carol');
    const mismatched = { ...user, 'client-certificate-data': base64(clientOf('dave').cert) };
    await expect(userOf(await open(cluster.writeKubeconfig({ user: mismatched })))).rejects.toMatchObject({
      code: 'credentials-failed',
    });
  });

  test('impersonation, with groups and extras', async ({ skip }) => {
    const user = {
      token: cluster.tokens.admin,
      as: 'zoë',
      'as-groups': ['a', 'b'],
      'as-user-extra': { 'example.com/why': ['x', 'y'] },
    };
    const client = await open(cluster.writeKubeconfig({ user }));
    skip(!(await client.discover()).find(REVIEWS), 'Kubernetes is too old');
    const { object } = await client.dryRun({ type: REVIEWS, name: '', verb: 'create', body: {}, fieldManager: 'test' });
    expect(object.status.userInfo).toEqual({
      username: 'zoë',
      groups: ['a', 'b', 'system:authenticated'],
      extra: { 'example.com/why': ['x', 'y'] },
    });
  });

  test('a token file is read again when its token is refused', async () => {
    const dir = tempFolder({ token: 'stale-token\n' });
    const client = await open(cluster.writeKubeconfig({ user: { tokenFile: path.join(dir, 'token') } }));
    await expect(userOf(client)).rejects.toMatchObject({ code: 'unauthorized' });
    writeFiles(dir, { token: `${cluster.tokens.planner}\n` });
    expect(await userOf(client)).toBe('planner');
    expect(client.secrets()).toEqual(['stale-token', cluster.tokens.planner]);
  });

  test('a plugin starts on first use, once for all requests and contexts, and is told what client-go tells it', async () => {
    const fields = { args: ['a b'], env: [{ name: 'REGION', value: 'north' }], provideClusterInfo: true };
    const { kubeconfig, runs } = plugin([{ token: cluster.tokens.planner }], fields);
    const openContext = connector(await loadKubeconfig({ kubeconfig }, testHost()), testHost());
    const clients = [openContext({}), openContext({ namespace: 'other' })];
    expect(runs()).toEqual([]);
    await Promise.all(clients.flatMap((client) => [client.version(), client.discover()]));
    for (const client of clients) client.close();
    const told = {
      server: cluster.server,
      'certificate-authority-data': base64(fs.readFileSync(cluster.authority)),
      config: null,
    };
    const info = {
      kind: 'ExecCredential',
      apiVersion: 'client.authentication.k8s.io/v1',
      spec: { cluster: told, interactive: false },
    };
    expect(runs()).toEqual([{ info, args: ['a b'], region: 'north' }]);
  });

  test("a plugin's certificate is replaced when it expires", async () => {
    const [first, second] = ['erin', 'finn']
      .map(clientOf)
      .map(({ cert, key }) => ({ clientCertificateData: cert, clientKeyData: key }));
    const client = await open(plugin([{ ...first, expirationTimestamp: '2020-01-01T00:00:00Z' }, second]).kubeconfig);
    expect(await userOf(client)).toBe('erin');
    await expect.poll(() => userOf(client), { timeout: 30_000, interval: 300 }).toBe('finn');
  });

  test('a plugin whose token stays refused is not run for every request', async () => {
    const { kubeconfig, runs } = plugin([{ token: 'refused-token' }]);
    const client = await open(kubeconfig);
    const results = await Promise.allSettled(
      Array.from({ length: 300 }, (_, index) => client.get(CONFIG_MAPS, { name: `a${index}` })),
    );
    expect(new Set(results.map(({ reason }) => reason.code))).toEqual(new Set(['unauthorized']));
    expect(runs().length).toBeLessThan(4);
  });

  test.each([
    [[{}], {}, /gave neither a token nor a certificate/],
    [[{ token: 'CANARY\nsplit' }], {}, /^the token holds a line break/],
    [[], { interactiveMode: 'Always' }, /needs a terminal$/],
    [[], { command: 'false' }, /^the credential plugin false failed with exit code 1$/],
    [
      [],
      { command: 'echo', args: ['CANARY: ['] },
      /^the credential plugin echo did not print an ExecCredential of \S+$/,
    ],
    [[], { command: 'no-such-plugin' }, /^no-such-plugin was not found$/],
  ])('a plugin that fails: %j %j', async (statuses, fields, message) => {
    await expect((await open(plugin(statuses, fields).kubeconfig)).version()).rejects.toThrow(message);
  });

  test("a plugin's prompt reaches standard error, even in a pipe", async () => {
    const work = await workspace(cluster, { files: { 'all.yaml': [configMap('one')] } });
    const { kubeconfig } = plugin([], { command: 'sh', args: ['-c', 'echo Open this page to log in >&2; exit 1'] });
    const { status, stderr } = await work.kplan(['kubectl', 'apply', '-f', 'all.yaml', '--kubeconfig', kubeconfig]);
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/^Open this page to log in\n.*failed with exit code 1/),
    ]);
  });
});

describe('routes', () => {
  const versionVia = async (fields, host) =>
    (await open(cluster.writeKubeconfig({ cluster: fields }), {}, host)).version();
  /** The proxies below send every tunnel to the test's own API server, whatever name they are asked for. */
  const join = (socket) => socket.pipe(net.connect(cluster.port, '127.0.0.1').on('error', () => {})).pipe(socket);
  const BY_NAME = { server: 'https://kube.invalid:6443', 'tls-server-name': 'kubernetes' };

  function tunnelling(server, asked) {
    return server.on('connect', ({ url, headers }, socket) => {
      asked.push(url);
      if (headers['proxy-authorization'] !== `Basic ${base64('me:p@ss')}`) return socket.end('HTTP/1.1 407 No\r\n\r\n');
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      join(socket);
    });
  }

  test("the server's certificate is checked", async () => {
    await expect(versionVia({ 'certificate-authority': undefined })).rejects.toMatchObject({
      code: 'cluster-untrusted',
    });
    await expect(versionVia({ 'tls-server-name': 'other.example' })).rejects.toMatchObject({
      code: 'cluster-untrusted',
    });
    expect(await versionVia({ 'tls-server-name': 'kubernetes.default' })).toMatch(/^v1\./);
    expect(await versionVia({ 'certificate-authority': undefined, 'insecure-skip-tls-verify': true })).toMatch(/^v1\./);
    expect(
      await versionVia({ 'certificate-authority': undefined }, { env: { SSL_CERT_FILE: cluster.authority } }),
    ).toMatch(/^v1\./);
  });

  test('a server URL with a path', async () => {
    const proxy = await proxyBefore(cluster, async (request, response, forward) => {
      const { status, headers, body } = await forward({ url: request.url.replace('/k8s/clusters/c-1', '') });
      return response.writeHead(status, headers).end(body);
    });
    const client = await open(proxy.kubeconfig({ cluster: { server: `${proxy.url}/k8s/clusters/c-1/` } }));
    expect(await client.schemaOf((await client.discover()).preferred('batch', 'Job'))).toBeDefined();
    expect(proxy.requests.filter(({ url }) => !/^\/k8s\/clusters\/c-1\/\w/.test(url))).toEqual([]);
  });

  test('an HTTP proxy, from the environment or the kubeconfig', async () => {
    const asked = [];
    const address = `127.0.0.1:${await listen(tunnelling(http.createServer(), asked))}`;
    expect(await versionVia(BY_NAME, { env: { HTTPS_PROXY: `http://me:p%40ss@${address}` } })).toMatch(/^v1\./);
    expect(await versionVia({ 'proxy-url': `http://me:p%40ss@${address}` })).toMatch(/^v1\./);
    await expect(versionVia({ 'proxy-url': `http://me:CANARY@${address}` })).rejects.toThrow(
      `the proxy at ${address} answered 407`,
    );
    expect(asked).toEqual(['kube.invalid:6443', ...Array(2).fill(`127.0.0.1:${cluster.port}`)]);
  });

  test('an HTTPS proxy', async () => {
    const { server, port, authority } = await serveTls(() => {}, { http1: true });
    tunnelling(server, []);
    const SSL_CERT_FILE = path.join(tempFolder({ ca: Buffer.from(authority, 'base64') }), 'ca');
    expect(
      await versionVia({ 'proxy-url': `https://me:p%40ss@127.0.0.1:${port}` }, { env: { SSL_CERT_FILE } }),
    ).toMatch(/^v1\./);
  });

  test('a SOCKS5 proxy', async () => {
    const heard = [];
    const socks = net.createServer((socket) => {
      const answers = [
        [5, 2],
        [1, 0],
        [5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
      ];
      socket.on('data', function answer(bytes) {
        heard.push(bytes.toString('latin1'));
        socket.write(Buffer.from(answers.shift()));
        if (answers.length === 0) join(socket.off('data', answer));
      });
    });
    expect(await versionVia({ ...BY_NAME, 'proxy-url': `socks5://me:pw@127.0.0.1:${await listen(socks)}` })).toMatch(
      /^v1\./,
    );
    expect(heard).toEqual(['\x05\x02\x00\x02', '\x01\x02me\x02pw', '\x05\x01\x00\x03\x0ckube.invalid\x19\x2b']);
  });

  test('plain HTTP, as from kubectl proxy, directly or through a proxy; and gzip', async () => {
    const heard = [];
    const plain = http.createServer(({ url, headers }, response) => {
      heard.push([url, headers.authorization, headers['accept-encoding']]);
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('{"gitVersion":"v1.0.0"}'));
    });
    const server = `http://127.0.0.1:${await listen(plain)}`;
    expect(await versionVia({ server })).toBe('v1.0.0');
    expect(await versionVia({ server: 'http://kube.invalid', 'proxy-url': server })).toBe('v1.0.0');
    expect(heard).toEqual([
      ['/version', undefined, undefined],
      ['http://kube.invalid/version', undefined, 'gzip'],
    ]);
  });
});
