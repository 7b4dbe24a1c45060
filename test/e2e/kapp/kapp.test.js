// kplan beside kapp. observed/ holds what a real kapp left in the cluster before and after each scenario, so these
// run without one. With kapp on the PATH they also run live, and KPLAN_RECORD=1 then writes observed/ anew.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { kubernetesMinor } from '../../../scripts/lib/toolchain.mjs';
import { watchRequests } from '../../support/audit.js';
import { useCluster, workspace } from '../../support/cluster.js';
import { expectFaithfulPlan, expectForetold, expectVerdict, planSafely } from '../../support/fidelity.js';
import { hasProgram, programOrSkip } from '../../support/optional-programs.js';
import { ROOT, toolchain } from '../../support/programs.js';
import { actionsBetween, snapshot, substance } from '../../support/snapshot.js';
import { CASES, SCENARIOS } from './scenarios.js';

/** What only the real run can know. */
const TIMES = /kapp\.k14s\.io~1(app|nonce|last-renewed-time)$/;

const deploy = (dir, args = []) => ['kapp', 'deploy', '-a', 'app', '-f', dir, '--yes', '--wait=false', ...args];
const recordingOf = (name) => path.join(ROOT, 'test', 'e2e', 'kapp', 'observed', `${name}.json`);

function fromFolder(name, expected) {
  const dir = path.join(ROOT, 'test', 'cases', name);
  const drift = (work) =>
    fs.existsSync(`${dir}/drift.sh`) && work.mustRun(['bash', '-e', 'drift.sh'], { env: { NS: name } });
  return { name, dir, drift, expected };
}

const scenarios = [
  ...Object.entries(SCENARIOS).map(([name, scenario]) => ({ name, ...scenario })),
  ...Object.entries(CASES).map(([name, expected]) => fromFolder(name, expected)),
];

function workspaceFor(cluster, { name, dir, ...scenario }) {
  const sides = ['old', 'new'].filter((side) => scenario[side]).map((side) => [`${side}/all.yaml`, scenario[side]]);
  return workspace(cluster, {
    namespace: name,
    ...(dir ? { dir } : { files: { ...scenario.files, ...Object.fromEntries(sides) } }),
  });
}

const pathsPut = (requests) =>
  [...new Set(requests.filter(({ verb }) => verb === 'update').map(({ url }) => url.split('?')[0]))].sort();

function expectAsDescribed({ changes, target, sent }, scenario, putByKapp) {
  const brief = ({ kind, name, action, outcome }) => [
    `${kind}/${name}`,
    outcome === 'applied' ? action : `${action} ${outcome}`,
  ];
  expect(Object.fromEntries(changes.map(brief))).toEqual(scenario.expected);
  expect(target.problems.map(({ code }) => code)).toEqual(expect.arrayContaining(scenario.problems ?? []));
  if (scenario.sendsNothing) expect(pathsPut(sent)).toEqual([]);
  // Where kapp sees no difference it sends nothing, so a dry run there would be of a request that never comes.
  if (!scenario.fails) expect(putByKapp).toEqual(expect.arrayContaining(pathsPut(sent)));
}

describe('beside a real kapp', () => {
  const cluster = hasProgram('kapp') && useCluster();
  for (const scenario of scenarios) {
    test(scenario.name, async ({ skip }) => {
      for (const program of ['kapp', scenario.needs ?? []].flat()) programOrSkip(skip, program);
      const work = await workspaceFor(cluster, scenario);
      const empty = await snapshot(cluster);
      if (fs.existsSync(path.join(work.dir, 'old'))) await work.mustRun(deploy('old', scenario.installArgs));
      await scenario.drift?.(work);
      const records = await work.get('configmaps', '-l', 'kapp.k14s.io/is-app');
      const requests = watchRequests(cluster);
      const command = scenario.command ?? deploy('new', scenario.args);
      const done = await expectFaithfulPlan(work, command, { fails: scenario.fails, unknown: TIMES });
      const put = pathsPut(requests().filter(({ agent }) => agent?.startsWith('kapp')));
      expectAsDescribed(done, scenario, put);
      if (process.env.KPLAN_RECORD && !scenario.liveOnly) {
        record(scenario.name, { empty, records: records?.items ?? [], put, ...done });
      }
    });
  }
});

function record(name, { empty, records, before, after, put }) {
  const restorable = ({
    status,
    metadata: { uid, resourceVersion, creationTimestamp, generation, managedFields, ...metadata },
    ...rest
  }) => ({ ...rest, metadata });
  const actions = actionsBetween(before, after);
  const written = Object.keys(actions).filter((identity) => actions[identity] !== 'delete');
  const installed = [...before].filter(([identity]) => !empty.has(identity)).map(([, { object }]) => object);
  const lines = (items) => `[${items.map((item) => `\n    ${JSON.stringify(item)}`).join(',')}\n  ]`;
  const fields = {
    kubernetes: kubernetesMinor(toolchain()),
    before: lines([...records, ...installed].map(restorable)),
    put: lines(put),
    actions: lines(Object.entries(actions)),
    after: lines(written.map((identity) => [identity, substance(after.get(identity).object)])),
  };
  const text = Object.entries(fields).map(([field, value]) => `  "${field}": ${value}`);
  fs.writeFileSync(recordingOf(name), `{\n${text.join(',\n')}\n}\n`);
}

describe('against what kapp was seen to do', () => {
  const cluster = useCluster();
  for (const scenario of scenarios.filter(({ liveOnly }) => !liveOnly)) {
    test(scenario.name, async ({ skip }) => {
      const seen = JSON.parse(fs.readFileSync(recordingOf(scenario.name), 'utf8'));
      // Another version of Kubernetes has other defaults. Only the live run may then stand in for this one.
      const minor = kubernetesMinor(toolchain());
      skip(seen.kubernetes !== minor && hasProgram('kapp'), 'run live, as the recording is of another Kubernetes');
      const advice = `There is no recording for Kubernetes 1.${minor}. Put kapp on the PATH, or set KPLAN_TEST_KUBERNETES=1.${seen.kubernetes}`;
      expect(seen.kubernetes, advice).toBe(minor);
      if (scenario.needs) programOrSkip(skip, scenario.needs);
      const work = await workspaceFor(cluster, scenario);
      await restore(work, seen.before);
      const planned = await planSafely(work, scenario.command ?? deploy('new', scenario.args));
      const after = new Map(seen.after);
      const happened = { actions: Object.fromEntries(seen.actions), read: (identity) => after.get(identity) };
      expectVerdict(planned, scenario.fails);
      await expectForetold(planned.plan, happened, { unknown: TIMES });
      expectAsDescribed(planned, scenario, seen.put);
    });
  }
});

async function restore(work, objects) {
  const create = (items) =>
    items.length > 0 &&
    work.kubectl(['create', '--validate=false', '-f', '-'], {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    });
  const definitions = objects.filter(({ kind }) => kind === 'CustomResourceDefinition');
  if (await create(definitions)) await work.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  await create(objects.filter((object) => !definitions.includes(object)));
}
