import type { Cluster } from '../cluster/cluster.js';
import type { Management } from '../fleet/management.js';
import { isTerminating, type KubeObject } from '../objects/object.js';
import { labelOf, readProfile } from '../orchestrators/sveltos/model/profile.js';
import { readSummaries } from '../orchestrators/sveltos/model/summaries.js';
import { isDryRun, listProfiles } from '../orchestrators/sveltos/targets/candidates.js';
import { CLUSTER_KINDS } from '../orchestrators/sveltos/targets/inventory.js';
import {
  memberTimeLimit,
  NO_WORK,
  planMember,
  type FleetSetting,
  type MemberWork,
} from '../orchestrators/sveltos/targets/plan-member.js';
import { assignmentsFor, rosterOf } from '../orchestrators/sveltos/targets/selection.js';
import { asOneOfMany } from '../planner/fan-out.js';
import { batchingRenderer } from '../sources/go-template/batch.js';
import type { Api } from './api.js';
import type { Log } from './log.js';
import type { Metrics } from './metrics.js';
import { reportNameOf } from './reports/format.js';
import { resultOf } from './reports/status.js';
import { storeReport, sweep, type ReportStore } from './reports/store.js';

const SHARD_ANNOTATION = 'sharding.projectsveltos.io/key';

export interface ClusterName {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

export interface Reconciler {
  readonly fleet: Omit<FleetSetting, 'management' | 'render' | 'keepsTenantsApart'>;
  readonly reader: Cluster;
  readonly api: Api;
  /** Empty for the controller that takes the clusters with no shard. */
  readonly shardKey: string;
  readonly resyncMs: number;
  readonly clusterTimeLimitMs: number;
  readonly log: Log;
  readonly metrics: Metrics;
}

/** What there is to plan for one cluster. */
export interface Workload extends MemberWork {
  /** Null if it is gone. */
  readonly cluster: KubeObject | null;
}

/** Undefined for a cluster of another shard, whose reports are that shard's to keep and to remove. */
export async function workloadOf(
  name: ClusterName,
  management: Management,
  shardKey: string,
): Promise<Workload | undefined> {
  const group = CLUSTER_KINDS.find(({ kind }) => kind === name.kind)?.group;
  const cluster = group ? await management.get({ apiVersion: `${group}/`, ...name }) : null;
  if (!cluster) return { cluster, ...NO_WORK };
  if ((cluster.metadata.annotations?.[SHARD_ANNOTATION] ?? '') !== shardKey) return undefined;
  const objects = (await listProfiles(management, name.namespace)).filter((object) => !isTerminating(object));
  if (!objects.some(isDryRun)) return { cluster, ...NO_WORK };
  const profiles = objects.map((object) => readProfile(object));
  const candidates = profiles.filter(({ object }) => isDryRun(object)).map((profile) => ({ profile }));
  const [roster, summaries] = await Promise.all([
    rosterOf(cluster, profiles, management),
    readSummaries(management, cluster),
  ]);
  return {
    cluster,
    roster,
    assignments: assignmentsFor(cluster, candidates, { roster, formerRoster: roster, summaries }),
  };
}

/** Makes one cluster's reports those of its workload. Resolves with whether every plan is complete. */
export async function reconcile(
  name: ClusterName,
  workload: Workload,
  management: Management,
  reconciler: Reconciler,
): Promise<boolean> {
  const { fleet, reader, api, metrics, log, resyncMs, clusterTimeLimitMs } = reconciler;
  const assignments = workload.assignments.filter(({ isUnshown }) => !isUnshown);
  const cluster = { kind: name.kind, name: name.name };
  const store: ReportStore = { namespace: name.namespace, cluster, reader, api, metrics, signal: fleet.host.signal };
  const kept = new Set(assignments.map(({ profile }) => reportNameOf({ profile, cluster })));
  // Before planning too, which may take its whole time limit.
  await sweep(kept, store);
  if (!workload.cluster || assignments.length === 0) return true;

  const plannedAt = new Date();
  const stopTimer = metrics.seconds.startTimer();
  // A renderer of its own, so that one cluster's endless template holds up no other.
  const setting = { ...fleet, management, keepsTenantsApart: true, render: batchingRenderer(fleet.host) };
  const member = { object: workload.cluster };
  const plans = await asOneOfMany(fleet.host, memberTimeLimit(clusterTimeLimitMs), (host) =>
    planMember(member, workload, { ...setting, host }),
  );
  stopTimer();
  const about = { plannedAt, freshForMs: 2 * resyncMs + clusterTimeLimitMs, mode: fleet.options.mode };
  const failures: unknown[] = [];
  for (const planned of plans) {
    try {
      await storeReport(planned, about, store);
    } catch (error) {
      failures.push(error);
      continue;
    }
    const result = resultOf(planned.targets);
    // Only codes: a log is read more widely than a report.
    const codes = planned.targets.flatMap(({ problems }) => problems.map(({ code }) => code));
    const fields = { cluster: `${name.namespace}/${name.name}`, profile: labelOf(planned.profile), result };
    log(result === 'Incomplete' ? 'warn' : 'info', 'stored a report', {
      ...fields,
      problems: [...new Set(codes)].join() || undefined,
    });
    metrics.plans.inc({ result });
  }
  await sweep(kept, store);
  if (failures.length > 0) throw failures[0];
  return plans.every(({ targets }) => resultOf(targets) !== 'Incomplete');
}
