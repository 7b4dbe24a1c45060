import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { goJson, parseJson, stringifyJson } from '../../../src/objects/json-text.js';
import { parseManifests } from '../../../src/objects/manifests.js';
import { parseYaml } from '../../../src/objects/yaml-read.js';
import { toYaml } from '../../../src/objects/yaml-write.js';

const read = (text) => parseYaml(text, 'f.yaml');

// Each right-hand side is what kubectl 1.34 makes of the left.
test.each([
  ...['yes', 'on', 'y', 'True'].map((text) => [text, true]),
  ...['Off', 'n', 'NO'].map((text) => [text, false]),
  ...['~', 'Null', ''].map((text) => [text, null]),
  ...[
    'yEs',
    '12:30',
    '1:30:00',
    '190:20:30.15',
    '12e999',
    '2024-01-02',
    '2024-01-02T03:04:05Z',
    '=',
    '.',
    '1.2.3',
    '100m',
    'e3',
    '<<',
  ].map((text) => [text, text]),
  ...Object.entries({
    '0644': 420,
    '0o644': 420,
    '089': 89,
    '0x1F': 31,
    '-0x1F': -31,
    '0X1F': 31,
    '0b101': 5,
    '1_000': 1000,
    '1e3': 1000,
    '1E3': 1000,
  }),
  ...Object.entries({
    '1.0': 1,
    '1.10': 1.1,
    '1e-3': 0.001,
    '.5': 0.5,
    '5.': 5,
    '+12': 12,
    '1_0.5': 10.5,
    '00': 0,
    '1234e56': 1.234e59,
  }),
  ['9007199254740993', 9007199254740993n],
  ['9223372036854775807', 9223372036854775807n],
  ['18446744073709551616', 18446744073709552000],
])('the scalar %s', (text, value) => {
  expect(read(`k: ${text}`)).toEqual({ k: value });
});

test.each([
  ['on: 1\n0644: 2', { true: 1, 420: 2 }],
  ['a: 1\na: 2', { a: 2 }],
  ['b: &b {x: 1, z: 1}\nc: {x: 0, <<: *b, z: 2}', { b: { x: 1, z: 1 }, c: { x: 1, z: 2 } }],
  ['c: {<<: [{x: 1}, {x: 2, z: 2}]}', { c: { x: 1, z: 2 } }],
  ['a: !!binary aGk=\nb: !custom text\nc: !!str 5\nd: !=\n', { a: 'hi', b: 'text', c: '5', d: '' }],
  ['m:\n  a: [1,\n  2]\n  b: "x\n  z"', { m: { a: [1, 2], b: 'x z' } }],
  ['a:\t1\nb: "x"# note', { a: 1, b: 'x' }],
])('the document %j', (text, value) => {
  expect(read(text)).toEqual(value);
});

test('__proto__ is an ordinary key', () => {
  expect(stringifyJson(read('__proto__: {a: 1}\nb: {<<: {__proto__: 2}}'))).toBe(
    '{"__proto__":{"a":1},"b":{"__proto__":2}}',
  );
});

test('infinity is refused, and an error never quotes the text', () => {
  expect(() => read('k: .inf')).toThrow(/f\.yaml.*no form in JSON/);
  for (const text of [
    'a: 1\npassword: *CANARY',
    'password: "CANARY\n',
    'a:\n  password: CANARY: x',
    'password: !CANARY!x y',
  ]) {
    expect(() => read(text)).toThrow(/^f\.yaml:\d+: invalid YAML(?!.*CANARY)/s);
  }
});

describe('round trips', () => {
  const tricky = fc.constantFrom(
    'y',
    'No',
    '0644',
    '1_0',
    '1e3',
    '~',
    '',
    '<<',
    '2024-01-02',
    '.inf',
    ' a',
    'a\n\n',
    '---',
    '# x',
    '12345678901234567890',
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        tricky,
        fc.string({ unit: 'grapheme' }),
        fc.integer(),
        fc.boolean(),
        fc.constant(null),
        fc.bigInt(2n ** 53n, 2n ** 63n - 1n),
        fc.constantFrom(0.5, 1e-7, 1e30),
      ),
      fc.array(tie('value')),
      fc.dictionary(fc.oneof(tricky, fc.string()), tie('value'), { noNullPrototype: true }),
    ),
  }));

  test.each([
    ['YAML', (item) => read(toYaml(item))],
    ['JSON', (item) => parseJson(stringifyJson(item))],
    ["Go's JSON", (item) => parseJson(goJson(item))],
  ])('through %s', (_, through) => {
    fc.assert(
      fc.property(value, (item) => void expect(goJson(through({ item }))).toBe(goJson({ item }))),
      { seed: 1, numRuns: 400 },
    );
  });
});

describe('manifests', () => {
  const head = 'apiVersion: v1\nkind: ConfigMap\n';
  const names = (text) => parseManifests(text, 'f.yaml').map(({ object }) => `${object.kind}/${object.metadata.name}`);

  test.each([
    [`# c\n---\n\n--- # d\n${head}metadata: {name: a}\ndata:\n  k: |\n    ---\n---\n`, ['ConfigMap/a']],
    [
      '{"apiVersion":"v1","kind":"A","metadata":{"name":"}"}}\n{"apiVersion":"v1","kind":"B","metadata":{"name":"b"}}',
      ['A/}', 'B/b'],
    ],
    ['{apiVersion: v1, kind: A, metadata: {name: a}}', ['A/a']],
    ['apiVersion: v1\nkind: SecretList\nitems:\n- metadata: {name: a}', ['Secret/a']],
  ])('%j', (text, expected) => {
    expect(names(text)).toEqual(expected);
  });

  test.each([
    ['---\nkind: A', /f\.yaml:2: apiVersion not set/],
    [`${head}metadata: {}`, /metadata\.name not set/],
    [`${head}metadata: {name: a, labels: {v: 1.0}}`, /metadata\.labels\["v"\] must be a string/],
    ['- a', /expected a Kubernetes object, found a list/],
    [`${head}metadata: {name: a}\n--- {}`, /f\.yaml:4: invalid YAML document separator/],
  ])('%j is refused', (text, message) => {
    expect(() => names(text)).toThrow(message);
  });
});
