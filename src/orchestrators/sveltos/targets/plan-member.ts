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
import { willFail } from '../../../plan/summary.js';
import type { Problem } from '../../../plan/types.js';
import { targetOrIncomplete } from '../../../planner/fan-out.js';
import type { PlannedTarget } from '../../../planner/gating.js';
import { observedIntent } from '../../../planner/observing.js';
import type { PlanOptions } from '../../../planner/options.js';
import { sessionAfterPast } from '../../../planner/session-after.js';
import { planStage, type Stage } from '../../../planner/target.js';
import type { Prediction } from '../../../predict/prediction.js';
import { untilSettled } from '../../../predict/staleness.js';
import { emptyLedger } from '../../../secrets/ledger.js';
import { maskMessage } from '../../../secrets/messages.js';
import type { Downloads } from '../../../sources/download-cache.js';
import type { Render } from '../../../sources/go-template/batch.js';
import { profileIntent, writesLocally, type Former } from '../deploy/intent.js';
import type { Claims } from '../model/conflicts.js';
import { dependsOn, labelOf, tenantOf, type Profile } from '../model/profile.js';
import type { Roster } from '../model/roster.js';
import type { Assignment, DeploymentType, Destination, ProfileScope } from '../model/scope.js';
import { awaitedBy, readSummaries } from '../model/summaries.js';
import { connectionsTo, type MemberConnections } from './connections.js';
import { LOCAL_SUFFIX, nameOf, type Member } from './inventory.js';
import { caveatsFor, reasonToSkip } from './readiness.js';
import { prerequisitesOf } from './selection.js';

export interface FleetSetting {
  /** With any files standing in. */
  readonly management: Management;
  /** Without them, where there are any. */
  readonly withoutFiles?: Management;
  /** Whether `own` leads to a management cluster, or only to the contexts of a clusters file. */
  readonly hasManagement: boolean;
  readonly own: OwnAccess;
  readonly trust: Trust;
  readonly keepsTenantsApart: boolean;
  readonly options: PlanOptions;
  readonly render: Render;
  readonly downloads: Downloads;
  readonly host: Host;
}

/** A ConfigMap or Secret that a profile read, or found absent. */
interface ProfileInput {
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

/** What there is to plan on one cluster. */
export interface MemberWork {
  readonly assignments: readonly Assignment[];
  readonly roster: Roster;
}

export const NO_WORK: MemberWork = { assignments: [], roster: { holders: [], outsiders: [] } };

/** The planning of one cluster's profiles. */
interface MemberRun extends FleetSetting {
  readonly cluster: KubeObject;
  readonly connections: MemberConnections;
  readonly claims: Readonly<Record<DeploymentType, Claims>>;
  readonly roster: Roster;
  /** Of the profiles that others depend on, by their labels. */
  readonly legacies: Map<string, Legacy>;
}

/** What a planned profile leaves for its dependents. */
interface Legacy {
  readonly applied: Readonly<Record<DeploymentType, readonly Prediction[]>>;
  readonly secrets: ReadonlySet<string>;
  readonly succeeds: boolean;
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
  { assignments, roster }: MemberWork,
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
    roster,
    legacies: new Map(),
  };
  const plans: PlannedProfile[] = [];
  for (const assignment of assignments) {
    const plan = await planAssignment(assignment, run);
    if (!assignment.isUnshown) plans.push(plan);
  }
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
    keepsTenantsApart: run.keepsTenantsApart,
  };
  // What a prerequisite deploys may show in this profile's plan.
  for (const text of legaciesFor(assignment, run).flatMap(({ secrets }) => [...secrets])) scope.secrets.texts.add(text);
  const maskSecrets = (message: string): string =>
    run.options.showSecrets ? message : maskMessage(message, scope.secrets.texts);
  const deploymentTypes: DeploymentType[] = writesLocally(assignment) ? ['Remote', 'Local'] : ['Remote'];
  const targets: PlannedTarget[] = [];
  const applied: Record<DeploymentType, readonly Prediction[]> = { Remote: [], Local: [] };
  for (const deploymentType of deploymentTypes) {
    const name = {
      cluster: nameOf(cluster) + (deploymentType === 'Local' ? LOCAL_SUFFIX : ''),
      profile: labelOf(profile),
    };
    const plan = async (): Promise<PlannedTarget> => {
      const stage = await planDestination({ name, assignment, deploymentType }, run, scope);
      applied[deploymentType] = stage.applied;
      return stage.target;
    };
    const target = await targetOrIncomplete(name, plan, { maskMessage: maskSecrets });
    targets.push({ ...target, problems: target.problems.map((problem) => named(problem, name)) });
  }
  if (run.roster.holders.some((other) => dependsOn(other, profile))) {
    const succeeds = !assignment.withdrawn && targets.every((target) => target.complete && !willFail(target));
    run.legacies.set(labelOf(profile), { applied, secrets: scope.secrets.texts, succeeds });
  }
  return { profile, targets, inputs: [...inputs].sort(([a], [b]) => compareText(a, b)).map(([, input]) => input) };
}

/** In the order in which they were planned. */
function legaciesFor({ profile, withdrawn }: Assignment, { roster, legacies }: MemberRun): Legacy[] {
  const labels = withdrawn ? [] : prerequisitesOf(profile, roster.holders).map(labelOf);
  return [...legacies].flatMap(([label, legacy]) => (labels.includes(label) ? [legacy] : []));
}

/** One template fails on some clusters and not on others, so its error says where, even when read alone. */
function named(problem: Problem, { cluster, profile }: TargetName): Problem {
  return problem.code === 'template-missing-key'
    ? { ...problem, message: `${problem.message} (${profile} on ${cluster})` }
    : problem;
}

/** Notes each ConfigMap and Secret that is read, by which a stored report is later known to be stale. */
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
): Promise<Stage> {
  const { options, host, management, roster } = run;
  const { profile, withdrawn } = assignment;
  if (profile.fault) throw profile.fault;
  const summaries = await readSummaries(management, run.cluster);
  const summary = summaries.find((candidate) => candidate.profile === name.profile);
  const skipped = reasonToSkip(assignment, run.cluster, summary);
  if (skipped) {
    return { target: { ...incompleteTarget(name, [skipped]), complete: true }, applied: [], unapplied: [], failed: [] };
  }

  const { cluster, connection } = await run.connections.open(deploymentType, tenantOf(profile, deploymentType));
  // First, so that a cluster that is down costs no download and no render.
  await cluster.discover();
  const { mode, showSecrets, asDeployer } = options;
  const past = legaciesFor(assignment, run).flatMap(({ applied }) => applied[deploymentType]);
  const awaited = withdrawn ? [] : awaitedBy(profile, summaries).filter((label) => !run.legacies.get(label)?.succeeds);
  const destination = { deploymentType, claims: run.claims[deploymentType], summary, summaries, roster, past, awaited };
  const former = formerOf(assignment, run, scope);
  const decide = (session: Session): Promise<Intent> =>
    profileIntent({ withdrawn, former }, { ...destination, session: sessionAfterPast(past, session) }, scope);
  const { target, ...stage } = await untilSettled(async () => {
    // A later chart may need the earlier ones predicted.
    const opened = { cluster: rememberingDryRuns(cluster), connection };
    const intent = await observedIntent({ ...opened, mode, showSecrets, asDeployer, host }, decide);
    return planStage({ ...opened, name, intent, past }, options);
  });
  const caveats = deploymentType === 'Remote' ? caveatsFor(profile, run.cluster, awaited) : [];
  return { ...stage, target: { ...target, problems: [...target.problems, ...caveats] } };
}

/** What was deployed until now, where that may differ from what is planned. */
function formerOf(assignment: Assignment, { withoutFiles }: MemberRun, scope: ProfileScope): Former | undefined {
  // A profile that is only in the files has deployed nothing.
  if (assignment.isNew) return undefined;
  const profile = assignment.replaces ?? assignment.profile;
  if (withoutFiles) return { profile, management: withoutFiles };
  return assignment.withdrawn ? { profile, management: scope.management } : undefined;
}
