import type { ConnectionOptions } from '../../cluster/cluster.js';
import { isOn, listOf, usageError, valueOf, valuesOf, type Arguments, type Flags } from '../../flags/flags.js';
import { checkNarrowing, type Narrowing } from '../../orchestrators/sveltos/targets/narrowing.js';
import { assemblePlan } from '../../planner/plan.js';
import { visible } from '../../report/visible.js';
import type { Command, Io } from '../command.js';
import { readInvocation, readOptions, type CommandOptions } from '../options.js';
import { present } from '../present.js';

export const MANAGEMENT_FLAGS: Flags = {
  kubeconfig: { value: 'FILE', help: 'The kubeconfig to use' },
  context: { value: 'NAME', help: "The management cluster's context; the current one by default" },
};

/** Those of every command that shows a fleet. */
export const FLEET_VIEW_FLAGS: Flags = {
  namespace: { short: 'n', value: 'NAME', help: 'Only the clusters in this namespace of the management cluster' },
  cluster: { value: 'NAME', help: 'Only this cluster: name, namespace/name, or a glob' },
  profile: { value: 'KIND/NAME', help: 'Only this profile, such as ClusterProfile/kyverno' },
  values: { help: "Print each release's final values; the same as -o values" },
  'trust-kubeconfigs': { help: "Let the clusters' kubeconfig Secrets run programs and read files here" },
  ...MANAGEMENT_FLAGS,
};

const FLAGS: Flags = {
  filename: { short: 'f', value: 'PATH', help: "Profiles, ConfigMaps and Secrets that stand in for the cluster's" },
  base: { value: 'REF', help: 'A Git revision of those files: what they held then, and hold no more, is deleted' },
  clusters: { value: 'FILE', help: 'A list of kubeconfig contexts, in place of a management cluster' },
  ...FLEET_VIEW_FLAGS,
};

const CLUSTERS_AT_ONCE = 8;
const CLUSTER_TIME_LIMIT_MS = 300_000;

export function managementConnection(args: Arguments): ConnectionOptions {
  return { kubeconfig: valueOf(args, 'kubeconfig'), context: valueOf(args, 'context') };
}

export function narrowingOf(args: Arguments): Narrowing {
  return checkNarrowing({
    namespaces: listOf(args, 'namespace'),
    clusters: listOf(args, 'cluster'),
    profiles: listOf(args, 'profile'),
  });
}

export async function readFleetOptions(args: Arguments, io: Io): Promise<CommandOptions> {
  const options = await readOptions(args, io);
  if (!isOn(args, 'values')) return options;
  if (isOn(args, 'raw-diff') || (valueOf(args, 'output') ?? 'values') !== 'values') {
    throw usageError('--values is a view of its own', 'Leave out -o and --raw-diff.');
  }
  return { ...options, render: { ...options.render, format: 'values' } };
}

/** Plans the fleet that the flags describe, and prints it. `dryRunOnly` keeps `--profile` to profiles in that mode. */
export async function runFleet(args: Arguments, io: Io, dryRunOnly = false): Promise<number> {
  const options = await readFleetOptions(args, io);
  const request = {
    connection: managementConnection(args),
    files: [...valuesOf(args, 'filename'), ...args.positionals],
    base: valueOf(args, 'base'),
    clustersFile: valueOf(args, 'clusters'),
    narrowing: narrowingOf(args),
    dryRunOnly,
    concurrency: options.concurrency ?? CLUSTERS_AT_ONCE,
    clusterTimeLimitMs: options.timeoutMs ?? CLUSTER_TIME_LIMIT_MS,
    trust: isOn(args, 'trust-kubeconfigs') ? 'everything' : 'authority-files',
  } as const;
  const { planFleet } = await import('../../orchestrators/sveltos/targets/plan-fleet.js');
  const { targets, notes } = await planFleet(request, options.plan, io);
  for (const note of notes) io.stderr(`kplan: ${visible(note)}\n`);
  return present(assemblePlan(targets, options.plan), options, io);
}

export const fleetCommand: Command = {
  usage: ['[options] fleet [-f PATH...]'],
  description:
    "Plans Sveltos ClusterProfiles and Profiles on each of their clusters. Without -f, it plans the management cluster's profiles that have syncMode DryRun, or any that --profile names. With -f, the files stand in for what the cluster holds, as in a pull request.",
  examples: [
    'kplan fleet',
    'kplan fleet -f profiles/ --base origin/main -o table',
    'kplan fleet --profile ClusterProfile/kyverno --cluster eu-1 --raw-diff',
    'kplan fleet -f kyverno.yaml --clusters clusters.yaml --values',
  ],
  flags: FLAGS,
  plans: true,
  async run(invocation, io) {
    const args = readInvocation(invocation, 'fleet', FLAGS);
    const hasFiles = valueOf(args, 'filename') !== undefined;
    // Further words are files too, so that a shell's `-f profiles/*.yaml` works.
    if (args.positionals.length > 0 && !hasFiles) {
      throw usageError(
        `kplan fleet takes no argument such as ${JSON.stringify(args.positionals[0])}`,
        'Pass files with -f.',
      );
    }
    if (valueOf(args, 'clusters') !== undefined && (!hasFiles || valueOf(args, 'context') !== undefined)) {
      throw usageError(
        '--clusters stands for the management cluster, so it needs -f and takes no --context',
        'Write: kplan fleet --clusters FILE -f PATH',
      );
    }
    if (valueOf(args, 'base') !== undefined && !hasFiles) {
      throw usageError('--base needs -f', 'Write: kplan fleet -f FOLDER --base origin/main');
    }
    return runFleet(args, io);
  },
};
