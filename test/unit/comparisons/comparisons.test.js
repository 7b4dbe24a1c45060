import { describe, expect, test } from 'vitest';
import { comparedWith } from '../../../src/comparisons/expect/expect.js';
import { couldBe } from '../../../src/comparisons/placeholders.js';
import { asPlanned } from '../../../src/comparisons/verify/overlay.js';
import { fieldChanges } from '../../../src/compare/fields.js';
import { exitCodeOf, joinPlans, parsePlan, render } from '../../../src/index.js';
import { FORMATS } from '../../../src/report/options.js';
import { configMap } from '../../support/objects.js';

const UNKNOWN = '(known after apply)';
const REF = { apiVersion: 'v1', kind: 'ConfigMap', name: 'a' };

/** A change from one `data` to another. `sent` is the source's, and `field` is added to each changed field. */
function change(from, to, { sent = to, field, ...more } = {}) {
  const [before, after, submitted] = [from, to, sent].map((data) => data && configMap('a', data));
  const fields = fieldChanges({ before, after }, () => ({ cause: 'edit', ...field }));
  const action = (!from && 'create') || (!to && 'delete') || 'update';
  return {
    ...REF,
    action,
    outcome: 'applied',
    evidence: 'server',
    before,
    after,
    submitted,
    fields,
    unknown: [],
    effects: [],
    ...more,
  };
}
const unchanged = (more) => ({ ...change(null, null), action: 'unchanged', ...more });
const target = (more) => ({
  cluster: 'prod',
  complete: true,
  releases: [],
  changes: [],
  drift: [],
  hooks: [],
  problems: [],
  ...more,
});
const planOf = (targets, more) => ({
  formatVersion: 1,
  mode: 'server',
  plannedAt: '2030-01-01T00:00:00Z',
  targets,
  ...more,
});
const of = (...changes) => planOf([target({ changes: changes.filter(Boolean) })]);
const movedIn = (approved, now) =>
  comparedWith(approved, now).comparison.departures.map(({ moved = 'unsaid' }) => moved);
const ESTIMATE = { evidence: 'local' };
const BY_AUTOSCALER = { field: { cause: 'drift-reverted', manager: 'kube-controller-manager' } };

describe('--expect', () => {
  test.each([
    ['a value that is known only later', change(null, { k: UNKNOWN }), change(null, { k: 'x' }), []],
    [
      'a new resourceVersion',
      change({ k: '1' }, { k: '2' }, { resourceVersion: '1' }),
      change({ k: '1' }, { k: '2' }, { resourceVersion: '2' }),
      [],
    ],
    [
      'a field that the deploy does not touch',
      change({ k: '1' }, { k: '2' }),
      change({ k: '1', x: 'y' }, { k: '2', x: 'y' }, { sent: { k: '2' } }),
      [],
    ],
    ["a controller's write that the deploy undoes", unchanged(), change({ k: '9' }, { k: '1' }, BY_AUTOSCALER), []],
    [
      'what the server adds to an estimate',
      change(null, { k: '1' }, ESTIMATE),
      change(null, { k: '1', x: 'y' }, { sent: { k: '1' } }),
      [],
    ],
    [
      'what the server now adds to an exact plan',
      change(null, { k: '1' }),
      change(null, { k: '1', x: 'y' }, { sent: { k: '1' } }),
      ['cluster'],
    ],
    [
      'what the source adds to an estimate',
      change(null, { k: '1' }, ESTIMATE),
      change(null, { k: '1', x: 'y' }),
      ['source'],
    ],
    ['a known value that is now unknown', change(null, { k: '1' }, ESTIMATE), change(null, { k: UNKNOWN }), ['source']],
    [
      'a known value that is now masked',
      change({ k: '1' }, { k: '2' }),
      change({ k: '1' }, { k: '(sensitive, new)' }),
      ['source'],
    ],
    [
      'a field that is now hidden',
      change(null, { k: '1' }, ESTIMATE),
      change(null, {}, { sent: { k: '1' } }),
      ['unsaid'],
    ],
    ['another starting value', change({ k: '1' }, { k: '2' }), change({ k: '5' }, { k: '2' }), ['cluster']],
    ['another start and another result', change({ k: '1' }, { k: '2' }), change({ k: '5' }, { k: '3' }), ['both']],
    ['a new deletion', unchanged(), change({ k: '1' }, null), ['source']],
    ['an object that has gone', unchanged(), change(null, { k: '1' }), ['cluster']],
    ['an object that has appeared', change(null, { k: '1' }), unchanged(), ['cluster']],
    ['a creation that is withdrawn', change(null, { k: '1' }), undefined, ['source']],
    [
      'an object that was made again',
      change({ k: '1' }, null, { uid: 'a' }),
      change({ k: '1' }, null, { uid: 'b' }),
      ['cluster'],
    ],
    [
      'more data that is lost',
      change({}, null, { lostData: { objects: 1 } }),
      change({}, null, { lostData: { objects: 2 } }),
      ['unsaid'],
    ],
  ])('%s', (_, approved, now, moved) => {
    expect(movedIn(of(approved), of(now))).toEqual(moved);
  });

  const on = (cluster, uid, server = 'https://a') => target({ cluster, identity: { server, uid } });
  test.each([
    ['another name for the context', [on('reader', 'u')], [on('deployer', 'u', 'https://b')], []],
    ['the same address, where a uid is not readable', [on('reader')], [on('deployer', 'u')], []],
    ['a cluster that has joined', [on('a', 'u')], [on('a', 'u'), on('b', 'v')], ['unsaid']],
    ['a cluster that has left', [on('a', 'u'), on('b', 'v')], [on('a', 'u')], ['unsaid']],
  ])('%s', (_, approved, now, moved) => {
    expect(movedIn(planOf(approved), planOf(now))).toEqual(moved);
  });

  test.each([
    [[on('prod', 'u')], [on('prod', 'v')]],
    [[on('prod')], [on('prod', 'v', 'https://b')]],
    [
      [on('a', 'u'), on('b', 'v')],
      [on('a', 'u'), on('b', 'w')],
    ],
  ])('refuses another cluster (%#)', (approved, now) => {
    expect(() => comparedWith(planOf(approved), planOf(now))).toThrow('the plan is for another cluster');
  });

  test('another mode is a difference, unless it is an estimate', () => {
    const inMode = (mode) => movedIn(planOf([target()], { mode }), of());
    expect([inMode('three-way'), inMode('source')]).toEqual([[], ['options']]);
  });

  test('a diff lists each rule that is new', () => {
    const answer = comparedWith(of(), planOf([target()], { rules: ['ignore spec.a', 'ignore spec.b'] }));
    expect(render(answer, { format: 'diff' })).toContain('+rule:\n+  - ignore spec.a\n+  - ignore spec.b\n');
  });

  test('an approved removal that no longer happens is not drawn as a new null', () => {
    const approved = change({ a: '1', k: '1' }, { a: '2' }, { resourceVersion: '1' });
    const text = render(comparedWith(of(approved), of(unchanged({ resourceVersion: '2' }))));
    expect(text).toContain('- data.a:');
    expect(text).not.toContain('null');
  });

  test("every format draws the answer, keeps users' text as text, and the answer can be saved", () => {
    const answer = comparedWith(of(change(null, { k: '1' })), of(change(null, { k: '<b>\u001b[2J' })));
    for (const format of FORMATS) {
      const drawn = render(answer, { format });
      expect(drawn).toContain(format === 'summary' ? 'ConfigMap a' : 'data.k');
      expect(drawn).not.toContain('\u001b');
      if (format !== 'json') {
        expect(drawn).toContain('This is not the plan that was approved: 1 difference, and the source moved');
      }
    }
    expect(render(answer, { format: 'html' })).toContain('&lt;b&gt;');
    expect(exitCodeOf(parsePlan(render(answer, { format: 'json' }), 'saved'))).toBe(4);
  });
});

describe("a plan's placeholders", () => {
  test.each([
    ['(sensitive)', 5, true],
    ['a=(sensitive) b=(sensitive, new)', 'a=1 b=2', true],
    ['a=(sensitive) b=2', 'a=1 b=3', false],
    ['ab(sensitive)ba', 'aba', false],
  ])('%j could be %j: %s', (planned, value, fits) => expect(couldBe(planned, value)).toBe(fits));

  test('hide a live value that may hold what they hid', () => {
    const planned = { text: 'key=(sensitive)\nsize=1', args: ['--serve', '--key=(sensitive)'] };
    expect(asPlanned(planned, { text: 'key=k\nsize=2', args: ['--new', '--key=k', '--serve'] })).toEqual({
      text: '(sensitive)',
      args: ['--new', '--key=(sensitive)', '--serve'],
    });
  });
});

describe('joined plans', () => {
  const estimate = planOf([target({ changes: [change(null, {}, ESTIMATE)] })], { mode: 'three-way' });
  const failing = planOf([target({ problems: [{ severity: 'error', code: 'ownership', message: 'taken' }] })]);

  test('keep the mode of each target, for gates too', () => {
    const joined = joinPlans([of(change(null, {})), planOf([target()], { mode: 'source' })]);
    expect(joined.targets.map(({ mode }) => mode)).toEqual(['server', 'source']);
    expect([joined, joinPlans([joined, estimate])].map((one) => exitCodeOf(one, { failOn: ['unverified'] }))).toEqual([
      0, 4,
    ]);
  });

  test('have the gravest exit code, and are drawn as one plan for each cluster', () => {
    const joined = joinPlans([of(change(null, {})), failing]);
    expect(exitCodeOf(joined)).toBe(3);
    expect(render(joined).match(/Cluster prod/g)).toHaveLength(1);
    expect(render(joined)).toContain('The command will fail. Plan: 1 to create (1 error).');
  });
});
