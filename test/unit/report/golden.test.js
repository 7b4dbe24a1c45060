import { describe, expect, it } from 'vitest';
import { loadRenderer } from '../../../src/report/load.js';
import { FORMATS } from '../../../src/report/options.js';
import { render } from '../../../src/report/render.js';
import { failingPlan, fleetPlan, upgradePlan } from './plans.js';

const PLANS = { upgrade: upgradePlan(), failing: failingPlan(), fleet: fleetPlan() };

describe.each(Object.entries(PLANS))('the %s plan', (name, plan) => {
  // JSON is read back in formats.test.js, and the page is tested in a browser.
  it.each(FORMATS.filter((format) => format !== 'json' && format !== 'html'))('as %s', async (format) => {
    await expect(render(plan, { format })).toMatchFileSnapshot(`golden/${name}.${format}.txt`);
  });

  it.each(FORMATS)('is the same through the lazy loader, as %s', async (format) => {
    expect((await loadRenderer(format))(plan, {})).toBe(render(plan, { format }));
  });
});
