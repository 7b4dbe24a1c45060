import pLimit from 'p-limit';
import type { Cluster, ConnectionOptions } from '../../../cluster/cluster.js';
import { connector } from '../../../cluster/connect.js';
import { loadKubeconfig } from '../../../cluster/kubeconfig.js';
import { optionalReads } from '../../../cluster/optional-reads.js';
import type { Trust } from '../../../fleet/access.js';
import { managementOf, NO_MANAGEMENT, withStandIns } from '../../../fleet/management.js';
import { readStandIns } from '../../../fleet/stand-ins.js';
import type { Host } from '../../../host/host.js';
import { KplanError } from '../../../objects/errors.js';
import type { Manifest } from '../../../objects/manifests.js';
import { keyOfObject } from '../../../objects/object.js';
import { counted } from '../../../objects/text.js';
import { withRunWide } from '../../../plan/run-wide.js';
import type { PlannedTarget } from '../../../planner/gating.js';
import type { PlanOptions } from '../../../planner/options.js';
import { sharedDownloads } from '../../../sources/download-cache.js';
import { batchingRenderer } from '../../../sources/go-template/batch.js';
import { labelOf, PROFILE_GROUP } from '../model/profile.js';
import type { Assignment } from '../model/scope.js';
import { readSummaries } from '../model/summaries.js';
import { chooseCandidates, readsAny, type Candidates } from './candidates.js';
import { listMembers, readClustersFile, type Member } from './inventory.js';
import { keepsCluster, onlyNamespace, type Narrowing } from './narrowing.js';
import { planMember, type FleetSetting } from './plan-member.js';
import { assignmentsFor, selects } from './selection.js';
import { unselectiveProfiles } from './unselective.js';

export interface FleetRequest {
  /** Of the management cluster; with `clustersFile`, of the kubeconfig that holds the contexts. */
  readonly connection: ConnectionOptions;
  /** Files and folders whose objects stand in for the management cluster's. */
  readonly files: readonly string[];
  readonly clustersFile?: string;
  readonly narrowing: Narrowing;
  /** Even `narrowing` picks only among the profiles in DryRun mode. */
  readonly dryRunOnly: boolean;
  readonly concurrency: number;
  readonly clusterTimeLimitMs: number;
  readonly trust: Trust;
}

export interface FleetPlan {
  /** By cluster; within one, in the order in which profiles win conflicts. */
  readonly targets: readonly PlannedTarget[];
  /** Why a profile has no target, or there are none at all. */
  readonly notes: readonly string[];
}

/** Plans Sveltos profiles on their clusters. Throws only if there is no telling what the targets are. */
export async function planFleet(request: FleetRequest, options: PlanOptions, host: Host): Promise<FleetPlan> {
  const { connection, clustersFile, narrowing } = request;
  const own = { connect: connector(await loadKubeconfig(connection, host), host), options: connection };
  const hub = clustersFile === undefined ? own.connect(connection) : undefined;
  try {
    const files =
      request.files.length > 0 ? await readStandIns(request.files, hub?.namespace ?? 'default', host) : undefined;
    host.progress({ activity: 'Reading profiles and clusters' });
    if (hub) await checkIsManagement(hub);
    const live = hub ? managementOf(hub) : NO_MANAGEMENT;
    const management = files
      ? withStandIns(
          live,
          files.map(({ object }) => object),
        )
      : live;
    const optional = optionalReads();
    const [candidates, all] = await Promise.all([
      chooseCandidates(live, files, request, optional),
      clustersFile === undefined
        ? listMembers(management, onlyNamespace(narrowing))
        : readClustersFile(clustersFile, host),
    ]);
    const members = all.filter(({ object }) => keepsCluster(narrowing, object.metadata));
    checkNarrowed(request, members, candidates);

    const shared = {
      render: batchingRenderer(host),
      downloads: sharedDownloads(host),
      timeLimitMs: request.clusterTimeLimitMs,
    };
    const setting = { ...shared, management, live, hasManagement: !!hub, own, trust: request.trust, options, host };
    let done = 0;
    const progress = (): void => host.progress({ activity: 'Planning clusters', done, total: members.length });
    progress();
    const plans = await pLimit(request.concurrency).map(members, async (member) => {
      const assignments = await assignmentsOf(member, { candidates, files: files ?? [] }, setting);
      const planned = assignments.length > 0 ? await planMember(member, assignments, setting) : [];
      done++;
      progress();
      return planned;
    });
    const planned = plans.flat();
    const idle = candidates.chosen.filter(({ profile }) => !planned.some((plan) => plan.profile === profile));
    const notes = idle.map(
      ({ profile }) => `${labelOf(profile)} matches none of the ${counted(members.length, 'cluster')}`,
    );
    const nothing = files
      ? 'the files hold no profile, and no profile reads what they hold'
      : 'no profile has syncMode DryRun; name one with --profile, or pass files with -f';
    const namespace = clustersFile === undefined ? onlyNamespace(narrowing) : undefined;
    const problems = await unselectiveProfiles(
      candidates.chosen.map(({ profile }) => profile),
      { clusters: all.map(({ object }) => object), namespace, prerequisites: candidates.prerequisites, management },
    );
    return {
      targets: withRunWide(
        planned.flatMap(({ targets }) => targets),
        { problems, unchecked: optional.unchecked() },
      ),
      notes: planned.length + notes.length > 0 ? notes : [nothing],
    };
  } finally {
    hub?.close();
  }
}

async function checkIsManagement(hub: Cluster): Promise<void> {
  if ((await hub.discover()).preferred(PROFILE_GROUP, 'ClusterProfile')) return;
  throw new KplanError(
    'not-management-cluster',
    `${hub.context ? `the context ${hub.context}` : 'this cluster'} is not a Sveltos management cluster: it has no ClusterProfile kind`,
    {
      hint: 'Choose one with --context, or list your clusters in --clusters FILE.',
    },
  );
}

/** A slip in a name must not read as a fleet with no changes. */
function checkNarrowed(
  { narrowing, dryRunOnly }: FleetRequest,
  members: readonly Member[],
  { chosen }: Candidates,
): void {
  const { namespaces, clusters, profiles } = narrowing;
  if (profiles.length > 0 && chosen.length === 0) {
    throw new KplanError(
      'profile-not-found',
      `there is no profile ${profiles.join(', ')}${dryRunOnly ? ' in DryRun mode' : ''}`,
      {
        hint: 'List them with `kubectl get clusterprofiles,profiles -A`.',
      },
    );
  }
  if (namespaces.length + clusters.length > 0 && members.length === 0) {
    const flags = [...namespaces.map((name) => `--namespace ${name}`), ...clusters.map((name) => `--cluster ${name}`)];
    throw new KplanError('cluster-not-found', `no cluster fits ${flags.join(' ')}`, {
      hint: "Both are about the cluster's own object in the management cluster, not about what is deployed to it.",
    });
  }
}

async function assignmentsOf(
  { object: cluster }: Member,
  { candidates, files }: { readonly candidates: Candidates; readonly files: readonly Manifest[] },
  { management, live, render }: FleetSetting,
): Promise<Assignment[]> {
  const keys = new Set(files.map(({ object }) => keyOfObject(object)));
  const isAltered = keys.has(keyOfObject(cluster));
  const touched = await Promise.all(
    candidates.bystanders.map(
      async ({ profile }) =>
        isAltered || ((await selects(profile, cluster, management)) && readsAny(keys, { profile, cluster, render })),
    ),
  );
  const all = [...candidates.chosen, ...candidates.bystanders.filter((_, index) => touched[index])];
  if (all.length === 0) return [];
  return assignmentsFor(cluster, all, { management, summaries: await readSummaries(live, cluster) });
}
