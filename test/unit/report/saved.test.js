import fs from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { describe, expect, it } from 'vitest';
import { planSchema } from '../../../src/plan/saved-shape.js';
import { parsePlan } from '../../../src/plan/saved.js';
import { FORMATS } from '../../../src/report/options.js';
import { render } from '../../../src/report/render.js';
import { awkwardPlan, failingPlan, fleetPlan, planOf, target, upgradePlan } from './plans.js';

const saved = (plan) => render(plan, { format: 'json' });

it.each([upgradePlan, failingPlan, fleetPlan, awkwardPlan])('a saved plan reads back, and fits the schema', (make) => {
  expect(parsePlan(saved(make()), 'plan.json')).toEqual(make());
  const validate = new Ajv2020().compile(planSchema());
  expect(validate(JSON.parse(saved(make()))), JSON.stringify(validate.errors)).toBe(true);
  expect(validate(JSON.parse(saved(make()).replace('"applied"', '"done"').replace('"rejected"', '1')))).toBe(false);
});

// This file stands for plans that users have saved. Never make it again: a change that breaks it needs a new version.
it.each(FORMATS)('a plan of version 1 opens as %s', (format) => {
  const plan = parsePlan(fs.readFileSync(new URL('golden/plan-v1.json', import.meta.url), 'utf8'), 'plan.json');
  expect(render(plan, { format })).toContain('The password is random');
});

it('keeps unknown fields, and fills in missing details', () => {
  const ref = { apiVersion: 'v1', kind: 'Pod', name: 'p' };
  const releases = [{ name: 'a', namespace: 'b', action: 'install', after: {} }];
  const plan = parsePlan(
    JSON.stringify({ ...planOf(target({ releases, hooks: [ref], drift: [ref], later: 1 })), madeBy: 'x' }),
    'p',
  );
  expect(plan).toMatchObject({ madeBy: 'x', targets: [{ later: 1, hooks: [{ weight: 0 }] }] });
  for (const format of ['text', 'table', 'markdown']) expect(render(plan, { format })).not.toContain('undefined');
});

describe('refuses', () => {
  it.each([
    ['', 'plan.json: not a saved plan: it is empty'],
    ['token: hunter2', /^plan.json(:1)?: not a saved plan: it is not valid JSON$/],
    ['{\n"a": 1,\n}', 'plan.json:3: not a saved plan'],
    ['null', 'it has no formatVersion'],
    ['{"formatVersion":2}', 'format version 2, which is newer than this kplan reads'],
    ['{"formatVersion":1,"mode":"server"}', 'targets: expected array'],
    [saved(upgradePlan()).replace('"update"', '"upsert"'), 'targets[0].changes[0].action: expected one of'],
    [`{"formatVersion":1,"a":${'['.repeat(5000)}${']'.repeat(5000)}}`, '200 levels of nesting'],
  ])('case %#', (text, message) => {
    expect(() => parsePlan(text, 'plan.json')).toThrow(message);
  });
});
