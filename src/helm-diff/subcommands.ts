// Turns each of helm-diff's subcommands into a planned target.
import { connect } from '../cluster/connect.js';
import { isOn, usageError, valueOf, type Arguments, type Flags } from '../flags/flags.js';
import type { Host } from '../host/host.js';
import type { Intent } from '../intent/step.js';
import type { Session } from '../intent/tool.js';
import { keyOf } from '../objects/object.js';
import type { Target } from '../plan/types.js';
import { observedIntent, observing } from '../planner/observing.js';
import type { PlanOptions } from '../planner/options.js';
import { planTarget } from '../planner/target.js';
import { untilSettled } from '../predict/staleness.js';
import { helmConnection } from '../tools/helm/command.js';
import { chartsIntent, type ChartComparison } from './charts.js';
import { CHART_FLAGS, HELM_UPGRADE_FLAGS, type SubcommandName } from './flags.js';
import { isModeNamed } from './settings.js';
import { releasesIntent, revisionsIntent, rollbackIntent } from './stored.js';
import { unvalidatedIntent, upgradeIntents } from './upgrade.js';

export interface PlannedDiff {
  readonly target: Target;
  readonly namespace: string;
}

export async function planSubcommand(
  name: SubcommandName,
  args: Arguments,
  options: PlanOptions,
  host: Host,
): Promise<PlannedDiff> {
  const connection = helmConnection(args, host.env);
  const [first = '', second = ''] = args.positionals;
  const comparison: ChartComparison = {
    flags: only(args, { ...CHART_FLAGS, ...HELM_UPGRADE_FLAGS }),
    hooks: isOn(args, 'no-hooks') ? 'none' : isOn(args, 'include-tests') ? 'all' : 'except-tests',
    showSecrets: options.showSecrets ?? false,
  };
  if (name === 'local' || ['client', 'true'].includes(valueOf(args, 'dry-run') ?? '')) {
    if (options.mode !== 'source') throw usageError('--dry-run=client uses no cluster, so its only mode is source');
    const namespace = connection.namespace ?? 'default';
    const [release, before] = name === 'local' ? [valueOf(args, 'release') ?? 'release', first] : [first, undefined];
    const intent = await chartsIntent({ name: release, namespace }, [before, second], comparison, host);
    return { target: await planTarget({ name: { cluster: null }, intent, cluster: null }, options), namespace };
  }

  const cluster = await connect(connection, host);
  const setting = { cluster, connection, host, mode: options.mode, showSecrets: options.showSecrets };
  const plan = (intent: Intent, mode = options.mode): Promise<Target> =>
    planTarget({ name: { cluster: cluster.context }, intent, cluster }, { ...options, mode });
  const planOf = async (decide: (session: Session) => Promise<Intent>): Promise<Target> =>
    plan(await observedIntent(setting, decide));
  const planUpgrade = async (): Promise<Target> => {
    const upgrade = {
      ...comparison,
      release: first,
      chart: second,
      allowsUnreleased: isOn(args, 'allow-unreleased') || isOn(args, 'install'),
      picksMethod: !isModeNamed(args, host.env),
    };
    if (options.mode === 'source' && isOn(args, 'disable-validation')) {
      return planOf((session) => unvalidatedIntent(upgrade, session));
    }
    const { live, sources, hookKeys } = await observing(setting, (session) => upgradeIntents(upgrade, session));
    if (options.mode === 'source') return plan(sources);
    // A hook has no lasting live object, so its sources are compared in every mode, and stand among the changes.
    const [target, { changes }] = await Promise.all([plan(live), plan(sources, 'source')]);
    return {
      ...target,
      changes: [...target.changes, ...changes.filter((change) => hookKeys.has(keyOf(change)))],
      hooks: target.hooks.map(({ change, before, after, fields, ...hook }) => hook),
    };
  };
  const planners = {
    upgrade: planUpgrade,
    rollback: () => planOf((session) => rollbackIntent(first, revisionOf(second), session)),
    revision: () => planOf((session) => revisionsIntent(first, args.positionals.slice(1).map(revisionOf), session)),
    release: () => planOf((session) => releasesIntent(first, second, session)),
  };
  try {
    return { target: await untilSettled(planners[name]), namespace: cluster.namespace };
  } finally {
    cluster.close();
  }
}

function only({ flags }: Arguments, known: Flags): Arguments['flags'] {
  return flags.filter(({ name }) => Object.hasOwn(known, name));
}

function revisionOf(word: string): number {
  if (/^\d+$/.test(word)) return Number(word);
  throw usageError(`${JSON.stringify(word)} is not a revision`, 'Give its number, as "helm history" shows it.');
}
