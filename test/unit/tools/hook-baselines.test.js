import { expect, test } from 'vitest';
import { equal } from '../../../src/objects/json.js';
import { refOf } from '../../../src/objects/object.js';
import { hookBaselines } from '../../../src/tools/helm/hook-baselines.js';
import { configMap } from '../../support/objects.js';

const hook = (text, name = 'hook', source = 'a.yaml') => {
  const object = configMap(name, { text });
  return { object, ref: refOf(object), source };
};

test.each([
  ['a random word', 'id=a1', 'id=b2', 'id=c3', false],
  ['a random word, and an edit', 'run a1 --safe', 'run b2 --drop', 'run c3 --drop', true],
  ['a random word, and one more', 'run a1', 'run b2 --drop', 'run c3 --drop', true],
  ['a timestamp', '2025-01-09T10:00:00Z', '2026-12-26T07:00:01Z', '2026-12-26T07:00:02Z', false],
  [
    'a date in words',
    'at Mon Jan 9 10:00:00 2025',
    'at Sat Dec 26 07:00:01 2026',
    'at Sat Dec 26 07:00:02 2026',
    false,
  ],
  ['a number far from any date', 'keep 10 a1', 'keep 1 b2', 'keep 1 c3', true],
  ['a value that is no longer random', 'id=a1', 'id=fixed', 'id=fixed', true],
])('%s', (_, ...[recorded, rendered, again, isChanged]) => {
  const renders = { recorded: [hook(recorded)], rendered: [hook(rendered)], renderedAgain: [hook(again)] };
  expect(!equal(hookBaselines(renders)[0].previous, hook(rendered).object)).toBe(isChanged);
});

test('hooks are paired by name, then by their template', () => {
  const recorded = [hook('1', 'b'), hook('2', 'migrate-1'), hook('3', 'gone', 'c.yaml')];
  const rendered = [hook('', 'migrate-2'), hook('', 'b'), hook('', 'new', 'd.yaml')];
  expect(hookBaselines({ recorded, rendered }).map(({ previous }) => previous?.data.text)).toEqual([
    '2',
    '1',
    undefined,
  ]);
});
