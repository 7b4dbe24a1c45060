import pLimit from 'p-limit';
import type { Cluster } from '../../cluster/cluster.js';
import { optionalReads, type OptionalReads, type Purpose } from '../../cluster/optional-reads.js';
import { managementOf, type Management } from '../../fleet/management.js';
import { checked } from '../../objects/checked.js';
import { KplanError } from '../../objects/errors.js';
import { isTerminating, type KubeObject } from '../../objects/object.js';
import { compareText } from '../../objects/text.js';
import { labelOf, readProfile } from '../../orchestrators/sveltos/model/profile.js';
import { isDryRun, listProfiles } from '../../orchestrators/sveltos/targets/candidates.js';
import { listMembers, nameOf } from '../../orchestrators/sveltos/targets/inventory.js';
import {
  keepsCluster,
  keepsProfile,
  onlyNamespace,
  type Narrowing,
} from '../../orchestrators/sveltos/targets/narrowing.js';
import { rosterOf } from '../../orchestrators/sveltos/targets/selection.js';
import { unselectiveProfiles } from '../../orchestrators/sveltos/targets/unselective.js';
import { incompleteTarget } from '../../plan/incomplete.js';
import { problemFrom } from '../../plan/problems.js';
import { withRunWide } from '../../plan/run-wide.js';
import { FORMAT_VERSION, type Plan, type Problem, type Target } from '../../plan/types.js';
import { REPORTS, reportSpecSchema, type ReportSpec } from './format.js';
import { openReport } from './read.js';
import { stalenessOf, type Staleness } from './staleness.js';

interface ReportQuery {
  readonly narrowing: Narrowing;
  readonly now: Date;
}

const REPORTS_AT_ONCE = 16;
const EVERY_REPORT: Purpose = { what: 'whether each profile has a report for each of its clusters', gates: [] };

/** The stored reports as one plan, with a target too for each report that should be there and is not. */
export async function readReports(cluster: Cluster, { narrowing, now }: ReportQuery): Promise<Plan> {
  if (!(await cluster.discover()).find(REPORTS)) {
    throw new KplanError('no-controller', "this cluster has no PlanReports, as kplan's controller is not installed", {
      hint: 'Install the chart in charts/kplan, or add --template to plan on the spot.',
    });
  }
  const management = managementOf(cluster);
  const specOf = (report: KubeObject): ReportSpec =>
    checked(reportSpecSchema, report.spec ?? {}, { code: 'report-damaged', where: `PlanReport ${nameOf(report)}` });
  const reports = (await cluster.list(REPORTS, { namespace: onlyNamespace(narrowing) }))
    .map((report) => ({ report, namespace: report.metadata.namespace ?? '', spec: specOf(report) }))
    .filter(
      ({ namespace, spec }) =>
        keepsCluster(narrowing, { ...spec.cluster, namespace }) && keepsProfile(narrowing, labelOf(spec.profile)),
    );

  const opened = await pLimit(REPORTS_AT_ONCE).map(reports, async ({ report, namespace, spec }) => {
    const { targets, mode, status } = await openReport(report, spec, cluster);
    const staleness = status && (await stalenessOf({ namespace, spec, status }, management, now));
    return { mode, targets: staleness ? targets.map((target) => withStaleness(target, staleness)) : targets };
  });
  const stored = opened.flatMap(({ targets }) => targets);
  const optional = optionalReads();
  const gaps = await optional.ifAllowed(gapsAmong(stored, { management, optional }, narrowing), EVERY_REPORT);
  const order = ({ cluster: name, profile }: Target): string => `${name} ${profile}`;
  return {
    formatVersion: FORMAT_VERSION,
    mode: opened.find(({ mode }) => mode)?.mode ?? 'server',
    targets: withRunWide(
      [...stored, ...(gaps?.missing ?? [])].sort((a, b) => compareText(order(a), order(b))),
      { problems: gaps?.unselective, unchecked: optional.unchecked() },
    ),
  };
}

function withStaleness(target: Target, { problems, unchecked }: Staleness): Target {
  return {
    ...target,
    problems: [...problems, ...target.problems],
    ...(unchecked.length > 0 && { unchecked: [...unchecked, ...(target.unchecked ?? [])] }),
  };
}

interface Gaps {
  /** For each report that should be there. */
  readonly missing: readonly Target[];
  /** For each profile that can have none. */
  readonly unselective: readonly Problem[];
}

/** Without these, a controller that is not running would read as a fleet with no changes. */
async function gapsAmong(
  stored: readonly Target[],
  { management, optional }: { management: Management; optional: OptionalReads },
  narrowing: Narrowing,
): Promise<Gaps> {
  const namespace = onlyNamespace(narrowing);
  const [objects, members] = await Promise.all([
    listProfiles(management, namespace, (read) => optional.ifAllowed(read, EVERY_REPORT)),
    listMembers(management, namespace),
  ]);
  const all = objects.filter((object) => !isTerminating(object)).map((object) => readProfile(object));
  const profiles = all.filter((profile) => isDryRun(profile.object) && keepsProfile(narrowing, labelOf(profile)));
  const clusters = members
    .map(({ object }) => object)
    .filter(({ metadata }) => keepsCluster(narrowing, metadata) && !metadata.deletionTimestamp);
  const known = new Set(stored.map(({ cluster, profile }) => `${cluster} ${profile}`));
  const rosters = await Promise.all(clusters.map((cluster) => rosterOf(cluster, all, management)));
  const missing: Target[] = [];
  for (const profile of profiles) {
    for (const [index, cluster] of clusters.entries()) {
      const name = { cluster: nameOf(cluster), profile: labelOf(profile) };
      if (known.has(`${name.cluster} ${name.profile}`) || !rosters[index]?.holders.includes(profile)) continue;
      const hint =
        "Try again in a moment, and check that a controller runs for this cluster's shard. `--template` plans on the spot.";
      const error = new KplanError('report-missing', 'there is no report yet', { hint });
      missing.push(incompleteTarget(name, [problemFrom(error)]));
    }
  }
  const fleet = { clusters: members.map(({ object }) => object), namespace, profiles: all, management };
  return { missing, unselective: await unselectiveProfiles(profiles, fleet) };
}
