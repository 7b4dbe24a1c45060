// The two promises: what a release has stored opens whole, and what was written against it runs unchanged.
// Each folder in test/released holds what that release wrote and printed. Nothing in one is ever edited.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { parsePlan } from '../../src/plan/saved.js';
import { FORMATS } from '../../src/report/options.js';
import { render } from '../../src/report/render.js';
import { workspace } from '../support/cluster.js';
import { CHART } from '../support/controller.js';
import { kplan, kplanJson, ROOT } from '../support/programs.js';
import { placeOfCallers } from '../support/released.js';
import { useServers } from '../support/sveltos.js';

const RELEASES = path.join(ROOT, 'test/released');
const servers = useServers();

describe.each(fs.readdirSync(RELEASES))('release %s', (name) => {
  const folder = path.join(RELEASES, name);
  const text = (file) => fs.readFileSync(path.join(folder, file), 'utf8');
  const json = (file) => JSON.parse(text(file));

  test.each(Object.entries(json('plans/exits.json')))('its %s plan opens whole, and exits %i', async (tool, status) => {
    const file = `plans/${tool}.json`;
    const shown = await kplanJson(['show', file], { cwd: folder });
    expect(shown.status).toBe(status);
    expect(shown.plan).toEqual(json(file));
    for (const format of FORMATS.filter((one) => !['summary', 'values'].includes(one))) {
      expect(render(parsePlan(text(file), file), { format }), format).toContain(shown.changes[0].name);
    }
  });

  test('its kplan.yaml, which has every key, gives the same plan', async () => {
    const { plan } = await kplanJson(['files', 'old.yaml', 'new.yaml'], { cwd: path.join(folder, 'config') });
    expect(plan).toMatchObject(json('config/plan.json'));
  });

  test("its controller's reports are accepted by the chart's definition, and open whole", async () => {
    const hub = await workspace(servers.management, { namespace: 'fleet' });
    await hub.kubectl(['apply', '-f', path.join(CHART, 'crds')]);
    await hub.kubectl(['wait', '--for=condition=Established', '--timeout=120s', 'crd', '--all']);
    const objects = json('reports/objects.json').map(({ metadata: { name, labels, annotations }, ...rest }) => ({
      ...rest,
      metadata: { name, labels, annotations },
    }));
    const reports = objects.filter(({ kind }) => kind === 'PlanReport');
    await hub.apply(objects, '--server-side');
    for (const { metadata, status } of reports) {
      const patch = JSON.stringify({ status });
      await hub.kubectl(['patch', 'planreport', metadata.name, '--subresource=status', '--type=merge', '-p', patch]);
    }
    expect((await hub.get('planreports')).items.map(({ status }) => status)).toEqual(
      reports.map(({ status }) => status),
    );

    const { plan, status } = await hub.plan(['show', 'dryrun']);
    const withoutAge = ({ problems, ...target }) => ({
      ...target,
      problems: problems.filter(({ code }) => code !== 'report-stale'),
    });
    expect(status).toBe(0);
    expect(plan.targets.map(withoutAge)).toEqual(json('reports/shown.json').targets);
  });

  test.each(Object.entries(json('flags.json')))('kplan %s has all the flags that it had', async (command, flags) => {
    const words = (await kplan([command, '--help'])).stdout.split(/[\s,[]+/);
    expect(words).toEqual(expect.arrayContaining(flags.split(' ')));
  });

  test('a script gets the same exit codes, and a program the same answers', async () => {
    const { script, program } = await placeOfCallers(servers.management, folder);
    expect(await Promise.all([script(), program()])).toEqual([text('script.out'), text('program.out')]);
  });
});
