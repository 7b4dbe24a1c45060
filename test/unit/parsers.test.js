// The parsers that kplan has of its own: examples, then fuzzing for anything but a result or a KplanError.
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { KplanError } from '../../src/objects/errors.js';
import { parseManifests } from '../../src/objects/manifests.js';
import { findAll, formatPath, parsePath } from '../../src/objects/path.js';
import { formatQuantity, parseQuantity } from '../../src/objects/quantity.js';
import { matchesSelector, parseSelector } from '../../src/objects/selector.js';
import { resolveScalar } from '../../src/objects/yaml-scalars.js';
import { readCommandLine } from '../../src/tools/registry.js';
import { defineFlags, parseArguments } from '../../src/flags/flags.js';
import { parseHelmCommand } from '../../src/tools/helm/command.js';
import { decodeRecord } from '../../src/tools/helm/record.js';

const FLAGS = defineFlags('n,namespace= f,filename= R,recursive dry-run=?client');
const parse = (words) => parseArguments(words, FLAGS, { command: 'x' });
const holder = (bytes) => ({
  kind: 'ConfigMap',
  metadata: { name: 'r', namespace: 'n' },
  data: { release: Buffer.from(bytes).toString('base64') },
});

test.each([
  ['-nfoo a', 'namespace=foo', 'a'],
  ['-n=foo', 'namespace=foo', ''],
  ['a --namespace -x b', 'namespace=-x', 'a b'],
  ['-Rf dir', 'recursive=true filename=dir', ''],
  ['-R=0 -f -', 'recursive=false filename=-', ''],
  ['--dry-run none', 'dry-run=client', 'none'],
  ['-- -n --dry-run', '', '-n --dry-run'],
])('the words %s', (line, flags, positionals) => {
  const args = parse(line.split(' '));
  expect([args.flags.map(({ name, value }) => `${name}=${value}`).join(' '), args.positionals.join(' ')]).toEqual([
    flags,
    positionals,
  ]);
});

test("among a tool's words, the tool's flag wins over kplan's", async () => {
  const { verb, args, guests } = await readCommandLine('helm', '-n x upgrade a b -o yaml --mode full'.split(' '), {
    guests: defineFlags('o,output= mode='),
  });
  expect([verb, args.flags.map(({ name }) => name), guests.flags]).toEqual([
    'upgrade',
    ['namespace', 'output'],
    [{ name: 'mode', value: 'full' }],
  ]);
});

test("Helm's flags win over its variables, and an empty variable is unset", () => {
  const env = { HELM_NAMESPACE: 'a', HELM_KUBECONTEXT: 'c', HELM_KUBEAPISERVER: '', HELM_KUBEASGROUPS: 'x,z' };
  expect(parseHelmCommand(['uninstall', 'r', '-nb'], { env }).connection).toEqual({
    namespace: 'b',
    context: 'c',
    asGroups: ['x', 'z'],
  });
});

test('a path survives being written and read', () => {
  const segment = fc.oneof(
    fc.string(),
    fc.nat(),
    fc.record({ name: fc.string(), port: fc.string() }, { noNullPrototype: true }),
  );
  fc.assert(
    fc.property(fc.array(segment, { minLength: 1 }), (path) => void expect(parsePath(formatPath(path))).toEqual(path)),
    { seed: 4, numRuns: 1000 },
  );
});

test.each([
  ['spec.items[*].v', [0, 1]],
  ['spec.items[name=b*].v', [1]],
  ['**.v', [0, 1]],
  ['spec.items[0].v', [0]],
  ['spec.absent.v', []],
])('the pattern %s', (pattern, indexes) => {
  const value = {
    spec: {
      items: [
        { name: 'a', v: 1 },
        { name: 'bee', v: 2 },
      ],
    },
  };
  expect(findAll(value, parsePath(pattern))).toEqual(indexes.map((index) => ['spec', 'items', index, 'v']));
});

test.each(
  Object.entries({
    'a=1': true,
    'a==1,b': false,
    'a!=1': false,
    'b!=1,!b': true,
    'a in (2, 1),c notin (3)': true,
    'a>0': true,
  }),
)('the selector %s', (text, matches) => {
  expect(matchesSelector(parseSelector(text), { a: '1' })).toBe(matches);
});

test.each(Object.entries({ 0.5: '500m', '1024Mi': '1Gi', '1.5Gi': '1536Mi', '1000m': '1', '2000M': '2G' }))(
  'the quantity %s is stored as %s',
  (text, stored) => {
    expect(formatQuantity(parseQuantity(text), text.endsWith('i'))).toBe(stored);
  },
);

describe('fuzzing', () => {
  const from = (...pieces) =>
    fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: 'binary', maxLength: 2 })), { maxLength: 14 });
  const text = (...pieces) => from(...pieces).map((parts) => parts.join(''));
  const record = fc.record({
    name: fc.constant('a'),
    version: fc.constant(1),
    chart: fc.jsonValue(),
    hooks: fc.jsonValue(),
    info: fc.jsonValue(),
  });
  const stored = fc.oneof(fc.jsonValue(), record).map((value) => gzipSync(JSON.stringify(value)));

  test.each([
    ['paths', text(...'.[]*="\\,0a', '**', 'name='), parsePath],
    [
      'flags',
      from('-', '--', '-n', '-R', '-Rn', '--namespace', '--dry-run=', '--constructor', '-R-', '=', '--__proto__=1'),
      parse,
    ],
    [
      'helm commands',
      from('install', 'rollback', 'a', '-g', '--wait=x', '--set', '1'),
      (words) => parseHelmCommand(words, { env: {} }),
    ],
    ['scalars', text(...'0189+-._eExXoObB', '9'.repeat(30), '.inf'), resolveScalar],
    ['quantities', text(...'019+-.eEmKiM'), parseQuantity],
    ['selectors', text(...'a=!,()>', ' in ', ' notin '), parseSelector],
    [
      'manifests',
      text(...'{}[]"\n:-,&*!|', '---\n', '<<: ', 'kind: List\n', 'apiVersion: v1\n', 'items: ', 'metadata: '),
      (yaml) => parseManifests(yaml, 'f'),
    ],
    [
      'release records',
      fc.oneof(
        fc.uint8Array(),
        stored,
        stored.map((bytes) => bytes.subarray(0, -9)),
      ),
      (bytes) => decodeRecord(holder(bytes)),
    ],
  ])('%s', (_, input, read) => {
    const holds = (value) => {
      try {
        read(value);
      } catch (error) {
        expect(error).toBeInstanceOf(KplanError);
      }
    };
    fc.assert(fc.property(input, holds), { seed: 5, numRuns: 3000 });
  });
});
