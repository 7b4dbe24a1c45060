// An intent for each release. Each is decided on the cluster as the earlier groups leave it, and a group's side by side.
import pLimit from 'p-limit';
import type { OpenedCluster } from '../../cluster/cluster.js';
import { valueOf } from '../../flags/flags.js';
import type { Host } from '../../host/host.js';
import { definitionsIn, joinIntents } from '../../intent/join.js';
import { amended, type Intent } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { KplanError } from '../../objects/errors.js';
import { problemFrom } from '../../plan/problems.js';
import { observing } from '../../planner/observing.js';
import type { PlanOptions } from '../../planner/options.js';
import { sessionAfter } from '../../planner/session-after.js';
import { isStaleness } from '../../predict/staleness.js';
import { provisionalIntent } from '../../tools/helm/helm.js';
import type { Destination } from './destinations.js';
import { diffSettingOf } from './diff-plugin.js';
import type { HelmfileCommand } from './flags.js';
import { preparerAmong } from './hooks.js';
import { helmOf, type ObservedHelmfile } from './observe.js';
import { releasesIn, type Lane } from './order.js';
import { appliedOf, reinstallOf, removalOf, type ReleaseDecision } from './release-intent.js';
import type { WantedRelease } from './releases.js';

export interface DecidedRelease extends ReleaseDecision {
  readonly wanted: WantedRelease;
  readonly destination: Destination;
}

export interface DecisionSetting {
  readonly command: HelmfileCommand;
  readonly observed: ObservedHelmfile;
  readonly destinationOf: (release: WantedRelease) => Promise<Destination>;
  readonly open: (destination: Destination) => OpenedCluster;
  /** Those that helmfile will uninstall and install anew. */
  readonly reinstalled: ReadonlySet<WantedRelease>;
  readonly concurrency: number;
  readonly options: PlanOptions;
  readonly host: Host;
}

/** In the order of the lanes. Their amendments may still be under way. */
export async function decideReleases(setting: DecisionSetting): Promise<DecidedRelease[]> {
  const { command, observed, host } = setting;
  const limit = pLimit(setting.concurrency);
  const total = observed.lanes.flat().flatMap(releasesIn).length;
  const isOneByOne = valueOf(command.args, 'concurrency') === '1';
  let done = 0;
  const decideLane = async (lane: Lane): Promise<DecidedRelease[]> => {
    const decided: DecidedRelease[] = [];
    const groups = lane.flatMap(({ removals, upgrades }) => [...removals, ...upgrades]);
    for (const group of isOneByOne ? groups.flat().map((one) => [one]) : groups) {
      const results = await limit.map(group, async (wanted) => {
        const result = await decideRelease(wanted, decided, setting);
        host.progress({ activity: 'Planning releases', done: ++done, total });
        return result;
      });
      decided.push(...results);
    }
    return decided;
  };
  return (await Promise.all(observed.lanes.map(decideLane))).flat();
}

/** With its amendment. The very same release if there is none. */
export async function settled(release: DecidedRelease, host: Host): Promise<DecidedRelease> {
  const { intent, wanted } = release;
  try {
    return (await intent.amendment) ? { ...release, intent: await amended(intent) } : release;
  } catch (error) {
    return { ...release, intent: unplannable(wanted, error, host) };
  }
}

/** A release that cannot be planned, or whose cluster is out of reach, costs only itself. */
function unplannable({ spec }: WantedRelease, error: unknown, host: Host): Intent {
  host.signal.throwIfAborted();
  if (!(error instanceof KplanError) || isStaleness(error)) throw error;
  const problem = problemFrom(error);
  const message = error.code === 'helm-failed' ? `the release ${spec.name}: ${problem.message}` : problem.message;
  return { steps: [], problems: [{ ...problem, message }], incomplete: true };
}

async function decideRelease(
  wanted: WantedRelease,
  earlier: readonly DecidedRelease[],
  setting: DecisionSetting,
): Promise<DecidedRelease> {
  const { command, options, host } = setting;
  const destination = await setting.destinationOf(wanted);
  const before = earlier.filter((one) => one.destination === destination);
  try {
    const { cluster, connection } = setting.open(destination);
    const preparedBy = preparerAmong(
      [...before.map((one) => one.wanted), wanted].flatMap(({ spec }) => spec.hooks),
      command.verb,
    );
    const soFar = joinedSoFar(before.map(({ intent }) => intent));
    const own = {
      ...options,
      cluster: { ...cluster, namespace: wanted.command.connection.namespace ?? cluster.namespace },
      connection,
      host: { ...host, cwd: wanted.cwd, env: { ...host.env, HELM_BIN: helmOf(wanted.state) }, progress: () => {} },
      definitions: definitionsIn(soFar.steps),
      preparedBy,
    };
    const { intent, failsInDiff } = await observing(own, async (session) => {
      const decision = await decisionOn(wanted, sessionAfter(soFar, session, []), setting);
      const unchecked = [...(decision.intent.unchecked ?? []), ...session.optional.unchecked()];
      return { ...decision, intent: { ...decision.intent, unchecked } };
    });
    return { wanted, destination, failsInDiff, intent: prepared(intent, preparedBy) };
  } catch (error) {
    return { wanted, destination, failsInDiff: command.verb === 'apply', intent: unplannable(wanted, error, host) };
  }
}

/** A later release seldom reads an earlier one's objects, and so seldom waits for its second render. */
function joinedSoFar(intents: readonly Intent[]): Intent {
  const amendment = Promise.all(intents.map((intent) => amended(intent).catch(() => intent))).then(joinIntents);
  return { ...joinIntents(intents), amendment };
}

function prepared(intent: Intent, preparedBy: string | undefined): Intent {
  if (preparedBy === undefined) return intent;
  const marked = <T extends Pick<Intent, 'steps'>>(part: T): T => ({
    ...part,
    steps: part.steps.map((step) => ({ ...step, preparedBy })),
  });
  const amendment = intent.amendment?.then((late) => late && marked(late));
  amendment?.catch(() => {});
  return { ...marked(intent), amendment };
}

async function decisionOn(wanted: WantedRelease, session: Session, setting: DecisionSetting): Promise<ReleaseDecision> {
  const { command, observed, reinstalled } = setting;
  if (wanted.command.verb === 'uninstall') return { intent: await removalOf(wanted, session) };
  if (reinstalled.has(wanted)) return { intent: await reinstallOf(wanted, session) };
  if (command.verb === 'sync') return { intent: await provisionalIntent(wanted.command, session) };
  const { plugin } = observed;
  return appliedOf(wanted, { plugin, setting: diffSettingOf(wanted, command, plugin, session.host.env) }, session);
}
