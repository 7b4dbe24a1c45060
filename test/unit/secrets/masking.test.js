import fc from 'fast-check';
import { dump } from 'js-yaml';
import { expect, test } from 'vitest';
import { isSecretKey } from '../../../src/secrets/keys.js';
import { maskMessage } from '../../../src/secrets/messages.js';
import { configMap, deployment, secret } from '../../support/objects.js';
import { planSources, spellingsOf } from '../../support/sources.js';

const base64 = (text) => Buffer.from(text).toString('base64');
const release = (before, after) => ({
  releases: [{ name: 'app', namespace: 'x', action: 'upgrade', before: { values: before }, after: { values: after } }],
});
const fieldsOf = ({ changes }) =>
  changes.flatMap(({ fields }) => fields.map(({ path, before, after }) => [path, before, after]));

const password = fc
  .string({ unit: fc.constantFrom(...'Zq7$"\\/&%:{é😀 +='), minLength: 10, maxLength: 60 })
  .map((text) => `Q${text}9`);
/** Each puts a secret somewhere, given as objects and Helm values. */
const HIDING_PLACES = [
  (text) => [[secret('keys', { k: text })], {}],
  (text) => [[{ ...secret('keys'), data: { k: base64(text) } }], {}],
  (text) => [
    [
      secret('keys', { k: text }),
      configMap('copy', { url: `db://u:${encodeURIComponent(text)}@h`, json: JSON.stringify({ text }) }),
    ],
    {},
  ],
  (text) => [[secret('keys', { dsn: `user=a pw=${text} x` })], { db: { anything: text } }],
  (text) => [[configMap('copy', { plain: text, packed: base64(text) })], { auth: { adminPassword: text } }],
  (text) => [
    [deployment('web', { container: { args: [`--key=${text}`] } })],
    { env: [{ name: 'API_TOKEN', value: text }] },
  ],
  (text) => [[deployment('web', { container: { env: [{ name: 'DB_PASSWORD', value: text }] } })], {}],
  (text) => [
    [
      secret(
        'keys',
        { k: text },
        {
          annotations: {
            note: `was ${text}`,
            'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ text }),
          },
        },
      ),
    ],
    {},
  ],
  (text) => [
    [secret('keys', { config: JSON.stringify({ auth: base64(`me:${text}`) }) })],
    { registry: { login: text } },
  ],
  (text) => [
    [
      {
        apiVersion: 'a.test/v1',
        kind: 'Wrapper',
        metadata: { name: 'w' },
        spec: { manifests: [secret('inner', { k: text })] },
      },
    ],
    {},
  ],
];

test('no secret is in a plan, and yet a changed one is a change', async () => {
  const holds = async (place, old, next, changes) => {
    const [[before, oldValues], [after, newValues]] = [place(old), place(changes ? next : old)];
    const problems = [{ severity: 'error', code: 'x', message: `refused ${JSON.stringify(old)}` }];
    const isKnown = !JSON.stringify(before).match(/DB_PASSWORD|Wrapper/);
    const target = await planSources(before, after, {
      intent: { ...release(oldValues, newValues), ...(isKnown && { problems }) },
    });
    const text = JSON.stringify(target);
    for (const spelling of [old, next].flatMap(spellingsOf)) {
      expect(text).not.toContain(JSON.stringify(spelling).slice(1, -1));
    }
    const shown = await planSources(before, after, { showSecrets: true });
    expect(fieldsOf(target).map(([path]) => path)).toEqual(fieldsOf(shown).map(([path]) => path));
    expect(fieldsOf(target).length > 0).toBe(changes && old !== next);
  };
  await fc.assert(fc.asyncProperty(fc.constantFrom(...HIDING_PLACES), password, password, fc.boolean(), holds), {
    seed: 3,
    numRuns: 600,
  });
});

const goJson = (text) => JSON.stringify(text).replace(/[<>&]/g, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`);
const urlquery = (text) =>
  encodeURIComponent(text)
    .replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll('%20', '+');
/** What a chart's functions make of a value. */
const FORMS = {
  quote: (text) => JSON.stringify(text),
  toJson: goJson,
  urlquery,
  toYaml: (text) => dump({ v: text }, { lineWidth: 20 }),
  squote: (text) => `'${text.replaceAll("'", "''")}'`,
  indent: (text) => text.replace(/^/gm, '    '),
  comment: (text) => text.replace(/^/gm, '# '),
  html: (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&#34;'),
};
/** Each is unmistakable, so that any one of them in a plan is a leak. */
const MARKERS = ['Kq7Z', 'Xv3J', 'Wz9Q', 'Jx5V'];
const marks = fc.string({ unit: fc.constantFrom(...'$"\'\\/&<>%:*#!é +=\n'), maxLength: 3 });
const markedSecret = fc
  .array(marks, { minLength: MARKERS.length + 1, maxLength: MARKERS.length + 1 })
  .map((between) => between.map((text, index) => text + (MARKERS[index] ?? '')).join(''));

test('no part of a known secret is left, whatever forms a chart gives it, and the text around it stays', async () => {
  const forms = fc.array(fc.constantFrom(...Object.keys(FORMS)), { minLength: 1, maxLength: 3 });
  const holds = async (text, names, source, isEncoded) => {
    const formed = names.reduce((result, name) => FORMS[name](result), text);
    const copy = configMap('copy', { file: `first ${isEncoded ? base64(`me:${formed}`) : formed} last` });
    const objects = source === 'Secret' ? [copy, secret('keys', { k: text })] : [copy];
    const target = await planSources([], objects, { intent: release({}, source === 'values' ? { token: text } : {}) });
    expect(JSON.stringify(target)).not.toMatch(new RegExp(MARKERS.join('|')));
    expect(target.changes[0].after.data.file).toMatch(/^first[^]*\(sensitive\)[^]*last$/);
  };
  const source = fc.constantFrom('Secret', 'values');
  await fc.assert(fc.asyncProperty(markedSecret, forms, source, fc.boolean(), holds), { seed: 5, numRuns: 1500 });
});

test('no fragment of a known secret is left in a message', async () => {
  const holds = async (text, from, length) => {
    const fragment = text.slice(text.indexOf(MARKERS[from])).slice(0, length);
    const problems = [{ severity: 'error', code: 'x', message: `unknown anchor '${fragment}' referenced` }];
    const target = await planSources([], [secret('keys', { k: text })], { intent: { problems } });
    expect(target.problems[0].message).toMatch(/^unknown anchor '?\(sensitive\).*referenced$/);
    expect(target.problems[0].message).not.toMatch(new RegExp(MARKERS.join('|')));
  };
  const separated = markedSecret.filter((text) => !/[A-Zé]{2}/.test(text) && !/é[A-Z]/.test(text));
  const [from, length] = [fc.nat(MARKERS.length - 1), fc.integer({ min: 4, max: 30 })];
  await fc.assert(fc.asyncProperty(separated, from, length, holds), { seed: 7, numRuns: 300 });
});

test('the ordinary words of a message stay, though a secret has them too', () => {
  const secrets = ['my-password-is-Xk29fq', '*correcthorse'];
  expect(maskMessage("password: unknown anchor 'correcthorse' near `Xk29fq...`", secrets)).toBe(
    "password: unknown anchor '(sensitive)' near `(sensitive)...`",
  );
});

test('a number is masked as a float and as a number, and a key line by line', async () => {
  const lines = ['MIIEvQIBADANBgkqhkiG9w0BAQEFAASC', 'Bkcw9ggSjAgEAAoIBAQC7VJTUt9Us8cK'];
  const copies = { float: 'pin 1.2345678e+07', number: 12345678, lines, port: 8080 };
  const widget = { apiVersion: 'a.test/v1', kind: 'Widget', metadata: { name: 'w' }, spec: copies };
  const values = { passcode: 12345678, privateKey: lines.join('\n'), reaches: 87654321 };
  const target = await planSources([], [widget, secret('s', { k: '8.7654321e+07' })], { intent: release({}, values) });
  const mask = '(sensitive)';
  expect(target.changes[0].after.spec).toEqual({ float: `pin ${mask}`, number: mask, lines: [mask, mask], port: 8080 });
  expect(target.releases[0].after.values.reaches).toBe(mask);
});

test.each(['postgres', 'keycloak', 'registry.example', '5432'])('the password %s garbles nothing', async (word) => {
  const container = {
    name: 'keycloak',
    image: 'registry.example/keycloak/postgres:16.1',
    volumeMounts: [{ name: 'data', mountPath: '/var/lib/postgresql/data' }],
    ports: [{ containerPort: 5432 }],
    args: ['--db=jdbc:postgresql://db:5432/keycloak'],
  };
  const objects = [deployment('db', { container }), secret('creds', { password: word })];
  const { changes, releases } = await planSources([], objects, { intent: release({}, { password: word }) });
  expect(changes[0].after).toEqual(objects[0]);
  expect([changes[1].after.data, releases[0].after.values]).toEqual(Array(2).fill({ password: '(sensitive)' }));
});

test('a word that nothing shows to be public is still masked wherever it turns up', async () => {
  const objects = [configMap('c', { login: 'app/swordfish' }), secret('creds', { password: 'swordfish' })];
  expect((await planSources([], objects)).changes[0].after.data).toEqual({ login: 'app/(sensitive)' });
});

test('secrets that shift along a list are still a change', async () => {
  const taking = (...tokens) => deployment('web', { container: { args: tokens.map((text) => `--token=${text}`) } });
  const target = await planSources([taking('first1A', 'second2B')], [taking('second2B', 'third3C')]);
  expect(fieldsOf(target).map(([, before, after]) => before ?? after)).toEqual([
    '--token=(sensitive, old)',
    '--token=(sensitive, new)',
  ]);
});

test('changed, added and removed keys are named, however short their values', async () => {
  const target = await planSources(
    [secret('s', { same: 'x', changed: '1', removed: '2' })],
    [secret('s', { same: 'x', changed: '2', added: '3' })],
  );
  expect(fieldsOf(target)).toEqual([
    ['data.changed', '(sensitive, old)', '(sensitive, new)'],
    ['data.removed', '(sensitive)', undefined],
    ['data.added', undefined, '(sensitive)'],
  ]);
  expect(target.changes[0].submitted.stringData).toEqual({
    same: '(sensitive)',
    changed: '(sensitive)',
    added: '(sensitive)',
  });
});

test('text around a secret stays readable, and secrets that trade places are a change', async () => {
  const keys = secret('s', { a: 'first-Secret1', b: 'second-Secret2' });
  const target = await planSources(
    [keys, configMap('c', { port: 'pw=first-Secret1 port=1', swap: 'first-Secret1 second-Secret2' })],
    [keys, configMap('c', { port: 'pw=first-Secret1 port=2', swap: 'second-Secret2 first-Secret1' })],
  );
  expect(fieldsOf(target)).toEqual([
    ['data.port', 'pw=(sensitive) port=1', 'pw=(sensitive) port=2'],
    ['data.swap', '(sensitive, old) (sensitive, old)', '(sensitive, new) (sensitive, new)'],
  ]);
});

test('what stood where a secret now stands is masked too', async () => {
  const copy = (text) => configMap('c', { whole: text, file: `port: 1\npw: "${text}"\n` });
  const target = await planSources([copy('rotated-Away1')], [copy('current-Secret2')], {
    intent: { secrets: ['current-Secret2'] },
  });
  expect(target.changes[0].before.data).toEqual(copy('(sensitive, old)').data);
});

test('ordinary values and names stay visible', async () => {
  const values = {
    image: { tag: '15.2' },
    existingSecret: 'db-keys',
    auth: { secretName: 'db-keys', enabled: true },
    replicas: 3,
  };
  const objects = [
    secret('db-keys', { database: 'postgres' }),
    deployment('db', { container: { image: 'postgres:15.2' } }),
  ];
  const target = await planSources([], objects, { intent: release({}, values) });
  expect(target.changes[1].after.spec.template.spec.containers[0].image).toBe('postgres:15.2');
  expect(target.releases[0].after.values).toEqual(values);
});

test('a digest of a secret is masked, since it confirms a guess', async () => {
  const stamped = (digit) =>
    configMap('c', {}, { annotations: { 'checksum/secret': digit.repeat(64), 'checksum/config': digit.repeat(64) } });
  expect(fieldsOf(await planSources([stamped('a')], [stamped('b')])).map(([, before]) => before)).toEqual([
    '(sensitive, old)',
    'a'.repeat(64),
  ]);
});

test.each([
  ...['password', 'adminPassword', 'API_TOKEN', 'client-secret', 'secretKey', 'tls.key', 'credentials'].map((key) => [
    key,
    true,
  ]),
  ...[
    'existingSecret',
    'secretName',
    'imagePullSecrets',
    'tokenTTL',
    'key',
    'automountServiceAccountToken',
    'usePassword',
  ].map((key) => [key, false]),
])('the key %s is secret-like: %s', (key, expected) => {
  expect(isSecretKey(key)).toBe(expected);
});

test('overlapping and very long secrets leave nothing behind', () => {
  const long = 'L'.repeat(30) + 'x'.repeat(200_000);
  expect(maskMessage(`<abcdefghijkl> <${long}> pin spin`, ['abcdefgh', 'efghijkl', long, 'pin'])).toBe(
    '<(sensitive)> <(sensitive)> (sensitive) spin',
  );
});
