// Turns each of helm-diff's subcommands into a planned target.
import { connect } from '../cluster/connect.js';
import { isOn, usageError, valueOf, type Arguments, type Flags } from '../flags/flags.js';
import type { Host } from '../host/host.js';
import type { Intent } from '../intent/step.js';
import type { Session } from '../intent/tool.js';
import { keyOf } from '../objects/object.js';
import type { Target } from '../plan/types.js';
import { observedIntent, observing, type SessionSetting } from '../planner/observing.js';
import type { PlanOptions } from '../planner/options.js';
import { planTarget } from '../planner/target.js';
import { untilSettled } from '../predict/staleness.js';
import { helmConnection } from '../tools/helm/command.js';
import { chartsIntent, type ChartComparison } from './charts.js';
import { CHART_FLAGS, HELM_UPGRADE_FLAGS, type SubcommandName } from './flags.js';
import { isModeNamed } from './settings.js';
import { releasesIntent, revisionsIntent, rollbackIntent } from './stored.js';
import { unservedIntent, unvalidatedIntent, upgradeIntents } from './upgrade.js';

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
  const usesNoCluster = name === 'local' || ['client', 'true'].includes(valueOf(args, 'dry-run') ?? '');
  if (usesNoCluster) return planCharts(name, args, options, host);

  const connection = helmConnection(args, host.env);
  const cluster = await connect(connection, host);
  const run = {
    args,
    options,
    setting: { cluster, connection, host, mode: options.mode, showSecrets: options.showSecrets },
  };
  const [first = '', second = ''] = args.positionals;
  const planners = {
    upgrade: () => planUpgrade(run),
    rollback: () => planDecided(run, (session) => rollbackIntent(first, revisionOf(second), session)),
    revision: () =>
      planDecided(run, (session) => revisionsIntent(first, args.positionals.slice(1).map(revisionOf), session)),
    release: () => planDecided(run, (session) => releasesIntent(first, second, session)),
  };
  try {
    return { target: await untilSettled(planners[name]), namespace: cluster.namespace };
  } finally {
    cluster.close();
  }
}

/** `local` compares two charts. An upgrade with no cluster compares its chart with nothing. */
async function planCharts(
  name: SubcommandName,
  args: Arguments,
  options: PlanOptions,
  host: Host,
): Promise<PlannedDiff> {
  if (options.mode !== 'source') throw usageError('--dry-run=client uses no cluster, so its only mode is source');
  const namespace = helmConnection(args, host.env).namespace ?? 'default';
  const [first = '', second = ''] = args.positionals;
  const release = name === 'local' ? (valueOf(args, 'release') ?? 'release') : first;
  const before = name === 'local' ? first : undefined;
  const intent = await chartsIntent({ name: release, namespace }, [before, second], comparisonOf(args, options), host);
  return { target: await planTarget({ name: { cluster: null }, intent, cluster: null }, options), namespace };
}

interface DiffRun {
  readonly args: Arguments;
  readonly options: PlanOptions;
  readonly setting: SessionSetting;
}

function planIntent(
  { setting: { cluster, connection }, options }: DiffRun,
  intent: Intent,
  mode = options.mode,
): Promise<Target> {
  // helm-diff's formats have no place for what will break.
  const planning = { ...options, mode, forecast: false };
  return planTarget({ name: { cluster: cluster.context }, intent, cluster, connection }, planning);
}

async function planDecided(run: DiffRun, decide: (session: Session) => Promise<Intent>): Promise<Target> {
  return planIntent(run, await observedIntent(run.setting, decide));
}

async function planUpgrade(run: DiffRun): Promise<Target> {
  const { args, options, setting } = run;
  const [release = '', chart = ''] = args.positionals;
  const upgrade = {
    ...comparisonOf(args, options),
    release,
    chart,
    allowsUnreleased: isOn(args, 'allow-unreleased') || isOn(args, 'install'),
    picksMethod: !isModeNamed(args, setting.host.env),
  };
  if (options.mode === 'source' && isOn(args, 'disable-validation')) {
    return planDecided(run, (session) => unvalidatedIntent(upgrade, session));
  }
  const { live, sources, hookKeys } = await observing(setting, (session) => upgradeIntents(upgrade, session));
  if (isOn(args, 'disable-validation') && live.problems?.some(({ code }) => code === 'missing-kind')) {
    return planIntent(run, await observedIntent(setting, (session) => unservedIntent(upgrade, session)), 'source');
  }
  if (options.mode === 'source') return planIntent(run, sources);
  // A hook has no lasting live object, so its sources are compared in every mode, and stand among the changes.
  const [target, { changes }] = await Promise.all([planIntent(run, live), planIntent(run, sources, 'source')]);
  return {
    ...target,
    changes: [...target.changes, ...changes.filter((change) => hookKeys.has(keyOf(change)))],
    hooks: target.hooks.map(({ change, before, after, fields, ...hook }) => hook),
  };
}

function comparisonOf(args: Arguments, { showSecrets = false }: PlanOptions): ChartComparison {
  const hooks = isOn(args, 'include-tests') ? 'all' : 'except-tests';
  return {
    flags: only(args, { ...CHART_FLAGS, ...HELM_UPGRADE_FLAGS }),
    hooks: isOn(args, 'no-hooks') ? 'none' : hooks,
    showSecrets,
  };
}

function only({ flags }: Arguments, known: Flags): Arguments['flags'] {
  return flags.filter(({ name }) => Object.hasOwn(known, name));
}

function revisionOf(word: string): number {
  if (/^\d+$/.test(word)) return Number(word);
  throw usageError(`${JSON.stringify(word)} is not a revision`, 'Give its number, as "helm history" shows it.');
}
