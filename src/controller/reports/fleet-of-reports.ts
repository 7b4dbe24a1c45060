import pLimit from 'p-limit';
import type { Cluster } from '../../cluster/cluster.js';
import { unlessForbidden } from '../../cluster/forbidden.js';
import { isDryRun, listProfiles } from '../../fleet/candidates.js';
import { listMembers, nameOf } from '../../fleet/inventory.js';
import { keepsCluster, keepsProfile, onlyNamespace, type Narrowing } from '../../fleet/narrowing.js';
import { selects } from '../../fleet/selection.js';
import { KplanError } from '../../objects/errors.js';
import type { KubeObject } from '../../objects/object.js';
import { compareText } from '../../objects/text.js';
import { incompleteTarget } from '../../plan/incomplete.js';
import { FORMAT_VERSION, type Plan, type Target } from '../../plan/types.js';
import { checked } from '../../tools/sveltos/checked.js';
import { managementOf, type Management } from '../../tools/sveltos/management.js';
import { labelOf, readProfile } from '../../tools/sveltos/profile.js';
import { REPORTS, reportSpecSchema } from './format.js';
import { openReport } from './read.js';
import { stalenessOf } from './staleness.js';

export interface ReportQuery {
  readonly narrowing: Narrowing;
  readonly now: Date;
}

const REPORTS_AT_ONCE = 16;

/** The stored reports as one plan, with a target too for each report that should be there and is not. */
export async function readReports(cluster: Cluster, { narrowing, now }: ReportQuery): Promise<Plan> {
  if (!(await cluster.discover()).find(REPORTS)) {
    throw new KplanError('no-controller', "this cluster has no PlanReports, as kplan's controller is not installed", {
      hint: 'Install the chart in charts/kplan, or add --template to plan on the spot.',
    });
  }
  const management = managementOf(cluster);
  const specOf = (report: KubeObject): ReturnType<typeof reportSpecSchema.parse> =>
    checked(reportSpecSchema, report.spec ?? {}, { code: 'report-damaged', where: `PlanReport ${nameOf(report)}` });
  const reports = (await cluster.list(REPORTS, { namespace: onlyNamespace(narrowing) }))
    .map((report) => ({ report, namespace: report.metadata.namespace ?? '', spec: specOf(report) }))
    .filter(
      ({ namespace, spec }) =>
        keepsCluster(narrowing, { ...spec.cluster, namespace }) && keepsProfile(narrowing, labelOf(spec.profile)),
    );

  const opened = await pLimit(REPORTS_AT_ONCE).map(reports, async ({ report, namespace, spec }) => {
    const { targets, mode, status } = await openReport(report, spec, cluster);
    const stale = status ? await stalenessOf({ namespace, spec, status }, management, now) : [];
    return { mode, targets: targets.map((target) => ({ ...target, problems: [...stale, ...target.problems] })) };
  });
  const stored = opened.flatMap(({ targets }) => targets);
  const missing = (await unlessForbidden(unreported(stored, management, narrowing))) ?? [];
  const order = ({ cluster: name, profile }: Target): string => `${name} ${profile}`;
  return {
    formatVersion: FORMAT_VERSION,
    mode: opened.find(({ mode }) => mode)?.mode ?? 'server',
    targets: [...stored, ...missing].sort((a, b) => compareText(order(a), order(b))),
  };
}

/** Without these, a controller that is not running would read as a fleet with no changes. */
async function unreported(stored: readonly Target[], management: Management, narrowing: Narrowing): Promise<Target[]> {
  const namespace = onlyNamespace(narrowing);
  const [objects, members] = await Promise.all([
    listProfiles(management, namespace),
    listMembers(management, namespace),
  ]);
  const profiles = objects
    .filter((object) => isDryRun(object) && !object.metadata.deletionTimestamp)
    .map((object) => readProfile(object));
  const clusters = members
    .map(({ object }) => object)
    .filter(({ metadata }) => keepsCluster(narrowing, metadata) && !metadata.deletionTimestamp);
  const known = new Set(stored.map(({ cluster, profile }) => `${cluster} ${profile}`));
  const missing: Target[] = [];
  for (const profile of profiles.filter((candidate) => keepsProfile(narrowing, labelOf(candidate)))) {
    for (const cluster of clusters) {
      const name = { cluster: nameOf(cluster), profile: labelOf(profile) };
      if (known.has(`${name.cluster} ${name.profile}`) || !(await selects(profile, cluster, management))) continue;
      const hint =
        "Try again in a moment, and check that a controller runs for this cluster's shard. `--template` plans on the spot.";
      missing.push(
        incompleteTarget(name, [
          { severity: 'error', code: 'report-missing', message: 'there is no report yet', hint },
        ]),
      );
    }
  }
  return missing;
}
