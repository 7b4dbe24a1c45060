import fs from 'node:fs';
import { expect, test } from 'vitest';
import { reportNameOf } from '../../../src/controller/reports/format.js';
import { openReport } from '../../../src/controller/reports/read.js';
import { stalenessOf } from '../../../src/controller/reports/staleness.js';
import { KplanError } from '../../../src/objects/errors.js';
import { setIn } from '../../../src/objects/json.js';

// As a controller stored it. Never write it anew: reports outlive the kplan that made them.
const [report, ...parts] = JSON.parse(fs.readFileSync(new URL('report-format-1.json', import.meta.url))).items;
const readerOf = (objects) => ({
  get: async (type, { name }) =>
    objects.find(({ kind, metadata }) => kind === type.kind && metadata.name === name) ?? null,
});
const open = (listed, reader) => openReport(listed, listed.spec, reader);
const codesOf = ({ targets }) => targets.flatMap(({ problems }) => problems.map(({ code }) => code));

test('a report in format 1 opens', async () => {
  expect((await open(report, readerOf(parts))).targets).toMatchObject([
    {
      cluster: 'prod/eu-1',
      profile: 'ClusterProfile/shop',
      complete: true,
      releases: [
        {
          name: 'shop',
          action: 'upgrade',
          before: { values: { colour: 'red' } },
          after: { values: { colour: 'blue' } },
        },
      ],
      changes: [
        { name: 'shop', action: 'update', fields: [{ path: 'data.colour', before: 'red', after: 'blue' }] },
        { name: 'note', action: 'create' },
      ],
    },
  ]);
});

test('a reader whose report is replaced under it reads the new one whole', async () => {
  const replaced = setIn(
    setIn(report, ['metadata', 'resourceVersion'], '1'),
    ['status', 'bodies', 0, 'parts', 0, 'name'],
    'gone',
  );
  expect(await open(replaced, readerOf([report, ...parts]))).toEqual(await open(report, readerOf(parts)));
});

test('a missing part costs only its own body', async () => {
  const opened = await open(
    report,
    readerOf([report, parts.find(({ metadata }) => metadata.name === report.status.bodies[1].parts[0].name)]),
  );
  expect(opened.targets).toMatchObject([
    { complete: false, changes: [{ name: 'note' }], problems: [{ code: 'report-part-missing' }] },
  ]);
});

test.each([
  [undefined, 'report-pending'],
  [{ ...report.status, formatVersion: 2 }, 'report-too-new'],
  [{ ...report.status, bodies: [] }, 'report-damaged'],
  [{ formatVersion: 1 }, 'report-damaged'],
])('status %# is never read as no changes', async (status, code) => {
  const opened = await open({ ...report, status }, readerOf([]));
  expect([opened.targets[0].complete, codesOf(opened)]).toEqual([false, [code]]);
});

test('a reader who may not get the parts is told so', async () => {
  const get = async (type) => (type.kind === 'PlanReport' ? report : Promise.reject(new KplanError('forbidden', 'no')));
  expect(codesOf(await open(report, { get }))).toEqual(['forbidden', 'forbidden']);
});

test('a report goes stale with time, even for a reader who may see nothing else', async () => {
  const management = { get: () => Promise.reject(new KplanError('forbidden', 'no')) };
  const at = (ms) =>
    stalenessOf({ namespace: 'prod', ...report }, management, new Date(Date.parse(report.status.staleAfter) + ms));
  expect([await at(-1), await at(1)]).toMatchObject([
    { problems: [], unchecked: [{ gates: ['report-stale'] }] },
    { problems: [{ code: 'report-stale' }] },
  ]);
});

test('no two pairs of profile and cluster share a name, and no name is too long', () => {
  const pairs = [
    ['ClusterProfile', 'p--a', 'b'],
    ['Profile', 'a', 'b'],
    ['ClusterProfile', 'a--sveltos--b', 'c'],
    ['ClusterProfile', 'a', 'b--sveltos--c'],
    ['ClusterProfile', 'p', 'sveltos--b'],
    ['Profile', 'x'.repeat(253), 'a'],
    ['Profile', 'x'.repeat(253), 'b'],
  ];
  const names = pairs.map(([kind, name, cluster]) =>
    reportNameOf({ profile: { kind, name }, cluster: { kind: 'SveltosCluster', name: cluster } }),
  );
  expect(new Set(names).size).toBe(pairs.length);
  expect(names.filter((name) => name.length > 253)).toEqual([]);
});
