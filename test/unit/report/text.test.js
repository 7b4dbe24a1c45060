import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { equal } from '../../../src/objects/json.js';
import { detailOf } from '../../../src/report/options.js';
import { render } from '../../../src/report/render.js';
import { changeRows } from '../../../src/report/rows/change-rows.js';
import { rowText } from '../../../src/report/rows/row.js';
import { change, fleetPlan, object, planOf, release, target, unchanged } from './plans.js';

const widget = (body) => object('Widget', 'w', body);
const rowsOf = (before, after, context) =>
  changeRows(change(widget(before), widget(after)), detailOf({ context })).map(rowText);
const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const problem = (severity) => ({ severity, code: 'x', message: 'y' });

describe('the last line', () => {
  it.each([
    [{}, 'No changes.'],
    [{ releases: [release({}, {})] }, 'No changes.'],
    [{ releases: [release({}, { values: { a: 1 } })] }, 'Plan: 1 release changes, but no object.'],
    [{ complete: false, problems: [problem('error')] }, 'The plan is incomplete (1 error).'],
    [{ problems: [problem('error')] }, 'The command will fail (1 error).'],
    [
      { problems: [problem('error')], changes: [change(null, widget(), { outcome: 'rolled-back' })] },
      'The command will fail. Plan: 1 to create (1 error; 1 rolled back).',
    ],
    [{ problems: [problem('warning')] }, 'No changes (1 warning).'],
    [{ hidden: { objects: 1, fields: 3 } }, 'No changes shown (rules hid 1 changed object and 3 changed fields).'],
    [{ changes: [unchanged('Service', 'a', { unverified: 'why' })] }, 'No changes (1 object unverified).'],
    [{ drift: [{ ...unchanged('Service', 'a'), fields: [] }] }, 'No changes (drift stays in 1 object).'],
    [
      { hooks: [{ ...unchanged('Pod', 'a'), event: 'e', weight: 0, deletePolicies: [] }] },
      'No changes (1 hook to run).',
    ],
  ])('case %#', (parts, line) => {
    const text = render(planOf(target(parts)));
    expect(text.trimEnd().split('\n').at(-1)).toBe(line);
    expect(/no changes/i.test(text)).toBe(line.startsWith('No changes'));
  });

  it('says what a mode did not look at', () => {
    expect(render({ ...planOf(target()), mode: 'source' })).toContain(
      'No changes (sources only, live objects not compared).',
    );
    expect(render({ ...planOf(target({ cluster: null })), mode: 'source' })).toBe('No changes.\n');
    expect(render(planOf())).toBe('Nothing was planned: there are no targets.\n');
  });
});

describe('rows', () => {
  it.each([
    ['a type that changes', { s: { a: '1' } }, { s: { a: 1 } }, ['  s:', '-   a: "1"', '+   a: 1']],
    ['null against nothing', { s: { a: null } }, { s: { b: {} } }, ['  s:', '-   a: null', '+   b: {}']],
    ['a list that is emptied', { s: ['a'] }, { s: [] }, ['  s:', '-   - a', '+ s: []']],
    ['a map for a scalar', { s: 1 }, { s: { a: 1 } }, ['- s: 1', '+ s: {a: 1}']],
    [
      'an item without a key',
      { s: [{ a: 1 }] },
      { s: [{ a: 2 }] },
      ['  s:', '    - # item 1', '-     a: 1', '+     a: 2'],
    ],
    ['a final newline', { s: 'a\nb' }, { s: 'a\nb\n' }, ['- s: |-  # only white space changes', '+ s: |', '    …']],
    ['a carriage return', { s: 'a\n' }, { s: 'a\r\n' }, ['  s: |  # only white space changes', '-   a', '+   a\\r']],
    ['odd keys', JSON.parse('{"__proto__":1}'), { constructor: 2 }, ['- __proto__: 1', '+ constructor: 2']],
  ])('%s', (_, before, after, rows) => {
    expect(rowsOf(before, after, 0)).toEqual(rows);
  });

  it('show as much context as asked', () => {
    const side = (f) => ({ spec: { a: 1, b: 1, c: { d: 1, e: 1 }, f, g: 1 } });
    expect(rowsOf(side(1), side(2))).toEqual(['  spec:', '-   f: 1', '+   f: 2']);
    expect(rowsOf(side(1), side(2), 1)).toEqual(['  spec:', '    c: {d: 1, e: 1}', '-   f: 1', '+   f: 2', '    g: 1']);
    expect(rowsOf(side(1), side(2), 3).slice(2, 5)).toEqual(['    a: 1', '    b: 1', '    c: {d: 1, e: 1}']);
    expect(rowsOf(side(1), side(2), Infinity)).toHaveLength(14);
  });

  it('keep the difference between two long lines', () => {
    const side = (middle) => ({ s: `${'a'.repeat(5000)}${middle}${'b'.repeat(5000)}` });
    expect(rowsOf(side('OLD'), side('NEW'), 0)).toEqual([
      expect.stringMatching(/^- s: …a{40}OLDb{40}…$/),
      expect.stringMatching(/aNEWb/),
    ]);
  });

  it('compare a long line of JSON by its content', () => {
    const side = (version, title) => ({ s: JSON.stringify({ panels: range(50, (id) => ({ id, version })), title }) });
    expect(rowsOf(side(1, 'a'), side(2, 'b'), 0)).toEqual([
      '  s:  # text that holds JSON',
      '-   panels[0].version and 49 other places: 1',
      '+   panels[0].version and 49 other places: 2',
      '-   title: "a"',
      '+   title: "b"',
    ]);
  });

  it('show a change exactly when there is one', () => {
    const key = fc.constantFrom('name', 'port', 'x');
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom('a', 'b', 'a\nb', '\n', 1, null),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.dictionary(key, tie('value')),
      ),
    }));
    const property = fc.property(value, value, fc.nat(3), (a, b, context) => {
      expect(rowsOf({ s: a }, { s: b }, context).some((row) => !row.startsWith(' '))).toBe(!equal(a, b));
    });
    fc.assert(property, { seed: 11, numRuns: 3000 });
  });
});

describe('large things', () => {
  it('a huge creation is cut, says so, and is whole with a negative context', () => {
    const plan = planOf(target({ changes: [change(null, widget({ list: range(1000, (index) => `item-${index}`) }))] }));
    expect(render(plan)).toContain('… 801 more lines (-o diff shows all)');
    expect(render(plan, { context: -1 })).toContain('item-999');
  });

  it('a creation counts its standard labels, and shows the others', () => {
    const labels = { ...Object.fromEntries(range(6, (index) => [`app.kubernetes.io/k${index}`, 'v'])), team: 'a' };
    expect(changeRows(change(null, object('Secret', 's', {}, { labels })), detailOf({})).map(rowText)).toEqual([
      '  … 6 standard labels and annotations',
      '+ metadata.labels: {team: a}',
    ]);
  });

  it('a large schema shows what can break, and counts descriptions', () => {
    const definition = (description, extra) => {
      const properties = Object.fromEntries(range(60, (index) => [`f${index}`, { type: 'string', description }]));
      return { openAPIV3Schema: { properties: { spec: { properties: { ...properties, ...extra } } } } };
    };
    const before = definition('old', { description: { type: 'string' }, mode: { enum: ['a', 'b'] } });
    const after = definition('new', { mode: { enum: ['a'] }, tls: { type: 'object', properties: { on: {} } } });
    expect(rowsOf(before, after, 0)).toEqual([
      '  openAPIV3Schema:',
      '-   spec.description: string',
      '-   spec.mode, enum[]: "b"',
      '+   spec.tls: object of 1 field',
      '    … 60 changed descriptions (-o diff shows all)',
    ]);
  });
});

it('a fleet puts the odd clusters first, and names every one', () => {
  const text = render(fleetPlan(47));
  expect(text.match(/^(Cluster \S+|\d+ clusters)/gm)).toEqual([
    'Cluster fleet/lost',
    'Cluster fleet/big',
    'Cluster fleet/done',
    '47 clusters',
  ]);
  expect(text).toContain('fleet/edge-47');
  expect(text).toContain('fleet/edge-1, fleet/edge-2, fleet/edge-3');
});
