// What will break leads the summary in every format.
import { expect, test } from 'vitest';
import { exitCodeOf } from '../../../src/plan/gates.js';
import { render } from '../../../src/report/render.js';

const object = (kind, name) => ({ apiVersion: 'apps/v1', kind, namespace: 'shop', name });
const problem = (more) => ({
  severity: 'warning',
  code: 'missing-reference',
  message: 'it loads <b>',
  hint: 'Keep it.',
  ...more,
});
const PROBLEMS = [
  problem({ code: 'server-warning', message: 'something else' }),
  problem({ object: object('CronJob', 'nightly'), breaks: 'next-start' }),
  problem({ object: object('Deployment', 'web'), breaks: 'now', path: 'spec.template' }),
];
const target = (cluster, problems) => ({
  cluster,
  complete: true,
  releases: [],
  changes: [],
  drift: [],
  hooks: [],
  problems,
});
const planOf = (...targets) => ({ formatVersion: 1, mode: 'server', targets });
const PLAN = planOf(target('one', PROBLEMS));

test('the text gives each object once, with what breaks at once first', async () => {
  expect(await render(PLAN, { format: 'text' })).toContain(
    [
      'Will break',
      '  Deployment shop/web: its new pods cannot start',
      '    it loads <b>',
      '      [missing-reference] at spec.template',
      '    Hint: Keep it.',
      '  CronJob shop/nightly: at its next run',
    ].join('\n'),
  );
});

test.each(['text', 'markdown', 'html', 'table', 'diff', 'yaml'])(
  '-o %s puts it before other problems',
  async (format) => {
    const output = await render(PLAN, { format });
    expect(output).toMatch(/Will break[^]*Deployment shop\/web[^]*CronJob shop\/nightly[^]*something else/);
    expect(output).toMatch(/2 objects will break|but breaks 2 objects/);
    if (format === 'html') expect(output).toContain('it loads &lt;b&gt;');
  },
);

test('a fleet says where, and counts each object once', async () => {
  const text = await render(planOf(target('one', PROBLEMS), target('two', PROBLEMS), target('three', [])), {
    format: 'text',
  });
  expect(text.match(/its new pods cannot start\n.*/g)).toEqual(['its new pods cannot start\n    In [one], [two]']);
  expect(text).toContain('2 objects will break in 2 of 3 clusters');
});

test('only what breaks trips the gate', () => {
  const exitOf = (problems) => exitCodeOf(planOf(target('one', problems)), { failOn: ['breaks-workload'] });
  expect([exitOf(PROBLEMS), exitOf([problem()]), exitCodeOf(PLAN, {})]).toEqual([4, 0, 0]);
});
