// Is the plan what Flux's controllers, or Argo CD's sync engine, really did? docs/testing.md describes the recordings.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { exitCodeOf, plan, render } from '../../../src/index.js';
import { ARGO_DEFINITIONS } from '../../support/argocd-objects.js';
import { isWrite, watchRequests } from '../../support/audit.js';
import { archive, serveCharts } from '../../support/chart-repository.js';
import { CANARY, expectForetold, expectVerdict, readCases } from '../../support/fidelity.js';
import { FLUX_DEFINITIONS } from '../../support/flux-objects.js';
import { checkout, restore, useClusterWith } from '../../support/gitops.js';
import { ROOT } from '../../support/programs.js';
import { actionsBetween, identify } from '../../support/snapshot.js';
import { isKubernetesBefore } from '../../support/versions.js';

const cluster = useClusterWith([...FLUX_DEFINITIONS, ...ARGO_DEFINITIONS]);
const RECORDED_REPOSITORY = 'http://127.0.0.1:18879';

function filesUnder(folder) {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }) : [];
  const files = names.filter((name) => fs.statSync(path.join(folder, name)).isFile());
  return files.map((name) => [name, fs.readFileSync(path.join(folder, name), 'utf8')]);
}

function chartsIn(folder) {
  return (fs.existsSync(folder) ? fs.readdirSync(folder) : []).map((entry) => {
    const [, name, version] = /^(.+?)-(\d.*)$/.exec(entry);
    const files = filesUnder(path.join(folder, entry)).map(([file, text]) => [`${name}/${file}`, text]);
    return { name, version, bytes: archive(Object.fromEntries(files)) };
  });
}

/** The controllers' finalizers, their HelmCharts and Helm's records are no part of a plan. */
const isJudged = ({ kind, type }) => kind !== 'HelmChart' && type !== 'helm.sh/release.v1';
function withoutFinalizers(object) {
  if (!object?.apiVersion.includes('fluxcd.io')) return object;
  const { finalizers, ...metadata } = object.metadata;
  return { ...object, metadata };
}
/** A Job's selector and labels hold its uid, which differs in each cluster. */
const withoutJobUid = (key, value) => (key.endsWith('controller-uid') ? undefined : value);
/** The recordings are of Kubernetes 1.34. An older server writes this into each template. */
const isEmptyTime = (key, value) => key === 'creationTimestamp' && value === null && isKubernetesBefore(34);
const asRecorded = (key, value) => (isEmptyTime(key, value) ? undefined : withoutJobUid(key, value));
const judged = (object) => withoutFinalizers(JSON.parse(JSON.stringify(object), asRecorded));
const stateOf = (objects) =>
  new Map(objects.filter(isJudged).map((object) => [identify(object), { object: withoutFinalizers(object) }]));

test.each(readCases(path.join(ROOT, 'test/gitops')).map((spec) => [spec.name, spec]))(
  '%s',
  async (_, { dir, tool, fails }) => {
    const { url } = await serveCharts(chartsIn(path.join(dir, 'charts')));
    const here = (text) => text.replaceAll(RECORDED_REPOSITORY, url);
    const side = (name) =>
      Object.fromEntries(filesUnder(path.join(dir, name)).map(([file, text]) => [file, here(text)]));
    const recorded = JSON.parse(here(fs.readFileSync(path.join(dir, 'recorded.json'), 'utf8')), withoutJobUid);
    await restore(cluster, recorded.before);
    const work = await checkout(cluster, ({ write }) => write(side('old')));
    work.remove(...fs.readdirSync(path.join(dir, 'old')));
    work.write(side('new'));

    const requests = watchRequests(cluster);
    const options = { cwd: work.dir, env: work.plannerEnv };
    const masked = await plan([tool], options);
    const json = render(masked, { format: 'json' });
    expect(json).not.toMatch(CANARY);
    const made = json.includes('(sensitive') ? await plan([tool], { ...options, showSecrets: true }) : masked;
    expect(requests().filter(({ user, ...request }) => user === 'planner' && isWrite(request))).toEqual([]);
    expectVerdict({ plan: made, status: exitCodeOf(made) }, fails);

    const changes = made.targets.flatMap((target) => target.changes);
    expect(changes.filter(({ unit }) => !/^(Kustomization|HelmRelease|Application) \S+\/\S+$/.test(unit))).toEqual([]);
    const after = stateOf(recorded.after);
    await expectForetold(
      { targets: [{ changes: changes.map((change) => ({ ...change, after: judged(change.after) })) }] },
      { actions: actionsBetween(stateOf(recorded.before), after), read: (identity) => after.get(identity).object },
    );
  },
);
