import fs from 'node:fs';
import path from 'node:path';
import Ajv from 'ajv';
import { describe, expect, test } from 'vitest';
import { configSchema } from '../../../src/rules/config.js';
import { refOf } from '../../../src/objects/object.js';
import { parseYaml } from '../../../src/objects/yaml-read.js';
import { loadRules } from '../../../src/rules/load.js';
import { tempFolder } from '../../support/folders.js';
import { testHost } from '../../support/host.js';
import { configMap, deployment } from '../../support/objects.js';

const rulesOf = async (options, host) => (await loadRules(options, host)).rules;
const load = (text, options = {}) => rulesOf(options, testHost({ cwd: tempFolder({ 'kplan.yaml': text }) }));
const managedFields = { before: [{ manager: 'scaler', fieldsV1: { 'f:spec': { 'f:replicas': {} } } }], after: [] };
const scaled = (labels) => deployment('web', { replicas: labels ? 2 : 1 }, { namespace: 'shop', labels });
const PAIR = {
  ref: refOf(scaled()),
  manager: 'helm',
  managedFields,
  before: scaled(),
  after: scaled({ tier: 'front' }),
};

async function hidesReplicas(rules) {
  const [sides] = await rules.filter([PAIR]);
  return sides.before.spec.replicas === undefined && sides.after.spec.replicas === undefined;
}

describe('a rule holds for what it matches', () => {
  test.each([
    ['', true],
    ['group: apps, kind: Deployment, namespace: shop, name: "w*",', true],
    ['group: "",', false],
    ['kind: StatefulSet,', false],
    ['namespace: other,', false],
    ['name: we,', false],
    ['labels: {tier: front},', true],
    ['labels: "tier in (back)",', false],
  ])('{%s}', async (scope, hides) => {
    expect(await hidesReplicas(await load(`rules: [{${scope} ignore: spec.replicas}]`))).toBe(hides);
  });
});

describe("Argo CD's ignoreDifferences", () => {
  test.each([
    ['group: apps, kind: Deployment, jsonPointers: [/spec/replicas]', true],
    ['group: "*", kind: "*", name: "", managedFieldsManagers: [scaler]', true],
    [
      'group: apps, kind: Deployment, name: web, namespace: shop, jqPathExpressions: [".spec.replicas | select(. > 0)"]',
      true,
    ],
    ['kind: Deployment, jsonPointers: [/spec/replicas]', false],
    // Argo CD passes over an expression that fails on an object.
    ['group: apps, kind: Deployment, jqPathExpressions: [".spec.replicas.x"]', false],
  ])('{%s}', async (entry, hides) => {
    expect(await hidesReplicas(await load(`ignoreDifferences: [{${entry}}]`))).toBe(hides);
  });
});

test('a rule for the core group is not described as one for any', async () => {
  const described = async (scope) => {
    const cwd = tempFolder({ 'kplan.yaml': `rules: [{${scope} ignore: spec.replicas}]` });
    return (await loadRules({}, testHost({ cwd }))).ruleTexts;
  };
  expect([await described(''), await described('group: "",')]).toEqual([
    ['ignore spec.replicas'],
    ['ignore spec.replicas, for group ""'],
  ]);
});

test('a mask by label covers every state of the object', async () => {
  const rules = await load('rules: [{labels: {private: "yes"}, mask: data.*}]');
  expect(rules.secretPlaces(configMap('one', { a: '2' }, { labels: { private: 'yes' } }))).toEqual([['data', 'a']]);
  expect(rules.secretPlaces(configMap('one', { b: '1' }))).toEqual([['data', 'b']]);
  expect(rules.secretPlaces(configMap('two', { a: '1' }))).toEqual([]);
});

test("a view filter by flag replaces the file's of the same sort only", async () => {
  const rules = await load('show: {kinds: [Service], names: [web]}', { onlyKind: ['Deployment'] });
  expect([rules.shows(PAIR.ref), rules.shows({ ...PAIR.ref, name: 'db' })]).toEqual([true, false]);
});

describe('finding the file', () => {
  const RULE = 'rules:\n  - ignore: [spec.replicas] # масштаб\n';
  test('the nearest above wins, unless one is named or none is wanted', async () => {
    const root = tempFolder({ 'kplan.yaml': 'broken: [', 'a b/kplan.yaml': RULE, 'a b/c/d/other.yaml': '# nothing' });
    const host = testHost({ cwd: path.join(root, 'a b/c/d') });
    expect(await hidesReplicas(await rulesOf({}, host))).toBe(true);
    expect(await rulesOf({ config: 'other.yaml' }, host)).toBeUndefined();
    expect(await rulesOf({ config: false }, host)).toBeUndefined();
    await expect(loadRules({ config: 'absent.yaml' }, host)).rejects.toThrow('absent.yaml: no such file');
  });

  test.each([
    ['CRLF and a byte-order mark', `\ufeff${RULE.replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\ufeff${RULE}`, 'utf16le')],
    ['JSON', '{"rules": [{"ignore": "spec.replicas"}]}'],
    [
      'anchors, empty documents and empty keys',
      '---\n---\nshow:\nrules: [&r {ignore: spec.replicas}, {<<: *r, kind: Pod}]',
    ],
  ])('saved with %s', async (_name, content) => {
    expect(await hidesReplicas(await load(content))).toBe(true);
  });
});

describe('a fault is named with its place', () => {
  test.each([
    ['rules: [', /^kplan\.yaml:\d+: invalid YAML/],
    ['- a', /^kplan\.yaml must be a map$/],
    ['rule: []', /^kplan\.yaml: unknown key "rule"$/],
    ['rules: {}', /^kplan\.yaml: rules must be a list$/],
    ['rules: [{ignore: a}, {ignores: a}]', /^kplan\.yaml: rules\[1\]: unknown key "ignores"$/],
    ['rules: [{ignore: 5}]', /^kplan\.yaml: rules\[0\]\.ignore must be a string or a list of strings$/],
    ['rules: [{kind: Pod}]', /^kplan\.yaml: rules\[0\] does nothing$/],
    ['rules: [{ignore: "a["}]', /^kplan\.yaml: rules\[0\]\.ignore: cannot read the path/],
    ['rules: [{labels: "a b", ignore: a}]', /^kplan\.yaml: rules\[0\]: cannot read "a b"/],
    ['rules: [{filter: "del("}]', /^kplan\.yaml: rules\[0\]\.filter 'del\(': syntax error/],
    ['ignoreDifferences: [{jqPathExpressions: [".a["]}]', /ignoreDifferences\[0\]\.jqPathExpressions '\.a\[': syntax/],
    ['show: {actions: [destroy]}', /^kplan\.yaml: show\.actions\[0\] must be one of create, /],
  ])('%s', async (text, message) => {
    await expect(load(text)).rejects.toThrow(message);
  });
});

test('an unknown key in an accepted object is answered with the keys of an object', async () => {
  const text = 'accept: [{gate: delete, reason: fine, object: {kind: Pod, name: a, ns: shop}}]';
  await expect(load(text)).rejects.toMatchObject({
    message: 'kplan.yaml: accept[0].object: unknown key "ns"',
    hint: 'The keys here are: group, kind, namespace, name.',
  });
});

test.each([
  ['prometheuses', 'Prometheus'],
  ['ingresses', 'Ingress'],
  ['endpoints', 'Endpoints'],
  ['gateways', 'Gateway'],
])('%s names the kind %s', async (plural, kind) => {
  const rules = await load(`show: {kinds: [${plural}]}`);
  expect(rules.shows({ ...PAIR.ref, kind })).toBe(true);
});

describe('schemas/config.schema.json', () => {
  test("takes the manual's examples, and refuses a slip", async () => {
    const isValid = new Ajv().compile(configSchema());
    const manual = fs.readFileSync(new URL('../../../docs/rules.md', import.meta.url), 'utf8');
    const examples = [...manual.matchAll(/```yaml\n([^]*?)```/g)].map(([, text]) => text);
    expect(examples.length).toBeGreaterThan(0);
    for (const text of examples) {
      expect(isValid(parseYaml(text, 'example'))).toBe(true);
      expect(await load(text)).toBeDefined();
    }
    expect(isValid({ rules: [{ ignores: 'a' }] })).toBe(false);
  });
});
