import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { applyMergePatch, threeWayMergePatch, twoWayMergePatch } from '../../../src/merge/merge-patch.js';
import { applyLocally, conflictsBetween } from '../../../src/merge/server-side.js';
import { applyStrategicPatch } from '../../../src/merge/strategic-apply.js';
import { threeWayStrategicPatch } from '../../../src/merge/strategic-diff.js';
import { conform } from '../../../src/merge/structural.js';
import { differences } from '../../../src/objects/differences.js';
import { equal, getIn } from '../../../src/objects/json.js';
import { formatPath } from '../../../src/objects/path.js';

const merged = (key, more = '') => ({
  'x-kubernetes-patch-strategy': `merge${more}`,
  'x-kubernetes-patch-merge-key': key,
});
const free = { additionalProperties: {} };
const item = { properties: { name: {}, value: {}, other: {} } };
const SCHEMA = {
  properties: {
    labels: free,
    args: { items: {} },
    finalizers: { ...merged(), items: {} },
    env: { ...merged('name'), items: item },
    volumes: { ...merged('name', ',retainKeys'), items: item },
    selector: { ...free, 'x-kubernetes-patch-strategy': 'replace' },
    metadata: free,
  },
};
const RUNS = { seed: 2, numRuns: 1000 };

const word = fc.constantFrom('a', 'b', 'c', 'd');
const plain = (model, required = []) => fc.record(model, { requiredKeys: required, noNullPrototype: true });
const words = fc.dictionary(word, word, { noNullPrototype: true });
const items = fc.uniqueArray(plain({ name: word, value: word, other: word }, ['name']), {
  selector: ({ name }) => name,
  minLength: 1,
});
const source = plain({
  labels: words,
  args: fc.array(word),
  finalizers: fc.uniqueArray(word, { minLength: 1 }),
  env: items,
  volumes: items,
  selector: words,
});

describe.each([
  ['a strategic patch', (states) => applyStrategicPatch(states.live, threeWayStrategicPatch(states, SCHEMA), SCHEMA)],
  ['a three-way merge patch', (states) => applyMergePatch(states.live, threeWayMergePatch(states))],
])('%s', (_, apply) => {
  test('gives exactly the new source where nothing drifted', () => {
    fc.assert(
      fc.property(source, source, (previous, submitted) =>
        equal(apply({ previous, submitted, live: previous }), submitted),
      ),
      RUNS,
    );
  });

  test('sets everything that the source sets, whatever the drift, and then has nothing more to do', () => {
    const holds = (previous, submitted, live) => {
      const result = apply({ previous, submitted, live });
      const lacking = differences(submitted, result).filter(
        ({ before, reordered, path }) => before !== undefined && !reordered && path[0] !== 'finalizers',
      );
      expect(lacking).toEqual([]);
      expect(result.finalizers ?? []).toEqual(expect.arrayContaining(submitted.finalizers ?? []));
      expect(apply({ previous: submitted, submitted, live: result })).toEqual(result);
    };
    fc.assert(fc.property(source, source, source, holds), RUNS);
  });

  test('leaves alone a key that no source names', () => {
    const labelled = source.map((object) => ({ ...object, labels: object.labels ?? {} }));
    const holds = (previous, submitted) =>
      apply({ previous, submitted, live: { ...previous, labels: { ...previous.labels, hand: 'x' } } }).labels.hand ===
      'x';
    fc.assert(fc.property(labelled, labelled, holds), RUNS);
  });
});

test('a two-way merge patch leads from one value to the other', () => {
  fc.assert(
    fc.property(source, source, (from, to) => equal(applyMergePatch(from, twoWayMergePatch(from, to)), to)),
    RUNS,
  );
});

test('differences are empty only for equal values, and say where each side is', () => {
  const holds = (before, after) => {
    const found = differences(before, after);
    expect(found.length === 0).toBe(equal(before, after));
    for (const one of found.filter(({ reordered }) => !reordered)) {
      expect([one.beforeKeys && getIn(before, one.beforeKeys), one.afterKeys && getIn(after, one.afterKeys)]).toEqual([
        one.before,
        one.after,
      ]);
    }
  };
  fc.assert(fc.property(source, source, holds), RUNS);
});

const [a, b] = [{ name: 'a' }, { name: 'b' }];
test.each([
  [
    'a removed item',
    { env: [a, b] },
    { env: [b] },
    { '$setElementOrder/env': [b], env: [{ name: 'a', $patch: 'delete' }] },
  ],
  ['a new order', { env: [a, b] }, { env: [b, a] }, { '$setElementOrder/env': [b, a] }],
  [
    'a removed scalar',
    { finalizers: ['x', 'z'] },
    { finalizers: ['z'] },
    { '$setElementOrder/finalizers': ['z'], '$deleteFromPrimitiveList/finalizers': ['x'] },
  ],
  [
    'retained keys',
    { volumes: [{ ...a, value: 1 }] },
    { volumes: [{ ...a, other: 1 }] },
    { '$setElementOrder/volumes': [a], volumes: [{ ...a, value: null, other: 1, $retainKeys: ['name', 'other'] }] },
  ],
])('the strategic patch for %s', (_, previous, submitted, patch) => {
  expect(threeWayStrategicPatch({ previous, submitted, live: previous }, SCHEMA)).toEqual(patch);
});

test('a long list with a repeated key is in doubt once it changes', () => {
  const env = [...'abcdefghijkla'].map((name, value) => ({ name, value }));
  const doubts = [];
  const patchTo = (next) =>
    threeWayStrategicPatch({ previous: { env }, submitted: { env: next }, live: { env } }, SCHEMA, (reason) =>
      doubts.push(reason),
    );
  expect([patchTo(env), doubts]).toEqual([{}, []]);
  patchTo([...env, { name: 'z' }]);
  expect(doubts[0]).toContain('several items with one name');
});

test('a server-side apply drops only what its manager alone had set, and conflicts with the rest', () => {
  const entry = (manager, operation, fieldsV1) => ({ manager, operation, fieldsV1 });
  const managedFields = [
    entry('me', 'Apply', {
      'f:labels': { 'f:mine': {}, 'f:shared': {} },
      'f:env': { 'k:{"name":"a"}': { '.': {}, 'f:name': {} } },
    }),
    entry('hand', 'Update', {
      'f:labels': { 'f:shared': {}, 'f:theirs': {} },
      'f:env': { 'k:{"name":"b"}': { '.': {}, 'f:name': {} } },
    }),
  ];
  const live = { metadata: { managedFields }, labels: { mine: '1', shared: '1', theirs: '1' }, env: [a, b] };
  const applied = applyLocally(live, { labels: { theirs: '2' } }, { manager: 'me' }, SCHEMA);
  expect(applied).toEqual({ metadata: { managedFields }, labels: { shared: '1', theirs: '2' }, env: [b] });
  expect(conflictsBetween(live, applied, { manager: 'me' })).toEqual([{ path: ['labels', 'theirs'], manager: 'hand' }]);
});

test('a schema prunes, defaults and validates', () => {
  const properties = {
    size: { type: 'integer', maximum: 5 },
    colour: { default: 'grey' },
    free: { 'x-kubernetes-preserve-unknown-fields': true },
    name: {},
  };
  const schema = { properties: { spec: { properties, required: ['name'] } } };
  const { object, pruned, violations } = conform(
    { kind: 'W', spec: { size: 9, colour: null, free: { x: 1 }, typo: 1 } },
    schema,
  );
  expect(object).toEqual({ kind: 'W', spec: { size: 9, colour: 'grey', free: { x: 1 } } });
  expect(pruned).toEqual([['spec', 'typo']]);
  expect(violations.map(({ path, fault }) => `${formatPath(path)} ${fault}`)).toEqual([
    'spec.size must be at most 5',
    'spec.name is required',
  ]);
});
