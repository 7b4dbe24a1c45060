// What kapp sends, and in which order, given its input and the app's objects. test/e2e/kapp holds that to the real kapp.
import { describe, expect, test } from 'vitest';
import { parseArguments } from '../../../src/flags/flags.js';
import { planTarget } from '../../../src/planner/target.js';
import { changesBetween } from '../../../src/tools/kapp/changes.js';
import { breachesOfFlags } from '../../../src/tools/kapp/checks.js';
import { joinConfigs, readConfig } from '../../../src/tools/kapp/config.js';
import { decide } from '../../../src/tools/kapp/decide.js';
import { DEFAULT_CONFIG } from '../../../src/tools/kapp/defaults/config.js';
import { fingerprint } from '../../../src/tools/kapp/history.js';
import { APP_LABEL, PREFIX, withoutIdentity } from '../../../src/tools/kapp/marks.js';
import { readMatchers } from '../../../src/tools/kapp/matchers.js';
import { DEPLOY_FLAGS, readOptions } from '../../../src/tools/kapp/options.js';
import { prepare } from '../../../src/tools/kapp/prepare.js';
import { testHost } from '../../support/host.js';
import { configMap, deployment, service } from '../../support/objects.js';
import { definitionOf, objectOf, SERVED, writeOf } from '../../support/steps.js';

const APP = { name: 'app', namespace: 'shop', label: { key: APP_LABEL, value: '1' }, record: null, isNew: false };
const NOW = new Date('2030-01-02T00:00:00Z');

function optionsOf(flags) {
  const args = parseArguments(['-a', 'app', '-f', '.', ...flags], DEPLOY_FLAGS, { command: 'kapp' });
  return readOptions('deploy', args, testHost());
}

/** The intent of `kapp deploy`, for an app that has the objects `live`. `rules` are the fields of a kapp Config. */
async function deploying(objects, { live = [], flags = [], app, rules } = {}) {
  const options = optionsOf(flags);
  const run = { options, app: { ...APP, ...app }, discovery: SERVED, namespace: 'shop', now: NOW };
  const config = joinConfigs(
    DEFAULT_CONFIG,
    readConfig({ apiVersion: `${PREFIX}v1alpha1`, kind: 'Config', ...rules }, 'test'),
  );
  const { manifests, problems } = prepare(
    { manifests: objects.map((object) => ({ object, source: 'test' })), config },
    run,
  );
  const rebaser = { config, overlay: async () => undefined, againstLastApplied: options.againstLastApplied };
  const changes = await changesBetween(live, manifests, rebaser, NOW);
  const breaches = breachesOfFlags(
    manifests.map(({ object }) => object),
    run,
  );
  return decide({ changes, config, problems: [...problems, ...breaches], occupants: new Map() }, run);
}

/** The objects as deploys of each list in turn would leave them, on a server that adds nothing. */
async function deployed(...inputs) {
  let live = [];
  for (const objects of inputs) {
    const { steps } = await deploying(objects, { live });
    const touched = new Set(steps.map(({ ref }) => ref.name));
    live = [
      ...live.filter(({ metadata }) => !touched.has(metadata.name)),
      ...steps.flatMap(({ submitted }) => submitted ?? []),
    ];
  }
  return live;
}

/** A ConfigMap with kapp's annotations. */
const map = (name, value, marks = {}) =>
  configMap(
    name,
    { value },
    { annotations: Object.fromEntries(Object.entries(marks).map(([key, text]) => [PREFIX + key, text])) },
  );
const writesOf = ({ steps }) => steps.map((step) => `${writeOf(step)} ${step.ref.name}`);
const codesOf = (problems) => problems.map(({ code }) => code);
const VERSIONED = { versioned: '' };
const KEEPS_ONE = { ...VERSIONED, 'num-versions': '1' };

test.each([
  // The inputs of earlier deploys, the input of this one; then its writes and its problems.
  ['is new', [], [map('a', '1')], ['create a'], []],
  ['is the same', [[map('a', '1')]], [map('a', '1')], ['none a'], []],
  ['differs', [[map('a', '1')]], [map('a', '2')], ['replace a'], []],
  ['left the input', [[map('a', '1')]], [map('b', '1')], ['create b', 'delete a'], []],
  [
    'left it, to be orphaned',
    [[map('a', '1', { 'delete-strategy': 'orphan' })]],
    [map('b', '1')],
    ['create b', 'json-patch a'],
    [],
  ],
  [
    'is a namespace that cannot go',
    [[objectOf('v1', 'Namespace', 'default')]],
    [map('b', '1')],
    ['create b', 'json-patch default'],
    [],
  ],
  [
    'is always replaced',
    [[map('a', '1')]],
    [map('a', '2', { 'update-strategy': 'always-replace' })],
    ['recreate a'],
    [],
  ],
  [
    'is never updated',
    [[map('a', '1')]],
    [map('a', '2', { 'update-strategy': 'skip' })],
    ['none a'],
    ['kapp-skips-update'],
  ],
  [
    'has an unknown update strategy',
    [[map('a', '1')]],
    [map('a', '2', { 'update-strategy': 'x' })],
    ['kapp-refuses a'],
    [],
  ],
  ['has an unknown create strategy', [], [map('a', '1', { 'create-strategy': 'x' })], ['kapp-refuses a'], []],
  [
    'has an unknown delete strategy',
    [[map('a', '1', { 'delete-strategy': 'x' })]],
    [map('b', '1')],
    ['create b', 'kapp-refuses a'],
    [],
  ],
  ['is marked noop', [[map('a', '1')]], [map('a', '2', { noop: '' })], [], []],
  ['must only exist, and does', [[map('a', '1')]], [map('a', '2', { exists: '' })], [], []],
  ['must only exist, and does not', [], [map('a', '1', { exists: '' })], [], ['kapp-waits']],
  ['is versioned, and new', [], [map('a', '1', VERSIONED)], ['create a-ver-1'], []],
  ['is versioned, and the same', [[map('a', '1', VERSIONED)]], [map('a', '1', VERSIONED)], ['none a-ver-1'], []],
  ['is versioned, and differs', [[map('a', '1', VERSIONED)]], [map('a', '2', VERSIONED)], ['create a-ver-2'], []],
  [
    'has more versions than it keeps',
    [[map('a', '1', KEEPS_ONE)], [map('a', '2', KEEPS_ONE)]],
    [map('a', '3', KEEPS_ONE)],
    ['create a-ver-3', 'delete a-ver-1'],
    [],
  ],
  [
    'is versioned, and keeps its original',
    [],
    [map('a', '1', { ...VERSIONED, 'versioned-keep-original': '' })],
    ['create a-ver-1', 'create a'],
    [],
  ],
])('an object that %s', async (_, earlier, objects, ...expected) => {
  const intent = await deploying(objects, { live: await deployed(...earlier) });
  expect([writesOf(intent), codesOf(intent.problems)]).toEqual(expected);
});

test.each([
  ['as kapp left it', {}, [], 'none'],
  ['edited since', { edited: 'x' }, [], 'replace'],
  ['as kapp left it, compared with the live object', {}, ['--diff-against-last-applied=false'], 'replace'],
])("the server's defaults are a reason to write an object that is %s: %j, %j", async (_, edits, flags, write) => {
  const [written] = await deployed([map('a', '1', { any: '' })]);
  const sent = withoutIdentity(written);
  const stored = { ...sent, data: { ...sent.data, defaulted: 'x' } };
  const annotations = {
    ...written.metadata.annotations,
    [`${PREFIX}original`]: JSON.stringify(sent),
    [`${PREFIX}original-diff-md5`]: fingerprint(stored, sent),
  };
  const live = { ...stored, data: { ...stored.data, ...edits }, metadata: { ...written.metadata, annotations } };
  expect(writesOf(await deploying([map('a', '1', { any: '' })], { live: [live], flags }))).toEqual([`${write} a`]);
});

test('a record that lacks its type counts as damaged', async () => {
  const [written] = await deployed([map('a', '1')]);
  const annotations = { ...written.metadata.annotations, [`${PREFIX}original`]: '{"metadata":{"name":"a"}}' };
  const live = { ...written, metadata: { ...written.metadata, annotations } };
  const rules = { rebaseRules: [{ path: ['x'], type: 'remove', resourceMatchers: [{ customResourceMatcher: {} }] }] };
  const { steps } = await deploying([map('a', '2')], { live: [live], rules });
  expect(steps).toMatchObject([{ previous: null, write: { mechanism: 'replace' } }]);
});

describe('which objects are picked', () => {
  const OBJECTS = [
    configMap('web-config', {}, { namespace: 'shop', labels: { tier: 'web' } }),
    deployment('web', {}, { namespace: 'prod', annotations: { note: '' } }),
    objectOf('example.com/v1', 'Gadget', 'gadget'),
  ];
  const picked = (matches) =>
    OBJECTS.filter(matches)
      .map(({ metadata }) => metadata.name)
      .join(' ');

  test.each([
    ['--filter-kind=ConfigMap,Gadget', 'web-config gadget'],
    ['--filter-name=web%', 'web-config web'],
    ['--filter-name=web% --filter-ns=prod', 'web'],
    ['--filter-kind-ns-name=Deployment/prod/web', 'web'],
    ['--filter-labels=tier=web', 'web-config'],
    ['--filter={"not":{"resource":{"kinds":["Gadget"]}}}', 'web-config web'],
    ['--filter={"or":[{"resource":{"names":["web"]}},{"Resource":{"Names":["gadget"]}}]}', 'web gadget'],
  ])('by %s', (flags, names) => {
    expect(picked(optionsOf(flags.split(' ')).filter)).toBe(names);
  });

  test.each([
    [[], ''],
    [[{ apiGroupKindMatcher: { apiGroup: 'apps', kind: 'Deployment' } }], 'web'],
    [[{ apiVersionKindMatcher: { apiVersion: 'apps/v2', kind: 'Deployment' } }], ''],
    [[{ kindNamespaceNameMatcher: { kind: 'Gadget', name: 'gadget' } }], 'gadget'],
    [[{ hasAnnotationMatcher: { keys: ['note'] } }, { customResourceMatcher: {} }], 'web gadget'],
    [[{ notMatcher: { matcher: { hasNamespaceMatcher: {} } } }], 'gadget'],
    [
      [{ andMatcher: { matchers: [{ hasNamespaceMatcher: {} }, { emptyFieldMatcher: { path: ['spec'] } }] } }],
      'web-config',
    ],
  ])('by the matchers %j', (resourceMatchers, names) => {
    expect(picked(readMatchers({ resourceMatchers }, 'test'))).toBe(names);
  });
});

describe('what is submitted', () => {
  const last = ({ steps }) => steps.at(-1);

  test("has the app's label in its selector, unless that is turned off", async () => {
    const selectorWith = async (flags) => last(await deploying([service('a')], { flags })).submitted.spec.selector;
    expect(await selectorWith([])).toEqual({ app: 'a', [APP_LABEL]: '1' });
    expect(await selectorWith(['--default-label-scoping-rules=false'])).toEqual({ app: 'a' });
  });

  test('refers to the newest version', async () => {
    const web = deployment('web', { container: { envFrom: [{ configMapRef: { name: 'a' } }] } });
    const live = await deployed([map('a', '1', VERSIONED), web]);
    const { submitted } = last(await deploying([map('a', '2', VERSIONED), web], { live }));
    expect(submitted.spec.template.spec.containers[0].envFrom).toEqual([{ configMapRef: { name: 'a-ver-2' } }]);
  });

  const rebasing = (rule) => ({
    rebaseRules: [{ path: ['data', 'value'], resourceMatchers: [{ allMatcher: {} }], ...rule }],
  });

  test.each([
    ['no rule', undefined, 'new'],
    ['a copy of the live value', rebasing({ type: 'copy', sources: ['existing', 'new'] }), 'old'],
    ['a copy that prefers the new value', rebasing({ type: 'copy', sources: ['new', 'existing'] }), 'new'],
    ['a removal', rebasing({ type: 'remove' }), undefined],
  ])('is rebased by %s', async (_, rules, value) => {
    const live = await deployed([map('a', 'old')]);
    expect(last(await deploying([map('a', 'new')], { live, rules })).submitted.data.value).toBe(value);
  });

  test('keeps the address of a Service in an update, but not in what replaces it', async () => {
    const annotations = { [`${PREFIX}update-strategy`]: 'fallback-on-replace' };
    const live = await deployed([service('a', { clusterIP: '10.0.0.1' })]);
    const step = last(await deploying([service('a', {}, { annotations })], { live }));
    expect([step.submitted.spec.clusterIP, step.recreateIfInvalid, step.recreatedAs.spec.clusterIP]).toEqual([
      '10.0.0.1',
      true,
      undefined,
    ]);
  });

  test.each([
    ['2030-01-01T00:00:00Z', 'replace'],
    ['2030-01-01T23:30:00Z', 'none'],
  ])('is renewed after an hour: created at %s, %s', async (creationTimestamp, write) => {
    const renewing = map('a', '1', { 'renew-duration': '1h' });
    const [live] = await deployed([renewing]);
    const aged = { ...live, metadata: { ...live.metadata, creationTimestamp } };
    expect(writeOf(last(await deploying([renewing], { live: [aged] })))).toBe(write);
  });

  test.each([
    [[], undefined, 'shop'],
    [[], 'own', 'own'],
    [['--into-ns=other'], 'own', 'other'],
    [['--map-ns=own=other'], 'own', 'other'],
  ])('under %j, from the namespace %s, goes to %s', async (flags, namespace, expected) => {
    expect(last(await deploying([configMap('a', {}, { namespace })], { flags })).ref.namespace).toBe(expected);
  });
});

describe('diffMaskRules', () => {
  const rules = { diffMaskRules: [{ path: ['data'], resourceMatchers: [{ allMatcher: {} }] }] };
  const sidesOf = async (objects, live) => {
    const intent = await deploying(objects, { live, rules });
    const { changes } = await planTarget({ name: { cluster: null }, intent, cluster: null }, { mode: 'source' });
    return changes.map(({ before, after }) => [before?.data, after?.data]);
  };

  test.each([
    ['a short value', { pin: '12' }, { pin: '45' }],
    ["a value that only kapp's record still has", { licence: 'CANARY-old' }, { other: 'CANARY-new' }],
  ])('mask %s', async (_, recorded, wanted) => {
    const original = JSON.stringify(configMap('a', recorded, { namespace: 'shop' }));
    const [written] = await deployed([configMap('a', {})]);
    const annotations = { ...written.metadata.annotations, [`${PREFIX}original`]: original };
    const live = { ...written, metadata: { ...written.metadata, annotations } };
    const sides = await sidesOf([configMap('a', wanted)], [live]);
    expect(sides.flat().map(Object.keys)).toEqual([Object.keys(recorded), Object.keys(wanted)]);
    expect(JSON.stringify(sides)).not.toMatch(/CANARY|12|45/);
  });
});

describe('the order', () => {
  const GOES_ON = ['--exit-early-on-apply-error=false'];
  const waitsOf = ({ steps }) =>
    steps.map(({ ref, waitsFor }) => [ref, ...waitsFor].map(({ name }) => name).join(' after '));
  const inGroup = (name, rule) =>
    map(name, '1', { 'change-group': `example.com/${name}`, ...(rule && { 'change-rule': rule }) });
  const AFTER_A = 'upsert after upserting example.com/a';

  test.each([
    ['is that of the input without rules', [inGroup('b'), inGroup('a')], GOES_ON, ['b', 'a']],
    ['takes a null group for an empty one', [map('a', '1', { 'change-group': null })], GOES_ON, ['a']],
    ['puts a namespace first', [map('a', '1'), objectOf('v1', 'Namespace', 'shop')], GOES_ON, ['shop', 'a after shop']],
    [
      'puts a definition first',
      [objectOf('example.com/v1', 'Gadget', 'a'), definitionOf('Gadget')],
      GOES_ON,
      ['gadgets.example.com', 'a after gadgets.example.com'],
    ],
    ['follows an "after"', [inGroup('b', AFTER_A), inGroup('a'), inGroup('c')], GOES_ON, ['a', 'c', 'b after a']],
    [
      'follows a "before"',
      [inGroup('a'), inGroup('b', 'upsert before upserting example.com/a')],
      GOES_ON,
      ['b', 'a after b'],
    ],
    [
      'has all wait for the whole wave, where kapp exits early',
      [inGroup('b', AFTER_A), inGroup('a'), inGroup('c')],
      [],
      ['a', 'c', 'b after a after c'],
    ],
  ])('%s', async (_, objects, flags, order) => {
    expect(waitsOf(await deploying(objects, { flags }))).toEqual(order);
  });

  test.each([
    ['two changes at once', [inGroup('a'), inGroup('b')], [], ['kapp-stops-early']],
    ['one at a time', [inGroup('a'), inGroup('b', AFTER_A)], [], []],
    ['two at once, where kapp goes on', [inGroup('a'), inGroup('b')], GOES_ON, []],
  ])('leaves in doubt what a failure stops: %s', async (_, objects, flags, codes) => {
    expect(codesOf((await deploying(objects, { flags })).ifFailing)).toEqual(codes);
  });

  test("starts with a new app's record", async () => {
    const { steps } = await deploying([map('a', '1')], { app: { isNew: true } });
    expect(steps).toMatchObject([
      { ref: { name: 'app' }, isBookkeeping: true, onFailure: 'stop' },
      { ref: { name: 'a' } },
    ]);
  });

  test.each([
    ['a cycle', [inGroup('a', 'upsert after upserting example.com/b'), inGroup('b', AFTER_A)], {}, 'kapp-refuses'],
    ['an unknown kind', [map('a', '1'), objectOf('example.com/v1', 'Gadget', 'b')], {}, 'missing-kind'],
    ['an empty input', [], { live: [map('a', '1')] }, 'kapp-refuses'],
    [
      'a namespace that is not allowed',
      [configMap('a', {}, { namespace: 'other' })],
      { flags: ['--allow-check'] },
      'kapp-refuses',
    ],
    [
      'a cluster-wide object that is not',
      [objectOf('v1', 'Namespace', 'a')],
      { flags: ['--allow-check', '--allow-all-ns'] },
      'kapp-refuses',
    ],
    [
      "a change to the app's labels",
      [map('a', '1')],
      { flags: ['--labels=team=b'], app: { record: configMap('app', {}, { labels: { team: 'a' } }) } },
      'kapp-refuses',
    ],
  ])('never starts with %s', async (_, objects, setting, code) => {
    const { steps, problems } = await deploying(objects, setting);
    expect([codesOf(problems), new Set(steps.map(({ blocked }) => blocked))]).toEqual([[code], new Set([true])]);
  });
});

test.each([
  ['invalid-manifest', 'cannot read the change rule', [map('a', '1', { 'change-rule': 'after b' })], {}],
  ['invalid-manifest', 'cannot read the change rule ""', [map('a', '1', { 'change-rule': null })], {}],
  [
    'invalid-manifest',
    'needs an apiVersion',
    [map('a', '1', VERSIONED), map('b', '1', { 'versioned-explicit-ref': null })],
    {},
  ],
  ['invalid-manifest', 'stands for nothing', [map('a', '1', { 'change-group': '{team}' })], {}],
  ['invalid-manifest', 'must be a whole number', [map('a', '1', { ...VERSIONED, 'num-versions': '0' })], {}],
  ['invalid-manifest', 'is not a duration', [map('a', '1', { 'renew-duration': 'daily' })], {}],
  [
    'invalid-kapp-config',
    'type must be copy or remove',
    [],
    { rules: { rebaseRules: [{ path: ['a'], type: 'move' }] } },
  ],
  ['usage', 'does not map the namespace shop', [map('a', '1')], { flags: ['--map-ns=a=b'] }],
])('%s: %s', async (code, words, objects, setting) => {
  await expect(deploying(objects, setting)).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
});
