import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { findPrograms } from '../../../scripts/lib/toolchain.mjs';
import { render } from '../../../src/report/render.js';
import { programOrSkip } from '../../support/optional-programs.js';
import {
  awkwardPlan,
  failingPlan,
  fleetPlan,
  largePlan,
  planOf,
  target,
  upgradePlan,
} from '../../unit/report/plans.js';

const executablePath =
  process.env.KPLAN_CHROMIUM || findPrograms(['chromium', 'chromium-browser', 'google-chrome']).at(0);

describe('the page', () => {
  let browser, folder;
  beforeAll(async () => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), 'kplan-page-'));
    if (executablePath) browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  });
  beforeEach(({ skip }) => void programOrSkip(skip, 'chromium', executablePath));
  afterAll(async () => {
    await browser?.close();
    fs.rmSync(folder, { recursive: true });
  });

  /** Also fails the test on any error in the page, and on any request but the one for the file. */
  async function open(plan, { hash = '', ...options } = {}) {
    const file = path.join(folder, `${crypto.randomUUID()}.html`);
    fs.writeFileSync(file, render(plan, { format: 'html' }));
    const page = await browser.newPage(options);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => faults.push(message.text()));
    page.on('request', (request) => request.url().includes(path.basename(file)) || faults.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(pathToFileURL(file).href + hash);
    return page;
  }
  const titles = (page) => page.locator('.object > summary > b').allTextContents();
  const focused = (page) => page.evaluate(() => document.activeElement.title || document.activeElement.textContent);
  const eventually = (read) => expect.poll(read, { timeout: 30_000 });

  it('shows diffs side by side, with causes and effects as badges', async () => {
    const web = (await open(upgradePlan())).locator('[id="Deployment.apps/shop/web"]');
    expect(await web.locator('tr:has-text("image:") mark').allTextContents()).toEqual(['v1', 'v2']);
    expect(await web.locator('summary .badge').allTextContents()).toEqual([
      'scales down',
      'restarts pods',
      'reverts drift',
      'set by the server',
    ]);
    expect(await web.locator('td .badge').allTextContents()).toContain('drift reverted (changed by kubectl-edit)');
  });

  it('searches the diffs, and filters', async () => {
    const page = await open(upgradePlan());
    await page.fill('#search', 'LEVEL debug');
    expect(await titles(page)).toEqual(['ConfigMap shop/settings']);
    await page.fill('#search', '');
    await page.selectOption('[name=action]', 'delete');
    expect(await titles(page)).toEqual(['PersistentVolumeClaim shop/cache']);
    expect(await page.locator('#grid tbody tr').count()).toBe(1);

    await page.click('.lead a:text("Role shop/reader")');
    await eventually(() => focused(page)).toContain('Role shop/reader');
  });

  it('draws a fleet as a grid, with the odd cluster marked, and is usable from the keyboard', async () => {
    const page = await open(fleetPlan(12));
    expect(await page.locator('#grid thead th').count()).toBe(15);
    expect(await page.locator('#grid thead th').first().textContent()).toBe('fleet/lost (incomplete)');
    const colorOf = (action) =>
      page
        .locator(`#grid td.${action}`)
        .first()
        .evaluate((cell) => getComputedStyle(cell).backgroundColor);
    expect(new Set(await Promise.all(['create', 'update', 'delete'].map(colorOf))).size).toBe(3);

    await page.focus('#collapse');
    for (const key of ['Enter', 'Tab', 'ArrowDown', 'ArrowRight']) await page.keyboard.press(key);
    expect(await focused(page)).toBe('update Deployment shop/web in fleet/big, unlike most clusters');
    await page.keyboard.press('Enter');
    await eventually(() => focused(page)).toBe('~ updatefleet/big');
    await page.keyboard.press('j');
    expect(await focused(page)).toContain('Service shop/web');
    await page.keyboard.press('/');
    await page.keyboard.type('stale');
    expect(await titles(page)).toEqual(['Widget shop/stale']);
  });

  it('follows the system theme, and the button', async () => {
    const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const [light, dark] = [await open(failingPlan()), await open(failingPlan(), { colorScheme: 'dark' })];
    expect([await background(light), await background(dark)]).toEqual(['rgb(255, 255, 255)', 'rgb(17, 21, 28)']);
    await dark.click('#theme');
    expect(await background(dark)).toBe('rgb(255, 255, 255)');
  });

  it('shows markup as text', async () => {
    const page = await open(awkwardPlan());
    expect(await page.locator('img').count()).toBe(0);
    for (const part of ['.problem', '#objects', '#grid']) {
      expect(await page.textContent(part)).toContain('</script></summary><img src=x>');
    }
    await page.click('.problem a');
    await eventually(() => focused(page)).toContain('</script>');
  });

  it.each([
    [1, 1000],
    [200, 200],
  ])(
    'draws only a part of %i clusters by %i objects at first, yet a link reaches the last',
    async (clusters, objects) => {
      const plan = largePlan(clusters, objects);
      expect(await (await open(plan)).locator('*').count()).toBeLessThan(30_000);
      const page = await open(plan, { hash: `#ConfigMap/shop/config-${objects - 1}@${clusters - 1}` });
      expect(await page.locator(`td.added:has-text("new-${clusters - 1}-${objects - 1}")`).isVisible()).toBe(true);
    },
  );

  it('has only a verdict when nothing changes', async () => {
    const page = await open(planOf(target()));
    expect(await page.textContent('h1')).toBe('No changes.');
    expect(await page.isVisible('#search')).toBe(false);
  });
});
