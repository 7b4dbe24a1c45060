import type { Cluster, ConnectionOptions } from '../../../cluster/cluster.js';
import { connector } from '../../../cluster/connect.js';
import { loadKubeconfig } from '../../../cluster/kubeconfig.js';
import { optionalReads } from '../../../cluster/optional-reads.js';
import type { Trust } from '../../../fleet/access.js';
import type { Host } from '../../../host/host.js';
import { KplanError } from '../../../objects/errors.js';
import { counted } from '../../../objects/text.js';
import { incompleteTarget } from '../../../plan/incomplete.js';
import { problemFrom } from '../../../plan/problems.js';
import { withRunWide } from '../../../plan/run-wide.js';
import type { Problem, Unchecked } from '../../../plan/types.js';
import { fanOut } from '../../../planner/fan-out.js';
import type { PlannedTarget } from '../../../planner/gating.js';
import type { PlanOptions } from '../../../planner/options.js';
import { sharedDownloads } from '../../../sources/download-cache.js';
import { batchingRenderer } from '../../../sources/go-template/batch.js';
import { labelOf, PROFILE_GROUP } from '../model/profile.js';
import { chooseCandidates, type Candidates, type Proposal } from './candidates.js';
import { listMembers, readClustersFile, type Member } from './inventory.js';
import { workOn } from './member-work.js';
import { keepsCluster, onlyNamespace, type Narrowing } from './narrowing.js';
import { memberTimeLimit, planMember, type FleetSetting, type PlannedProfile } from './plan-member.js';
import { readProposal, type ProposalRequest } from './proposal.js';
import { unselectiveProfiles } from './unselective.js';

interface FleetRequest extends ProposalRequest {
  /** Of the management cluster; with `clustersFile`, of the kubeconfig that holds the contexts. */
  readonly connection: ConnectionOptions;
  readonly clustersFile?: string;
  readonly narrowing: Narrowing;
  /** Even `narrowing` picks only among the profiles in DryRun mode. */
  readonly dryRunOnly: boolean;
  readonly concurrency: number;
  readonly clusterTimeLimitMs: number;
  readonly trust: Trust;
}

interface FleetPlan {
  /** By cluster; within one, prerequisites first, and then in the order in which profiles win conflicts. */
  readonly targets: readonly PlannedTarget[];
  /** Why a profile has no target, or there are none at all. */
  readonly notes: readonly string[];
}

/** What there is to plan, before any member is reached. */
interface FleetSurvey extends Pick<FleetSetting, 'management' | 'withoutFiles'> {
  readonly proposal: Proposal | undefined;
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
    const setting = {
      render: batchingRenderer(host),
      downloads: sharedDownloads(host),
      management,
      withoutFiles,
      hasManagement: managementCluster !== undefined,
      own,
      trust,
      keepsTenantsApart: false,
      options,
      host,
    };
    const limits = { concurrency: request.concurrency, timeLimit: memberTimeLimit(request.clusterTimeLimitMs) };
    const plans = await fanOut(members, limits, host, async (member, memberHost) => {
      const work = await workOn(member.object, survey, setting);
      return work.assignments.length > 0 ? planMember(member, work, { ...setting, host: memberHost }) : [];
    });

    const planned = plans.flat();
    const targets = [...planned.flatMap((plan) => plan.targets), ...unplacedFaults(planned, survey.candidates)];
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
  const { proposal, before, after: management } = await readProposal(request, managementCluster, host);
  host.progress({ activity: 'Reading profiles and clusters' });
  if (managementCluster) await checkIsManagement(managementCluster);
  const optional = optionalReads();
  const [candidates, allMembers] = await Promise.all([
    chooseCandidates(before, proposal, request, optional),
    clustersFile === undefined
      ? listMembers(management, onlyNamespace(narrowing))
      : readClustersFile(clustersFile, host),
  ]);
  const members = allMembers.filter(({ object }) => keepsCluster(narrowing, object.metadata));
  checkNarrowed(request, members, candidates);
  return {
    proposal,
    management,
    withoutFiles: proposal && before,
    candidates,
    allMembers,
    members,
    unchecked: optional.unchecked(),
  };
}

/** An invalid profile that has no cluster still leaves the plan incomplete. */
function unplacedFaults(planned: readonly PlannedProfile[], { chosen }: Candidates): PlannedTarget[] {
  return chosen.flatMap(({ profile }) => {
    if (!profile.fault || planned.some((plan) => plan.profile === profile)) return [];
    return [incompleteTarget({ cluster: null, profile: labelOf(profile) }, [problemFrom(profile.fault)])];
  });
}

function unselectiveAmong(survey: FleetSurvey, { clustersFile, narrowing }: FleetRequest): Promise<Problem[]> {
  const { candidates, allMembers, management } = survey;
  const profiles = candidates.chosen.flatMap(({ profile, isDeleted }) => (isDeleted ? [] : [profile]));
  return unselectiveProfiles(profiles, {
    clusters: allMembers.map(({ object }) => object),
    namespace: clustersFile === undefined ? onlyNamespace(narrowing) : undefined,
    profiles: candidates.all,
    management,
  });
}

function notesOn(planned: readonly PlannedProfile[], { candidates, members, proposal }: FleetSurvey): string[] {
  const idle = candidates.chosen.filter(
    ({ profile }) => !profile.fault && !planned.some((plan) => plan.profile === profile),
  );
  if (planned.length + candidates.chosen.length > 0) {
    return idle.map(({ profile }) => `${labelOf(profile)} matches none of the ${counted(members.length, 'cluster')}`);
  }
  return proposal
    ? ['the files hold no profile, and no profile reads what they hold']
    : ['no profile has syncMode DryRun; name one with --profile, or pass files with -f'];
}

async function checkIsManagement(managementCluster: Cluster): Promise<void> {
  if ((await managementCluster.discover()).preferred(PROFILE_GROUP, 'ClusterProfile')) return;
  const { context } = managementCluster;
  const subject = context ? `the context ${context}` : 'this cluster';
  const message = `${subject} is not a Sveltos management cluster: it has no ClusterProfile kind`;
  const hint = 'Choose one with --context, or list your clusters in --clusters FILE.';
  throw new KplanError('not-management-cluster', message, { hint });
}

/** A slip in a name must not read as a fleet with no changes. */
function checkNarrowed(
  { narrowing, dryRunOnly }: FleetRequest,
  members: readonly Member[],
  { chosen }: Candidates,
): void {
  const { namespaces, clusters, profiles } = narrowing;
  if (profiles.length > 0 && chosen.length === 0) {
    const message = `there is no profile ${profiles.join(', ')}${dryRunOnly ? ' in DryRun mode' : ''}`;
    const hint = 'List them with `kubectl get clusterprofiles,profiles -A`.';
    throw new KplanError('profile-not-found', message, { hint });
  }
  if (namespaces.length + clusters.length > 0 && members.length === 0) {
    const flags = [...namespaces.map((name) => `--namespace ${name}`), ...clusters.map((name) => `--cluster ${name}`)];
    throw new KplanError('cluster-not-found', `no cluster fits ${flags.join(' ')}`, {
      hint: "Both are about the cluster's own object in the management cluster, not about what is deployed to it.",
    });
  }
}
