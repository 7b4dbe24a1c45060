import { expect, test } from 'vitest';
import { KplanError } from '../../../src/objects/errors.js';
import { problemFrom, problemOf } from '../../../src/plan/problems.js';

test('a code decides the severity, and details that are absent leave no key', () => {
  expect([
    problemOf('ownership', 'a', { hint: undefined }),
    problemOf('random-value', 'b', { path: 'c' }),
  ]).toStrictEqual([
    { severity: 'error', code: 'ownership', message: 'a' },
    { severity: 'warning', code: 'random-value', message: 'b', path: 'c' },
  ]);
});

test.each([
  [new KplanError('timed-out', 'slow', { hint: 'Wait.' }), { code: 'timed-out', message: 'slow', hint: 'Wait.' }],
  [new TypeError('a bug'), { code: 'internal-error', message: 'a bug' }],
])('%s becomes an error in the plan', (error, problem) => {
  expect(problemFrom(error)).toStrictEqual({ severity: 'error', ...problem });
});
