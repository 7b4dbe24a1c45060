import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isSecretKey, scrubberFor } from '../../src/plan/secret-text.js';
import { configMap, deployment, secret } from '../support/objects.js';
import { planSources, spellingsOf } from '../support/sources.js';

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
    for (const spelling of [old, next].flatMap(spellingsOf))
      expect(text).not.toContain(JSON.stringify(spelling).slice(1, -1));
    const shown = await planSources(before, after, { showSecrets: true });
    expect(fieldsOf(target).map(([path]) => path)).toEqual(fieldsOf(shown).map(([path]) => path));
    expect(fieldsOf(target).length > 0).toBe(changes && old !== next);
  };
  await fc.assert(fc.asyncProperty(fc.constantFrom(...HIDING_PLACES), password, password, fc.boolean(), holds), {
    seed: 3,
    numRuns: 600,
  });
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
  expect(scrubberFor(['abcdefgh', 'efghijkl', long, 'pin'])(`<abcdefghijkl> <${long}> pin spin`)).toBe(
    '<(sensitive)> <(sensitive)> (sensitive) spin',
  );
});
