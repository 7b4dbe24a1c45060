import { rememberingDryRuns } from '../../../cluster/remembering.js';
import type { OwnAccess, Trust } from '../../../fleet/access.js';
import type { Management } from '../../../fleet/management.js';
import type { Host } from '../../../host/host.js';
import { untilAborted, type TimeLimit } from '../../../host/time-limit.js';
import type { Intent } from '../../../intent/step.js';
import type { Session } from '../../../intent/tool.js';
import { KplanError } from '../../../objects/errors.js';
import { keyOf, type KubeObject } from '../../../objects/object.js';
import { compareText } from '../../../objects/text.js';
import { incompleteTarget, type TargetName } from '../../../plan/incomplete.js';
import type { Problem } from '../../../plan/types.js';
import { targetOrIncomplete } from '../../../planner/fan-out.js';
import type { PlannedTarget } from '../../../planner/gating.js';
import { observedIntent } from '../../../planner/observing.js';
import type { PlanOptions } from '../../../planner/options.js';
import { planTarget } from '../../../planner/target.js';
import { untilSettled } from '../../../predict/staleness.js';
import { emptyLedger } from '../../../secrets/ledger.js';
import { maskMessage } from '../../../secrets/messages.js';
import type { Downloads } from '../../../sources/download-cache.js';
import type { Render } from '../../../sources/go-template/batch.js';
import { profileIntent, writesLocally, type Former } from '../deploy/intent.js';
import type { Claims } from '../model/conflicts.js';
import { labelOf, tenantOf, type Profile } from '../model/profile.js';
import type { Assignment, DeploymentType, Destination, ProfileScope } from '../model/scope.js';
import { readSummaries, type ClusterSummary } from '../model/summaries.js';
import { connectionsTo, type MemberConnections } from './connections.js';
import { nameOf, type Member } from './inventory.js';
import { caveatsFor, reasonToSkip } from './readiness.js';

export interface FleetSetting {
  /** With any files standing in. */
  readonly management: Management;
  /** Without them, where there are any. */
  readonly withoutFiles?: Management;
  /** Whether `own` leads to a management cluster, or only to the contexts of a clusters file. */
  readonly hasManagement: boolean;
  readonly own: OwnAccess;
  readonly trust: Trust;
  readonly options: PlanOptions;
  readonly render: Render;
  readonly downloads: Downloads;
  readonly host: Host;
}

/** A ConfigMap or Secret that a profile read, or found absent. */
export interface ProfileInput {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly resourceVersion?: string;
}

export interface PlannedProfile {
  readonly profile: Profile;
  /** That of the cluster; then that of the management cluster, if the profile has `Local` references. */
  readonly targets: readonly PlannedTarget[];
  readonly inputs: readonly ProfileInput[];
}

/** The planning of one cluster's profiles. */
interface MemberRun extends FleetSetting {
  readonly cluster: KubeObject;
  readonly connections: MemberConnections;
  readonly claims: Readonly<Record<DeploymentType, Claims>>;
}

/** For all of one cluster's profiles together. */
export function memberTimeLimit(ms: number): TimeLimit {
  const error = new KplanError('timed-out', `the cluster was not planned within ${ms / 1000} s`, {
    hint: 'Check that it is up, or allow more time with --timeout.',
  });
  return { ms, error };
}

/** Plans a cluster's profiles in turn. Whatever goes wrong costs only the targets that it touches. */
export async function planMember(
  member: Member,
  assignments: readonly Assignment[],
  setting: FleetSetting,
): Promise<PlannedProfile[]> {
  const { host } = setting;
  const run: MemberRun = {
    ...setting,
    // The renderer is shared with other clusters, and goes on without this one.
    render: (template) => untilAborted(setting.render(template), host.signal),
    cluster: member.object,
    connections: connectionsTo(member, setting),
    claims: { Remote: new Map(), Local: new Map() },
  };
  const plans: PlannedProfile[] = [];
  for (const assignment of assignments) plans.push(await planAssignment(assignment, run));
  await run.connections.close();
  return plans;
}

async function planAssignment(assignment: Assignment, run: MemberRun): Promise<PlannedProfile> {
  const { profile } = assignment;
  const { cluster, render, downloads, host } = run;
  const inputs = new Map<string, ProfileInput>();
  const scope: ProfileScope = {
    profile,
    cluster,
    management: noting(run.management, inputs),
    render,
    downloads,
    host,
    secrets: emptyLedger(),
  };
  const maskSecrets = (message: string): string =>
    run.options.showSecrets ? message : maskMessage(message, scope.secrets.texts);
  const deploymentTypes: DeploymentType[] = writesLocally(assignment) ? ['Remote', 'Local'] : ['Remote'];
  const targets: PlannedTarget[] = [];
  for (const deploymentType of deploymentTypes) {
    const name = {
      cluster: nameOf(cluster) + (deploymentType === 'Local' ? ' (management)' : ''),
      profile: labelOf(profile),
    };
    const plan = (): Promise<PlannedTarget> => planDestination({ name, assignment, deploymentType }, run, scope);
    const target = await targetOrIncomplete(name, plan, { maskMessage: maskSecrets });
    targets.push({ ...target, problems: target.problems.map((problem) => named(problem, name)) });
  }
  return { profile, targets, inputs: [...inputs].sort(([a], [b]) => compareText(a, b)).map(([, input]) => input) };
}

/** One template fails on some clusters and not on others, so its error says where, even when read alone. */
function named(problem: Problem, { cluster, profile }: TargetName): Problem {
  return problem.code === 'template-missing-key'
    ? { ...problem, message: `${problem.message} (${profile} on ${cluster})` }
    : problem;
}

function noting(management: Management, inputs: Map<string, ProfileInput>): Management {
  return {
    ...management,
    async get(ref) {
      const object = await management.get(ref);
      const { apiVersion, kind, namespace = '', name } = ref;
      if (apiVersion === 'v1' && (kind === 'ConfigMap' || kind === 'Secret')) {
        inputs.set(keyOf(ref), { kind, namespace, name, resourceVersion: object?.metadata.resourceVersion });
      }
      return object;
    },
  };
}

interface DestinationRequest extends Pick<Destination, 'deploymentType'> {
  readonly name: TargetName;
  readonly assignment: Assignment;
}

async function planDestination(
  { name, assignment, deploymentType }: DestinationRequest,
  run: MemberRun,
  scope: ProfileScope,
): Promise<PlannedTarget> {
  const { options, host, management } = run;
  const { profile, withdrawn } = assignment;
  const summaries: ClusterSummary[] = await readSummaries(management, run.cluster);
  const summary = summaries.find((candidate) => candidate.profile === name.profile);
  const skipped = reasonToSkip(assignment, run.cluster, summary);
  if (skipped) return { ...incompleteTarget(name, [skipped]), complete: true };

  const { cluster, connection } = await run.connections.open(deploymentType, tenantOf(profile));
  // First, so that a cluster that is down costs no download and no render.
  await cluster.discover();
  const { mode, showSecrets, asDeployer } = options;
  const destination = { deploymentType, claims: run.claims[deploymentType], summary, summaries };
  const former = formerOf(assignment, run, scope);
  const decide = (session: Session): Promise<Intent> =>
    profileIntent({ withdrawn, former }, { ...destination, session }, scope);
  const target = await untilSettled(async () => {
    // A later chart may need the earlier ones predicted.
    const opened = { cluster: rememberingDryRuns(cluster), connection };
    const intent = await observedIntent({ ...opened, mode, showSecrets, asDeployer, host }, decide);
    return planTarget({ ...opened, name, intent }, options);
  });
  const caveats = deploymentType === 'Remote' ? caveatsFor(assignment, run.cluster, summaries) : [];
  return { ...target, problems: [...target.problems, ...caveats] };
}

/** What was deployed until now, where that may differ from what is planned. */
function formerOf(assignment: Assignment, { withoutFiles }: MemberRun, scope: ProfileScope): Former | undefined {
  // A profile that is only in the files has deployed nothing.
  if (assignment.isNew) return undefined;
  const profile = assignment.replaces ?? assignment.profile;
  if (withoutFiles) return { profile, management: withoutFiles };
  return assignment.withdrawn ? { profile, management: scope.management } : undefined;
}
