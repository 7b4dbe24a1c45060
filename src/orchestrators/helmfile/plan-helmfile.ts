// Plans `helmfile apply`, `sync` or `destroy`: one target for each cluster.
import type { OpenedCluster } from '../../cluster/cluster.js';
import { rememberingDryRuns } from '../../cluster/remembering.js';
import type { Host } from '../../host/host.js';
import { withTempFolder } from '../../host/temporary.js';
import { KplanError } from '../../objects/errors.js';
import { groupBy, once, type Group } from '../../objects/grouping.js';
import { incompleteTarget } from '../../plan/incomplete.js';
import { isError, problemFrom } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import type { PlannedTarget } from '../../planner/gating.js';
import type { PlanOptions } from '../../planner/options.js';
import { planStage, type Stage } from '../../planner/target.js';
import { isStaleness, untilSettled } from '../../predict/staleness.js';
import { idOf } from '../../tools/helm/manifest.js';
import { decideReleases, settled, type DecidedRelease, type DecisionSetting } from './decide.js';
import { destinationsFor, type Destination } from './destinations.js';
import type { HelmfileCommand } from './flags.js';
import { observeHelmfile, type ObservedHelmfile } from './observe.js';
import { unreached } from './order.js';
import type { WantedRelease } from './releases.js';
import { targetIntent, type TargetSetting } from './target-intent.js';

/** Each is a run of helm. helmfile itself sets no limit. */
const RELEASES_AT_ONCE = 16;

export interface HelmfileRequest {
  readonly command: HelmfileCommand;
  readonly concurrency?: number;
}

export function planHelmfile(request: HelmfileRequest, options: PlanOptions, host: Host): Promise<PlannedTarget[]> {
  const { command, concurrency = RELEASES_AT_ONCE } = request;
  return withTempFolder(host, async (folder) => {
    const destinations = destinationsFor(host);
    const planAfresh = (observed: ObservedHelmfile): Promise<PlannedTarget[]> => {
      const opened = new Map<Destination, OpenedCluster>();
      // A cluster's releases are predicted more than once.
      const open = (destination: Destination): OpenedCluster =>
        once(opened, destination, () => {
          const { cluster, connection } = destination.open();
          return { cluster: rememberingDryRuns(cluster), connection };
        });
      const reinstalled = new Set<WantedRelease>();
      return planAll({
        command,
        observed,
        destinationOf: destinations.of,
        open,
        reinstalled,
        concurrency,
        options,
        host,
      });
    };
    try {
      const observed = await observeHelmfile(command, { folder, foresee: destinations.openEarly }, host);
      return await untilSettled(() => planAfresh(observed));
    } finally {
      destinations.close();
    }
  });
}

/** First as if helmfile got to every release. A failure on one cluster stops releases on any, so then all are planned again. */
async function planAll(setting: DecisionSetting): Promise<PlannedTarget[]> {
  const { command, observed, host } = setting;
  const planReleases = (all: readonly DecidedRelease[], stopped: TargetSetting['stopped']): Promise<Stage[]> => {
    const forTarget = { verb: command.verb, all, stopped, decrypted: observed.decrypted, env: host.env };
    return Promise.all(clustersOf(all).map((own) => planCluster(own, forTarget, setting)));
  };
  const provisional = await decideReleases(setting);
  host.progress({ activity: `Checking ${provisional.length} releases` });
  // The second renders seldom change anything, so the dry runs do not wait for them.
  const [early, all] = await Promise.all([
    planReleases(provisional, new Map()),
    Promise.all(provisional.map((release) => settled(release, host))),
  ]);
  const isAmended = all.some((release, index) => release !== provisional[index]);
  const hoped = isAmended ? await planReleases(all, new Map()) : early;

  const failures = clustersOf(all).flatMap((own, index) => failuresAmong(own, hoped[index]));
  const forbidden = failures.filter((failure) => isReinstalled(failure) && !setting.reinstalled.has(failure.wanted));
  if (forbidden.length > 0) {
    return planAll({
      ...setting,
      reinstalled: new Set([...setting.reinstalled, ...forbidden.map(({ wanted }) => wanted)]),
    });
  }
  const stopped = unreached(observed.lanes, {
    inDeploy: new Set(failures.map(({ wanted }) => wanted)),
    inDiff: new Set(all.flatMap(({ wanted, failsInDiff }) => (failsInDiff ? [wanted] : []))),
  });
  return (stopped.size === 0 ? hoped : await planReleases(all, stopped)).map(({ target }) => target);
}

function clustersOf(releases: readonly DecidedRelease[]): Group<DecidedRelease>[] {
  return groupBy(releases, ({ destination }) => destination);
}

async function planCluster(
  own: Group<DecidedRelease>,
  forTarget: TargetSetting,
  setting: DecisionSetting,
): Promise<Stage> {
  const [{ destination }] = own;
  const name = { cluster: destination.name };
  try {
    const intent = await targetIntent(own, forTarget);
    return await planStage({ ...setting.open(destination), name, intent }, setting.options);
  } catch (error) {
    setting.host.signal.throwIfAborted();
    if (!(error instanceof KplanError) || isStaleness(error)) throw error;
    return { target: incompleteTarget(name, [problemFrom(error)]), applied: [], unapplied: [], failed: [] };
  }
}

interface Failure {
  readonly wanted: WantedRelease;
  readonly errors: readonly Problem[];
}

function failuresAmong(own: readonly DecidedRelease[], stage: Stage | undefined): Failure[] {
  return own.flatMap(({ wanted, intent: { releases = [], problems = [] } }) => {
    const refused = (stage?.failed ?? []).filter(({ step }) => releases.some((one) => idOf(one) === step.release));
    const errors = [...problems, ...refused.flatMap((one) => one.problems)].filter(isError);
    return refused.length + errors.length > 0 ? [{ wanted, errors }] : [];
  });
}

/** helmfile looks in Helm's error for the words with which the server refuses to change a StatefulSet. */
function isReinstalled({ wanted, errors }: Failure): boolean {
  const isForbidden = ({ code, object }: Problem): boolean =>
    code === 'immutable-field' && object?.kind === 'StatefulSet';
  return wanted.spec.updateStrategy === 'reinstallIfForbidden' && errors.some(isForbidden);
}
