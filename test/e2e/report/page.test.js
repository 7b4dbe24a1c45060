import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { findPrograms } from '../../../scripts/lib/toolchain.mjs';
import { render } from '../../../src/report/render.js';
import { programOrSkip } from '../../support/optional-programs.js';
import { driftedPlan, hookedPlan, sharingPlan, shopFleetPlan } from './page-plans.js';
import {
  awkwardPlan,
  change,
  failingPlan,
  fleetPlan,
  largePlan,
  object,
  planOf,
  target,
  upgradePlan,
} from '../../unit/report/plans.js';

const PHONE = { viewport: { width: 390, height: 800 } };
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
  const item = (page, id) => page.locator(`[id="${id}"]`);
  /** Whether the element is in the window, and nothing lies over its corner. */
  const isInView = (locator) =>
    locator.evaluate((node) => {
      const { left, top } = node.getClientRects()[0];
      return node.contains(document.elementFromPoint(left + 4, top + 4));
    });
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
    expect(await page.textContent('#notice')).toBe('The filters hid this, so they were cleared.');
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
    await dark.reload();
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
      const page = await open(largePlan(clusters, objects));
      expect(await page.locator('*').count()).toBeLessThan(30_000);
      await page.goto(`${page.url()}#ConfigMap/shop/config-${objects - 1}@${clusters - 1}`);
      const last = page.locator(`td.added:has-text("new-${clusters - 1}-${objects - 1}")`);
      await eventually(() => last.isVisible()).toBe(true);
    },
  );

  it('counts as the headline does, and gives the revisions', async () => {
    const page = await open(upgradePlan());
    expect(await page.textContent('h1')).toContain('1 to create, 6 to update, 1 to delete, 1 to orphan');
    expect(await page.textContent('#count')).toBe('9 objects');
    expect(await page.textContent('#objects')).toContain('revision 3 → 4');
  });

  it('claims no effect that will not come about, and names all that lose data', async () => {
    const failing = await open(failingPlan());
    expect(await failing.textContent('#digest')).toMatch(/shop\/old \(not reached\)[^]*scales down \(rejected\)/);
    expect(await failing.locator('#grid td a').allTextContents()).toEqual(['✕', '⊘']);
    expect(await failing.textContent('#legend')).toBe('✕ rejected⊘ not reached');

    const claim = (_, index) => change(object('PersistentVolumeClaim', `c${index}`), null, { effects: ['loses-data'] });
    const losing = await open(planOf(target({ changes: Array.from({ length: 15 }, claim) })));
    expect(await losing.locator('dt:text("Loses data") + dd a:visible').count()).toBe(15);
  });

  it('gives each shared change with its members, and each member its shared changes', async () => {
    const page = await open(sharingPlan(5));
    const shared = page.locator('.object', { has: page.locator('b:text("The same change to image, in 5 objects")') });
    expect(await shared.locator('.members a').count()).toBe(5);
    await shared.locator('.members a').last().click();
    expect(await focused(page)).toContain('Deployment shop/web-4');
    expect(await item(page, 'Deployment.apps/shop/web-4').locator('td.added').textContent()).toContain('shop:2');
  });

  it('lists hooks in order, each linked to its diff', async () => {
    const page = await open(hookedPlan());
    await page.click('.lead summary:text("in order")');
    expect(await page.locator('.lead ol li').allTextContents()).toEqual([
      'pre-upgrade: Job shop/migrate, changed',
      'post-upgrade: Job shop/notify',
    ]);
    await page.click('.lead ol a');
    expect(await focused(page)).toContain('pre-upgrade hook');
    expect(await page.locator('td.added').textContent()).toContain('--drop-all');
  });

  describe('in a fleet', () => {
    const WEB = 'Deployment.apps/shop/web';

    it('a badge says of how many clusters it is true, and the grid marks drift', async () => {
      const page = await open(shopFleetPlan());
      expect(await item(page, WEB).locator('> summary .badge').allTextContents()).toEqual(
        expect.arrayContaining(['scales down in 1 of 33 clusters', 'restarts pods in 32 of 33 clusters']),
      );
      expect(await page.textContent('#grid a[title*="Deployment shop/web in prod-12"]')).toBe('~≠');
      const all = item(page, WEB).locator('.part', { hasText: 'All 31 clusters' });
      await all.locator('summary').click();
      await eventually(() => all.textContent()).toContain('prod-9, prod-10, prod-11');
    });

    it('a cluster that is filtered to shows its own values, and a link to another says so', async () => {
      const page = await open(shopFleetPlan());
      await page.selectOption('[name=cluster]', 'prod-3');
      expect(await item(page, 'Service/shop/debug').textContent()).toContain('clusterIP: 10.0.0.3}');
      await page.click('dt:text("Replicas") + dd a');
      expect(await page.inputValue('[name=cluster]')).toBe('prod-7');
      expect(await page.textContent('#notice')).toContain('prod-7');
      expect(await item(page, WEB).textContent()).toContain('replicas: 6');
      expect(await isInView(page.locator(':focus'))).toBe(true);
    });

    it.each([
      ['kubectl-scale', 'Deployment shop/web'],
      ['drift reverted', 'Deployment shop/web'],
      ['10.0.0.30', 'Service shop/debug'],
      ['prod-30 debug', 'Service shop/debug'],
    ])('a search for %s finds and marks it', async (words, title) => {
      const page = await open(shopFleetPlan());
      await page.fill('#search', words);
      expect(await titles(page)).toEqual([title]);
      expect(await page.locator('#objects .match').allTextContents()).toContain(words.split(' ')[0]);
      expect(await isInView(page.locator('#objects .match').first())).toBe(true);
    });

    it('says why nothing is shown', async () => {
      const page = await open(shopFleetPlan());
      await page.fill('#search', 'nowhere');
      expect(await page.textContent('#objects')).toBe('No change matches the search and the filters.');
      await page.selectOption('[name=cluster]', 'prod-21');
      expect(await page.textContent('#objects')).toContain('prod-21 could not be planned');
    });
  });

  describe('the address', () => {
    it('keeps a search, a filter and an object over a reload, past the first 300', async () => {
      const page = await open(sharingPlan(400));
      await page.fill('#search', 'web-');
      await page.selectOption('[name=kind]', 'Deployment');
      await page.click('#objects > .more');
      await page.click('a[aria-label="Link to Deployment shop/web-350"]');
      await page.reload();
      await eventually(() => focused(page)).toContain('Deployment shop/web-350');
      expect([await page.inputValue('#search'), await page.inputValue('[name=kind]')]).toEqual(['web-', 'Deployment']);
      expect(await isInView(page.locator(':focus'))).toBe(true);
    });

    it('takes Back and Forward through the views', async () => {
      const page = await open(upgradePlan());
      const all = await titles(page);
      await page.locator('#search').pressSequentially('cache');
      await page.goBack();
      await eventually(() => titles(page)).toEqual(all);
      expect(await page.inputValue('#search')).toBe('');
      await page.goForward();
      await eventually(() => titles(page)).toEqual(['PersistentVolumeClaim shop/cache']);
      await page.goto('about:blank');
      await page.goBack();
      await eventually(() => titles(page)).toEqual(['PersistentVolumeClaim shop/cache']);
    });

    it('says so if it names an object that the plan lacks', async () => {
      const page = await open(upgradePlan(), { hash: '#Secret/shop/gone' });
      expect(await page.textContent('#notice')).toBe('This plan has no change to Secret/shop/gone.');
      expect(await isInView(page.locator('#notice'))).toBe(true);
    });
  });

  it.each([
    ['a desk', {}],
    ['a phone', PHONE],
  ])('on %s, j and k go on from a link, and the bar covers no title', async (_, screen) => {
    const page = await open(largePlan(1, 40), { ...screen, hash: '#ConfigMap/shop/config-20' });
    for (const [key, name] of [
      ['j', 'config-21'],
      ['k', 'config-20'],
      ['k', 'config-19'],
    ]) {
      await page.keyboard.press(key);
      expect(await focused(page)).toContain(name);
      expect(await isInView(page.locator(':focus'))).toBe(true);
    }
    expect((await page.locator('#filters').boundingBox()).height).toBeLessThan(70);
  });

  it('on a phone, shows the old and the new value whole, one above the other', async () => {
    const page = await open(driftedPlan(), PHONE);
    const [before, after] = await Promise.all(
      ['td.removed:has-text("sleep 10")', 'td.added:has-text("sleep 5")'].map((cell) =>
        page.locator(cell).boundingBox(),
      ),
    );
    expect(after.x).toBe(before.x);
    expect(after.y).toBeGreaterThan(before.y);
    expect(before.height).toBeLessThan(25);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    await page.click('#more');
    expect(await page.isVisible('[name=badge]')).toBe(true);
  });

  it.each(['light', 'dark'])('passes the accessibility checker in the %s theme', async (colorScheme) => {
    const cases = [[upgradePlan()], [shopFleetPlan(), { hash: '#?q=web' }], [hookedPlan()], [driftedPlan(), PHONE]];
    for (const [plan, options] of cases) {
      const page = await open(plan, { colorScheme, ...options });
      await page.evaluate(axe.source);
      const { violations, passes } = await page.evaluate(() => window.axe.run());
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
      expect(passes.map(({ id }) => id)).toContain('color-contrast');
    }
  });

  it('has only a verdict when nothing changes', async () => {
    const page = await open(planOf(target()));
    expect(await page.textContent('h1')).toBe('No changes.');
    expect(await page.isVisible('#search')).toBe(false);
  });
});
