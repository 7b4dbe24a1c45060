import { expect, it } from 'vitest';
import { withoutUnknownFlags } from '../../../src/helm-diff/flags.js';
import { linePattern } from '../../../src/helm-diff/line-pattern.js';
import { pluginArguments, withKubectlVerb } from '../../../src/cli/plugins/arguments.js';
import { itemsOf } from '../../../src/helm-diff/formats/items.js';
import { diffFormat, jsonFormat, simpleFormat } from '../../../src/helm-diff/formats/formats.js';
import { structuredFormat } from '../../../src/helm-diff/formats/structured.js';
import { defineFlags } from '../../../src/flags/flags.js';
import { awkwardPlan, change, object, planOf, target, upgradePlan } from '../report/plans.js';

const FORMATS = { diff: diffFormat, simple: simpleFormat, json: jsonFormat, structured: structuredFormat };
const draw = (format, plan, given) => {
  const options = { namespace: 'shop', ...given };
  return FORMATS[format](itemsOf(plan, options), options);
};
const of = (...changes) => planOf(target({ changes }));
const config = (name, data, metadata) => object('ConfigMap', name, { data }, metadata);

it.each(Object.keys(FORMATS))('the format %s', async (format) => {
  await expect(draw(format, upgradePlan(), { context: 1, suppress: ['Secret'] })).toMatchFileSnapshot(
    `../report/golden/helm-diff.${format}.txt`,
  );
  // eslint-disable-next-line no-control-regex
  expect(draw(format, awkwardPlan())).not.toMatch(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]/);
});

it('with no changes, prints what helm-diff does', () => {
  expect(Object.keys(FORMATS).map((format) => draw(format, of()))).toEqual([
    '',
    'Plan: 0 to add, 0 to change, 0 to destroy, 0 to change ownership.\n',
    '[]\n',
    '[]\n',
  ]);
});

const renamed = (metadata) =>
  of(change(config('a', { k: 'v' }, metadata), null), change(null, config('b', { k: 'v' }, metadata)));
const edited = (before, after) => of(change(config('a', { k: before }), config('a', { k: after })));

it.each([
  ['no renames by default', renamed(), {}, ['a REMOVE', 'b ADD']],
  ['a rename within the share', renamed(), { findRenames: 0.3 }, ['a MODIFY']],
  ['a rename beyond the share', renamed(), { findRenames: 0.1 }, ['a REMOVE', 'b ADD']],
  ['a base name', renamed({ annotations: { 'helm-diff/base-name': 'base' } }), {}, ['base MODIFY']],
  ['all lines suppressed', edited('1', '2'), { suppressLines: [/^ {2}k:/] }, ['a MODIFY_SUPPRESSED']],
  ['line ends', edited('x\r\n', 'x\n'), {}, ['a MODIFY']],
  ['line ends, stripped', edited('x\r\n', 'x\n'), { stripTrailingCr: true }, []],
])('%s', (_, plan, options, expected) => {
  expect(JSON.parse(draw('json', plan, options)).map(({ name, change: type }) => `${name} ${type}`)).toEqual(expected);
});

it.each([
  ['(?i)CHART', 'chart', 'cart'],
  ['helm(?i:CHART)', 'helmchart', 'HELMchart'],
  ['^[[:^alpha:]]+$', '123', 'a1'],
  ['^\\pL\\x{e9}$', 'aé', 'pL'],
  ['^\\[[^]]+]$', '[abc]', '[a]c]'],
  ['^(a+)+$', 'aaa', `${'a'.repeat(100)}!`],
  // Only JavaScript reads these.
  ['image: (?!nginx)', 'image: redis', 'image: nginx'],
  ['(?<=tag: )v1', 'tag: v1', 'app: v1'],
  ['(\\w+)=\\1', 'a=a', 'a=b'],
  ['\\u00e9', 'é', 'u00e9'],
  ['^a[^]*[0-9]$', 'a-b-1', 'a-b'],
  ['(?i)\\AKEY[[:digit:]](?!x)', 'key1y', 'key1x'],
  [String.raw`\A[[:space:]]+a\z`, '  a', 'a'],
  [String.raw`(?P<x>\Qa.b\E)`, 'a.b', 'axb'],
  [String.raw`\\A`, '\\A', 'A'],
])("Go's pattern %s", (pattern, fits, other) => {
  expect([fits, other].map((text) => linePattern(pattern).test(text))).toEqual([true, false]);
});

it('drops unknown flags as pflag does', () => {
  const words = 'a --new x --new=y b --set --odd -z -q --new -f c -- --new'.split(' ');
  expect(withoutUnknownFlags(words, defineFlags('set= q,quiet f,values=')).join(' ')).toBe(
    'a b --set --odd -q -f c -- --new',
  );
});

it.each([
  ['-f x', 'kubectl apply -f x'],
  ['-f delete', 'kubectl apply -f delete'],
  ['-n a delete -f x -ojson', '--output=json kubectl -n a delete -f x'],
  ['apply --output markdown -o name', '--output=markdown kubectl apply -o name'],
  ['--version', '--version'],
])('kubectl plan %s', (line, expected) => {
  expect(pluginArguments('kubectl', withKubectlVerb(line.split(' '))).join(' ')).toBe(expected);
});

it('the structured format goes by the order of keys, by position in a list, and down to each new leaf', () => {
  const before = object('Thing', 'a', { spec: { zone: 'a', list: [{ name: 'x' }, { name: 'y' }], gone: { deep: 1 } } });
  const after = object('Thing', 'a', { spec: { zone: 'b', list: [{ name: 'y' }], added: { b: 2, a: 1 } } });
  const [{ changes }] = JSON.parse(draw('structured', of(change(before, after))));
  expect(changes.map(({ change: what, path, field }) => `${what} ${path} ${field}`)).toEqual([
    'add spec.added a',
    'add spec.added b',
    'remove spec gone',
    'replace spec.list[0] name',
    'remove spec.list 1',
    'replace spec zone',
  ]);
});
