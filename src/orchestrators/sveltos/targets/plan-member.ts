import { doorTo, ownDoor, type Door, type Opened, type OwnAccess, type Trust } from '../../../fleet/access.js';
import type { Management } from '../../../fleet/management.js';
import type { Host } from '../../../host/host.js';
import { withCredentialFile } from '../../../host/temporary.js';
import { untilAborted, withTimeLimit } from '../../../host/time-limit.js';
import type { Intent } from '../../../intent/step.js';
import type { Session } from '../../../intent/tool.js';
import { KplanError } from '../../../objects/errors.js';
import { keyOf, type KubeObject } from '../../../objects/object.js';
import { compareText } from '../../../objects/text.js';
import { incompleteTarget, problemFrom } from '../../../plan/incomplete.js';
import type { Problem, Target } from '../../../plan/types.js';
import type { PlannedTarget } from '../../../planner/gating.js';
import { observedIntent } from '../../../planner/observing.js';
import type { PlanOptions } from '../../../planner/options.js';
import { planTarget } from '../../../planner/target.js';
import { untilSettled } from '../../../predict/staleness.js';
import { emptyLedger } from '../../../secrets/ledger.js';
import { maskMessage } from '../../../secrets/messages.js';
import type { Downloads } from '../../../sources/download-cache.js';
import type { Render } from '../../../sources/go-template/batch.js';
import { profileIntent, writesLocally } from '../deploy/intent.js';
import type { Claims } from '../model/conflicts.js';
import { labelOf, tenantOf, type Profile } from '../model/profile.js';
import type { Assignment, Scope, Site } from '../model/scope.js';
import { readSummaries, type Summary } from '../model/summaries.js';
import { nameOf, type Member } from './inventory.js';
import { caveatsFor, reasonToSkip } from './readiness.js';

export interface FleetSetting {
  /** With any files standing in. */
  readonly management: Management;
  /** Without them. */
  readonly live: Management;
  /** Whether `own` leads to a management cluster, or only to the contexts of a clusters file. */
  readonly hasManagement: boolean;
  readonly own: OwnAccess;
  readonly trust: Trust;
  readonly options: PlanOptions;
  readonly render: Render;
  readonly downloads: Downloads;
  /** For all of one cluster's profiles. */
  readonly timeLimitMs: number;
  readonly host: Host;
}

/** A ConfigMap or Secret that a profile read, or found absent. */
export interface Input {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly resourceVersion?: string;
}

export interface Planned {
  readonly profile: Profile;
  /** That of the cluster; then that of the management cluster, if the profile has `Local` references. */
  readonly targets: readonly PlannedTarget[];
  readonly inputs: readonly Input[];
}

interface Visit extends FleetSetting {
  readonly cluster: KubeObject;
  readonly open: (deploymentType: Site['deploymentType'], as: string | undefined) => Promise<Opened>;
  readonly claims: Readonly<Record<Site['deploymentType'], Claims>>;
}

/** Plans a cluster's profiles in turn. Whatever goes wrong costs only the targets that it touches. */
export function planMember(
  member: Member,
  assignments: readonly Assignment[],
  setting: FleetSetting,
): Promise<Planned[]> {
  const error = new KplanError('timed-out', `the cluster was not planned within ${setting.timeLimitMs / 1000} s`, {
    hint: 'Check that it is up, or allow more time with --timeout.',
  });
  return withTimeLimit(setting.host, { ms: setting.timeLimitMs, error }, (host) =>
    withCredentialFile(host, async (kubeconfigFile) => {
      // The profiles share a connection, and so also the finding that the cluster is down.
      let door: Promise<Door> | undefined;
      const opened = new Map<string, Promise<Opened>>();
      const open: Visit['open'] = (deploymentType, as) => {
        const key = `${deploymentType} ${as}`;
        const enter = async (): Promise<Opened> =>
          (deploymentType === 'Local'
            ? managementDoor(setting, host)
            : await (door ??= doorTo(member, { ...setting, kubeconfigFile, host })))(as);
        const opening = opened.get(key) ?? enter();
        opened.set(key, opening);
        return opening;
      };
      // These are shared with other clusters, and go on without this one.
      const render: Render = (template) => untilAborted(setting.render(template), host.signal);
      const visit = {
        ...setting,
        host: { ...host, progress: (): void => {} },
        render,
        cluster: member.object,
        open,
        claims: { Remote: new Map(), Local: new Map() },
      };
      const plans: Planned[] = [];
      for (const assignment of assignments) plans.push(await planAssignment(assignment, visit));
      await Promise.allSettled([...opened.values()].map(async (opening) => (await opening).cluster.close()));
      setting.host.signal.throwIfAborted();
      return plans;
    }),
  );
}

function managementDoor({ hasManagement, own }: FleetSetting, host: Host): Door {
  if (hasManagement) return ownDoor(own, host);
  throw new KplanError(
    'no-management-cluster',
    'a Local reference deploys to the management cluster, and --clusters names none',
    {
      hint: 'Leave --clusters out to plan against the management cluster.',
    },
  );
}

async function planAssignment(assignment: Assignment, visit: Visit): Promise<Planned> {
  const { profile } = assignment;
  const { cluster, render, downloads, host } = visit;
  const inputs = new Map<string, Input>();
  const scope: Scope = {
    profile,
    cluster,
    management: noting(visit.management, inputs),
    render,
    downloads,
    host,
    secrets: emptyLedger(),
  };
  const targets: PlannedTarget[] = [];
  for (const deploymentType of writesLocally(assignment) ? (['Remote', 'Local'] as const) : (['Remote'] as const)) {
    const name = {
      cluster: nameOf(cluster) + (deploymentType === 'Local' ? ' (management)' : ''),
      profile: labelOf(profile),
    };
    const target = await planSite({ name, assignment, deploymentType }, visit, scope).catch((error: unknown) => {
      const problem = problemFrom(error);
      const message = visit.options.showSecrets ? problem.message : maskMessage(problem.message, scope.secrets.texts);
      return incompleteTarget(name, [{ ...problem, message }]);
    });
    targets.push({ ...target, problems: target.problems.map((problem) => named(problem, name)) });
  }
  return { profile, targets, inputs: [...inputs].sort(([a], [b]) => compareText(a, b)).map(([, input]) => input) };
}

/** One template fails on some clusters and not on others, so its error says where, even when read alone. */
function named(problem: Problem, { cluster, profile }: Pick<Target, 'cluster' | 'profile'>): Problem {
  return problem.code === 'template-missing-key'
    ? { ...problem, message: `${problem.message} (${profile} on ${cluster})` }
    : problem;
}

function noting(management: Management, inputs: Map<string, Input>): Management {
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

interface SiteRequest extends Pick<Site, 'deploymentType'> {
  readonly name: Pick<Target, 'cluster' | 'profile'>;
  readonly assignment: Assignment;
}

async function planSite(
  { name, assignment, deploymentType }: SiteRequest,
  visit: Visit,
  scope: Scope,
): Promise<PlannedTarget> {
  const { options, host, live, management } = visit;
  const { profile, replaces, withdrawn } = assignment;
  const summaries: Summary[] = await readSummaries(management, visit.cluster);
  const summary = summaries.find((candidate) => candidate.profile === name.profile);
  const skipped = reasonToSkip(assignment, visit.cluster, summary);
  if (skipped) return { ...incompleteTarget(name, [skipped]), complete: true };

  const { cluster, connection } = await visit.open(deploymentType, tenantOf(profile));
  // First, so that a cluster that is down costs no download and no render.
  await cluster.discover();
  const setting = { cluster, connection, mode: options.mode, showSecrets: options.showSecrets, host };
  const site = { deploymentType, claims: visit.claims[deploymentType], summary, summaries };
  // A profile that is only in the files has deployed nothing.
  const deployed = replaces ?? (assignment.isNew ? undefined : profile);
  const former =
    deployed && (withdrawn || live !== management)
      ? { profile: deployed, management: live === management ? scope.management : live }
      : undefined;
  const decide = (session: Session): Promise<Intent> =>
    profileIntent({ withdrawn, former }, { ...site, session }, scope);
  const target = await untilSettled(async () =>
    planTarget({ name, cluster, intent: await observedIntent(setting, decide) }, options),
  );
  const caveats = deploymentType === 'Remote' ? caveatsFor(assignment, visit.cluster, summaries) : [];
  return { ...target, problems: [...target.problems, ...caveats] };
}
