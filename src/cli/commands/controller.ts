import type { Address } from '../../controller/probes.js';
import {
  durationOf,
  integerOf,
  isOn,
  parseArguments,
  usageError,
  valueOf,
  type Arguments,
  type Flags,
} from '../../flags/flags.js';
import { MODES, type Mode } from '../../plan/types.js';
import type { Command, Io } from '../command.js';
import { MANAGEMENT_FLAGS, managementConnection } from './fleet.js';

const FLAGS: Flags = {
  'shard-key': { value: 'KEY', help: 'Take the clusters whose sharding.projectsveltos.io/key annotation is this' },
  resync: { value: 'DURATION', help: 'Plan everything again this often, for drift; 5m by default' },
  timeout: { value: 'DURATION', help: 'Give up on a cluster after this long; 2m by default' },
  concurrency: { value: 'N', help: 'Clusters planned at once; 8 by default' },
  mode: { value: 'MODE', choices: MODES, help: 'What is compared; server by default' },
  'no-forecast': { help: 'Do not check whether the workloads will still run' },
  'lease-namespace': { value: 'NAME', help: "Where the Lease is; the pod's or the context's namespace by default" },
  'lease-duration': { value: 'DURATION', help: 'How long a silent leader keeps the Lease; 15s by default' },
  listen: { value: '[HOST]:PORT', help: 'For probes and metrics; :8080 in a pod, else a free port on loopback' },
  ...MANAGEMENT_FLAGS,
};

function periodOf(args: Arguments, name: string, usualMs: number): number {
  const ms = durationOf(args, name) ?? usualMs;
  if (ms >= 1000 && ms <= 7 * 86_400_000) return ms;
  throw usageError(`--${name} cannot be ${valueOf(args, name)}`, 'Give a duration from 1s to 168h.');
}

function addressOf(args: Arguments, { env }: Io): Address {
  const written = valueOf(args, 'listen') ?? (env.KUBERNETES_SERVICE_HOST ? ':8080' : '127.0.0.1:0');
  const [, host, port] = /^\[?(.*?)\]?:(\d{1,5})$/.exec(written) ?? [];
  if (Number(port) <= 65_535) return { host: host || undefined, port: Number(port) };
  throw usageError(`--listen cannot be ${JSON.stringify(written)}`, 'Write it like :8080 or 127.0.0.1:8080.');
}

export const controllerCommand: Command = {
  usage: ['controller [--shard-key KEY]'],
  description:
    'Keeps a PlanReport in the management cluster for each profile with syncMode DryRun and each of its clusters; `kplan show dryrun` prints them. It writes only those reports, their parts and its Lease. The chart in charts/kplan installs it.',
  examples: ['kplan controller', 'kplan controller --shard-key eu --resync 10m'],
  flags: FLAGS,
  plans: false,
  async run({ leading, words }, io) {
    const given = parseArguments(words, FLAGS, { command: 'kplan controller' });
    if (given.positionals.length > 0) {
      throw usageError('kplan controller takes no arguments', 'See: kplan controller --help');
    }
    const args = { ...given, flags: [...leading.flags, ...given.flags] };
    const options = {
      connection: managementConnection(args),
      mode: (valueOf(args, 'mode') ?? 'server') as Mode,
      forecast: !isOn(args, 'no-forecast'),
      shardKey: valueOf(args, 'shard-key') ?? '',
      concurrency: integerOf(args, 'concurrency', 1) ?? 8,
      resyncMs: periodOf(args, 'resync', 300_000),
      clusterTimeLimitMs: periodOf(args, 'timeout', 120_000),
      leaseNamespace: valueOf(args, 'lease-namespace'),
      leaseDurationMs: periodOf(args, 'lease-duration', 15_000),
      listen: addressOf(args, io),
    };
    const [{ runController }, { jsonLog }] = await Promise.all([
      import('../../controller/controller.js'),
      import('../../controller/log.js'),
    ]);
    await runController(options, jsonLog(io.stderr), io);
    return 0;
  },
};
