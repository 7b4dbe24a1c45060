// Gates, accepted cases and kplan.yaml, through the library.
import { describe, expect, test } from 'vitest';
import { exitCodeOf, plan, render } from '../../../src/index.js';
import { withRunWide } from '../../../src/plan/run-wide.js';
import { parsePlan } from '../../../src/plan/saved.js';
import { tempFolder } from '../../support/folders.js';
import { configMap, deployment, service } from '../../support/objects.js';

const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data', namespace: 'shop' } };
const web = (replicas, image) => deployment('web', { replicas, container: { image } });
const FILES = {
  'old.yaml': [claim, web(5, 'web:1'), service('web')],
  'new.yaml': [web(2, 'web:2'), service('web', { type: 'NodePort' }), configMap('twice'), configMap('twice')],
};
const planWith = (config, options) =>
  plan(['files', 'old.yaml', 'new.yaml'], { cwd: tempFolder({ ...FILES, 'kplan.yaml': config }), ...options });
const trippedIn = ({ gates }) => gates.tripped.map(({ gate, object }) => `${gate} ${object?.name}`);
const saved = (made) => parsePlan(render(made, { format: 'json' }), 'plan.json');
const NAMED = { config: 'kplan.yaml' };
const accept = (gate, object) => ({ accept: [{ gate, object, reason: 'Moved to the new disk.' }] });

test('the plan records which gates tripped, and on what', async () => {
  const made = await planWith({ failOn: ['loses-data', 'orphan'] }, { failOn: ['duplicate-object'] });
  expect(trippedIn(made)).toEqual(['loses-data data', 'duplicate-object twice']);
  expect(saved(made)).toEqual(made);
  expect([
    exitCodeOf(made, { recordedGates: true }),
    exitCodeOf(made),
    exitCodeOf(made, { failOn: ['orphan'] }),
  ]).toEqual([4, 0, 0]);
  expect(render(made)).toMatch(/^ {2}Gates +loses-data, on PersistentVolumeClaim shop\/data$/m);
  expect(render(made, { format: 'markdown' })).toMatch(
    /^### ⛔ .* trips 2 gates\.[^#]*`loses-data`, on [^#]*`duplicate-object`, on /,
  );
  expect(await planWith({})).not.toHaveProperty('gates');
});

describe('what a rule hides has no effects', () => {
  const gates = ['scales-down', 'restarts-pods', 'exposes-service', 'loses-data'];
  test.each([
    ['spec.replicas', ['scales-down']],
    ['**.image', ['restarts-pods']],
    ['spec.type', ['exposes-service']],
    ['spec.ports', []],
    ['spec', ['scales-down', 'restarts-pods', 'exposes-service']],
  ])('--ignore %s', async (path, gone) => {
    const made = await planWith({}, { ignore: [path] });
    expect(gates.filter((gate) => exitCodeOf(made, { failOn: [gate] }) === 0)).toEqual(gone);
  });

  test('but what is only masked has', async () => {
    const made = await planWith({}, { mask: ['spec.replicas'], ignore: ['**.image'] });
    expect(exitCodeOf(made, { failOn: ['scales-down'] })).toBe(4);
  });
});

describe('an accepted case', () => {
  test.each([
    ['PersistentVolumeClaim shop/data', 0],
    ['persistentvolumeclaims/data', 0],
    ['PersistentVolumeClaim shop/da*', 0],
    [{ kind: 'PersistentVolumeClaim', namespace: 'shop', name: 'data' }, 0],
    ['PersistentVolumeClaim other/data', 4],
    [undefined, 4],
  ])('named as %j gives %i', async (object, code) => {
    const made = await planWith(accept('loses-data', object), { ...NAMED, failOn: ['loses-data'] });
    expect(exitCodeOf(made, { recordedGates: true })).toBe(code);
    expect(exitCodeOf(saved(made), { failOn: ['loses-data'] })).toBe(code);
    expect(exitCodeOf(made, { failOn: ['delete'] })).toBe(4);
  });

  test.each(['text', 'markdown', 'html', 'table', 'diff'])('stays visible in %s', async (format) => {
    const made = await planWith({ failOn: 'loses-data', ...accept('loses-data', 'PersistentVolumeClaim shop/data') });
    expect(exitCodeOf(made, { recordedGates: true })).toBe(0);
    expect(render(made, { format })).toMatch(/accepted[^]*PersistentVolumeClaim shop\/data: Moved to the new disk\./i);
  });

  test('of a code is accepted as a warning too, and may be out of view', async () => {
    const made = await planWith(accept('duplicate-object', 'ConfigMap twice'), NAMED);
    expect(exitCodeOf(made, { failOn: ['warning', 'duplicate-object'] })).toBe(0);
    const narrowed = await planWith(accept('loses-data', '*/data'), { ...NAMED, onlyKind: ['Service'] });
    expect(['loses-data', 'delete'].map((gate) => exitCodeOf(narrowed, { failOn: [gate] }))).toEqual([0, 4]);
  });
});

describe('a pull request cannot switch off its own check', () => {
  test.each([
    ['a filter', { rules: [{ filter: 'select(false)' }] }, 0],
    ['an ignored path', { rules: [{ ignore: 'spec' }] }, 0],
    ['an acceptance', accept('scales-down', '*/*'), 0],
    ['a view filter', { show: { kinds: ['Service'] } }, 4],
    ['no gates', { failOn: [] }, 4],
  ])('by %s', async (_, config, onceNamed) => {
    const failOn = ['scales-down'];
    const found = await planWith(config, { failOn });
    expect([exitCodeOf(found, { recordedGates: true }), trippedIn(found)]).toEqual([4, ['scales-down web']]);
    expect(exitCodeOf(saved(await planWith(config)), { failOn })).toBe(4);
    expect(exitCodeOf(await planWith(config, { ...NAMED, failOn }), { failOn, recordedGates: true })).toBe(onceNamed);
  });

  test("the file's rules still hold for its own gates, and those of flags for any", async () => {
    const config = { failOn: ['scales-down'], rules: [{ ignore: 'spec.replicas' }] };
    expect(trippedIn(await planWith(config))).toEqual([]);
    expect(trippedIn(await planWith(config, { failOn: ['restarts-pods'], ignore: ['**.image'] }))).toEqual([]);
    expect(render(await planWith(config, { failOn: ['scales-down'] }))).toMatch(/only\s+if\s+--config\s+names\s+it/);
  });
});

test.each([
  [{ failOn: ['loses-dta'] }, 'kplan.yaml: failOn: there is no gate "loses-dta"'],
  [{ accept: [{ gate: 'delete', object: 'Secret db' }] }, 'kplan.yaml: accept[0].reason must say why'],
  [accept('delete', 'data'), 'kplan.yaml: accept[0].object: cannot read "data"'],
  [{ accept: [{ gate: 'delete', reason: 'x', objects: 'a' }] }, 'accept[0]: unknown key "objects"'],
])('%j is refused', async (config, message) => {
  await expect(planWith(config)).rejects.toThrow(message);
});

test('a warning about the run sets no cluster apart, and has a target even where there is none', async () => {
  const made = await planWith({}, { ignore: ['spec.nowhere'] });
  const problems = made.targets[0].problems.filter(({ runWide }) => runWide);
  expect(problems).toMatchObject([{ code: 'rule-unmatched' }]);
  const clusters = ['a', 'b', 'c'].map((cluster) => ({ ...made.targets[0], cluster, problems: [] }));
  const text = render({ ...made, targets: withRunWide(clusters, { problems }) });
  expect(text).toContain('3 clusters: a, b, c');
  expect(text).toContain("Warning [rule-unmatched]\n  --ignore 'spec.nowhere' matched nothing");
  expect(render({ ...made, targets: withRunWide([], { problems }) })).toMatch(/Nothing was planned.*1 warning/);
});
