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
import type { Problem, Unchecked } from '../../../plan/types.js';
import { fanOut } from '../../../planner/fan-out.js';
import type { PlannedTarget } from '../../../planner/gating.js';
import type { PlanOptions } from '../../../planner/options.js';
import { sharedDownloads } from '../../../sources/download-cache.js';
import { batchingRenderer } from '../../../sources/go-template/batch.js';
import { checkProfileGroup, labelOf, PROFILE_GROUP } from '../model/profile.js';
import type { Assignment } from '../model/scope.js';
import { readSummaries } from '../model/summaries.js';
import { chooseCandidates, readsAny, type Candidates } from './candidates.js';
import { listMembers, readClustersFile, type Member } from './inventory.js';
import { keepsCluster, onlyNamespace, type Narrowing } from './narrowing.js';
import { memberTimeLimit, planMember, type FleetSetting, type PlannedProfile } from './plan-member.js';
import { assignmentsFor, selects, type Candidate } from './selection.js';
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

/** What there is to plan, before any member is reached. */
interface FleetSurvey extends Pick<FleetSetting, 'management' | 'withoutFiles'> {
  readonly files: readonly Manifest[] | undefined;
  readonly candidates: Candidates;
  /** Before `--cluster` narrows them. */
  readonly allMembers: readonly Member[];
  readonly members: readonly Member[];
  readonly unchecked: readonly Unchecked[];
}

/** Plans Sveltos profiles on their clusters. Throws only if there is no telling what the targets are. */
export async function planFleet(request: FleetRequest, options: PlanOptions, host: Host): Promise<FleetPlan> {
  const { connection, clustersFile, trust } = request;
  const own = { connect: connector(await loadKubeconfig(connection, host), host), options: connection };
  const managementCluster = clustersFile === undefined ? own.connect(connection) : undefined;
  try {
    const survey = await surveyFleet(request, managementCluster, host);
    const { management, withoutFiles, members } = survey;
    const shared = { render: batchingRenderer(host), downloads: sharedDownloads(host) };
    const setting = {
      ...shared,
      management,
      withoutFiles,
      hasManagement: managementCluster !== undefined,
      own,
      trust,
      options,
      host,
    };
    const limits = { concurrency: request.concurrency, timeLimit: memberTimeLimit(request.clusterTimeLimitMs) };
    const plans = await fanOut(members, limits, host, async (member, memberHost) => {
      const assignments = await assignmentsOf(member, survey, setting);
      return assignments.length > 0 ? planMember(member, assignments, { ...setting, host: memberHost }) : [];
    });

    const planned = plans.flat();
    const targets = planned.flatMap((plan) => plan.targets);
    const problems = await unselectiveAmong(survey, request);
    return {
      targets: withRunWide(targets, { problems, unchecked: survey.unchecked }),
      notes: notesOn(planned, survey),
    };
  } finally {
    managementCluster?.close();
  }
}

async function surveyFleet(
  request: FleetRequest,
  managementCluster: Cluster | undefined,
  host: Host,
): Promise<FleetSurvey> {
  const { clustersFile, narrowing } = request;
  const hasFiles = request.files.length > 0;
  const files = hasFiles
    ? await readProfileFiles(request.files, managementCluster?.namespace ?? 'default', host)
    : undefined;
  host.progress({ activity: 'Reading profiles and clusters' });
  if (managementCluster) await checkIsManagement(managementCluster);
  const live = managementCluster ? managementOf(managementCluster) : NO_MANAGEMENT;
  const standIns = files?.map(({ object }) => object);
  const management = standIns ? withStandIns(live, standIns) : live;
  const optional = optionalReads();
  const [candidates, allMembers] = await Promise.all([
    chooseCandidates(live, files, request, optional),
    clustersFile === undefined
      ? listMembers(management, onlyNamespace(narrowing))
      : readClustersFile(clustersFile, host),
  ]);
  const members = allMembers.filter(({ object }) => keepsCluster(narrowing, object.metadata));
  checkNarrowed(request, members, candidates);
  return {
    files,
    management,
    withoutFiles: files && live,
    candidates,
    allMembers,
    members,
    unchecked: optional.unchecked(),
  };
}

async function readProfileFiles(inputs: readonly string[], namespace: string, host: Host): Promise<Manifest[]> {
  const manifests = await readStandIns(inputs, { namespace, clusterScoped: ['ClusterProfile', 'ClusterSet'] }, host);
  if (manifests.length === 0) {
    throw new KplanError('no-objects', `${inputs.join(', ')}: holds no objects`, {
      hint: 'Pass profiles, ConfigMaps and Secrets.',
    });
  }
  manifests.forEach(checkProfileGroup);
  return manifests;
}

function unselectiveAmong(survey: FleetSurvey, { clustersFile, narrowing }: FleetRequest): Promise<Problem[]> {
  const { candidates, allMembers, management } = survey;
  const profiles = candidates.chosen.map(({ profile }) => profile);
  return unselectiveProfiles(profiles, {
    clusters: allMembers.map(({ object }) => object),
    namespace: clustersFile === undefined ? onlyNamespace(narrowing) : undefined,
    prerequisites: candidates.prerequisites,
    management,
  });
}

function notesOn(planned: readonly PlannedProfile[], { candidates, members, files }: FleetSurvey): string[] {
  const idle = candidates.chosen.filter(({ profile }) => !planned.some((plan) => plan.profile === profile));
  if (planned.length + idle.length > 0) {
    return idle.map(({ profile }) => `${labelOf(profile)} matches none of the ${counted(members.length, 'cluster')}`);
  }
  return files
    ? ['the files hold no profile, and no profile reads what they hold']
    : ['no profile has syncMode DryRun; name one with --profile, or pass files with -f'];
}

async function checkIsManagement(managementCluster: Cluster): Promise<void> {
  if ((await managementCluster.discover()).preferred(PROFILE_GROUP, 'ClusterProfile')) return;
  throw new KplanError(
    'not-management-cluster',
    `${managementCluster.context ? `the context ${managementCluster.context}` : 'this cluster'} is not a Sveltos management cluster: it has no ClusterProfile kind`,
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
  { candidates, files = [] }: FleetSurvey,
  { management, withoutFiles = management, render }: FleetSetting,
): Promise<Assignment[]> {
  const keys = new Set(files.map(({ object }) => keyOfObject(object)));
  const isAltered = keys.has(keyOfObject(cluster));
  const isTouched = async ({ profile }: Candidate): Promise<boolean> => {
    if (isAltered) return true;
    return (await selects(profile, cluster, management)) && readsAny(keys, { profile, cluster, render });
  };
  const touched = await Promise.all(candidates.bystanders.map(isTouched));
  const all = [...candidates.chosen, ...candidates.bystanders.filter((_, index) => touched[index])];
  if (all.length === 0) return [];
  return assignmentsFor(cluster, all, { management, summaries: await readSummaries(withoutFiles, cluster) });
}
