// What has been changed or deleted by hand in each Helm release, by the release's own record.
import pLimit from 'p-limit';
import type { Cluster } from '../cluster/cluster.js';
import { rememberingReads } from '../cluster/remembering.js';
import type { Host } from '../host/host.js';
import { failedIntent } from '../intent/join.js';
import type { Intent } from '../intent/step.js';
import type { Session } from '../intent/tool.js';
import { KplanError } from '../objects/errors.js';
import { groupBy } from '../objects/grouping.js';
import { keyOf } from '../objects/object.js';
import { compareText } from '../objects/text.js';
import { inTarget } from '../plan/about.js';
import { emptyTarget } from '../plan/empty-target.js';
import { joinComparisons, mergedTarget } from '../plan/join.js';
import { problemOf } from '../plan/problems.js';
import type { Departure, Drift, Plan, Target } from '../plan/types.js';
import type { PlannedTarget } from '../planner/gating.js';
import { observedIntent } from '../planner/observing.js';
import type { PlanOptions } from '../planner/options.js';
import { assemblePlan } from '../planner/plan.js';
import { planTarget } from '../planner/target.js';
import { historyFrom, storageType, type History } from '../tools/helm/history.js';
import { leftAloneIntent } from '../tools/helm/left-alone.js';
import { idOf, type ReleaseName } from '../tools/helm/manifest.js';
import { examineClusters, type ClusterAtHand, type ClusterChoice, type Examined } from './clusters.js';
import { NOTHING_FOUND } from './findings.js';

interface DriftRequest extends ClusterChoice {
  /** The context's own by default. */
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  /** Names. With none, every release. */
  readonly releases?: readonly string[];
}

/** Only this many are held in memory, however many there are. */
const RELEASES_AT_ONCE = 8;

export async function findDrift(request: DriftRequest, given: PlanOptions, host: Host): Promise<Plan> {
  // That mode makes no dry run, and so needs only read access.
  const options: PlanOptions = { ...given, mode: 'three-way', forecast: false, omitsStamps: true };
  const found = await examineClusters(request, host, async (opened, own) => [
    await driftOn({ ...opened, host: own }, request, options),
  ]);
  const targets = found.map(({ target }) => target);
  return { ...assemblePlan(targets, options), comparison: joinComparisons('drift', found) };
}

async function driftOn(atHand: ClusterAtHand, request: DriftRequest, options: PlanOptions): Promise<Examined> {
  const { cluster, host } = atHand;
  const name = { cluster: cluster.context };
  const namespace = request.allNamespaces ? undefined : (request.namespace ?? cluster.namespace);
  const releases = await releasesIn(namespace, request.releases ?? [], atHand);
  // The releases of one namespace are masked by the same Secrets.
  const shared = { ...cluster, list: rememberingReads(cluster).list };
  let done = 0;
  const parts = await pLimit(RELEASES_AT_ONCE).map(releases, async ({ release, history }) => {
    const own = { ...atHand, ...options, cluster: { ...shared, namespace: release.namespace } };
    const intent = await observedIntent(own, (session) => intentOf(release, history(), session)).catch(
      (error: unknown) => failedIntent(error, host),
    );
    const target = await planTarget({ name, intent, cluster }, options);
    host.progress({ activity: 'Comparing releases', done: ++done, total: releases.length });
    const departures = departuresOf(target, idOf(release));
    return { ...NOTHING_FOUND, target: withoutBulk(target), departures, objects: target.changes.length };
  });
  const targets = parts.map(({ target }) => target);
  const hiddenCases = targets.flatMap((target) => target.hiddenCases ?? []);
  return {
    ...joinComparisons('drift', parts),
    target: { ...mergedTarget([emptyTarget(name), ...targets]), hiddenCases },
    reservations: releases.length > 0 ? [] : [`there is no Helm release in ${namespace ?? 'any namespace'}`],
  };
}

interface FoundRelease {
  readonly release: ReleaseName;
  /** Made when it is needed, since it keeps the records that are read. */
  history(): History;
}

async function releasesIn(
  namespace: string | undefined,
  names: readonly string[],
  { cluster, host }: ClusterAtHand,
): Promise<FoundRelease[]> {
  const type = storageType(host.env);
  const holders = await cluster.list(type, { namespace, labelSelector: 'owner=helm', metadataOnly: true });
  const all = groupBy(holders, ({ metadata }) => `${metadata.namespace}/${metadata.labels?.name}`).map((ofOne) => {
    const { namespace: home = '', labels } = ofOne[0].metadata;
    return {
      release: { namespace: home, name: labels?.name ?? '' },
      history: () => historyFrom(ofOne, { type, cluster }),
    };
  });
  const installed = all.filter(({ history }) => history().last?.status !== 'uninstalled');
  const absent = names.find((name) => !installed.some(({ release }) => release.name === name));
  if (absent !== undefined) throw noSuchRelease(absent, namespace, cluster);
  return installed
    .filter(({ release }) => names.length === 0 || names.includes(release.name))
    .sort((a, b) => compareText(idOf(a.release), idOf(b.release)));
}

function noSuchRelease(name: string, namespace: string | undefined, { context }: Cluster): KplanError {
  const where = `${namespace ?? 'any namespace'}${context ? ` of ${context}` : ''}`;
  return new KplanError('release-not-found', `there is no release ${name} in ${where}`, {
    hint: 'Check -n and the context.',
  });
}

/** A deploy that has failed, or is under way, may have made or deleted any of its objects, so only edits count then. */
async function intentOf(release: ReleaseName, { last, baseline = last }: History, session: Session): Promise<Intent> {
  if (!last || !baseline) return { steps: [] };
  const intent = await leftAloneIntent(await baseline.read(), session);
  if (last.status === 'deployed') return intent;
  const message = `revision ${last.number} of ${idOf(release)} is ${last.status}`;
  const unchecked = {
    what: `whether objects of ${idOf(release)} have been deleted`,
    reason: `its last revision is ${last.status}`,
    gates: [],
  };
  const hasMissing = (intent.problems ?? []).length > 0;
  return {
    ...intent,
    problems: [problemOf('release-not-deployed', message)],
    unchecked: hasMissing ? [unchecked] : [],
  };
}

/** A report on drift has no use for values, or for the objects that are as they should be. */
function withoutBulk(target: PlannedTarget): PlannedTarget {
  const drifted = new Set(target.drift.map(keyOf));
  const releases = target.releases.map(({ before, after, ...release }) => ({
    ...release,
    before: before && { ...before, values: {} },
    after: after && { ...after, values: {} },
  }));
  return { ...target, releases, changes: target.changes.filter((change) => drifted.has(keyOf(change))) };
}

function departuresOf({ cluster, drift, problems }: Target, release: string): Departure[] {
  const where = { ...inTarget({ cluster }), release };
  const edited = ({ fields, ...object }: Drift): Departure => {
    const managers = [...new Set(fields.flatMap(({ manager }) => manager ?? []))];
    return {
      ...where,
      object,
      message: managers.length > 0 ? `changed by ${managers.join(' and ')}` : 'changed by hand',
      fields: fields.map(({ path, desired, live, manager }) => ({ path, expected: desired, found: live, manager })),
    };
  };
  const deleted = problems.filter(({ code }) => code === 'release-object-missing');
  return [...drift.map(edited), ...deleted.map(({ object }) => ({ ...where, object, message: 'deleted', fields: [] }))];
}
