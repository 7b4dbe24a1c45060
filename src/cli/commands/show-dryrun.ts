import { isOn, usageError, valueOf, type Flags } from '../../flags/flags.js';
import { assemblePlan } from '../../planner/plan.js';
import type { Command } from '../command.js';
import { readInvocation } from '../options.js';
import { present } from '../present.js';
import { RULE_FLAGS } from '../rule-flags.js';
import { FLEET_VIEW_FLAGS, managementConnection, narrowingOf, readFleetOptions, runFleet } from './fleet.js';

const FLAGS: Flags = {
  ...FLEET_VIEW_FLAGS,
  template: { help: 'Render and plan now, instead of reading the stored reports' },
};

/** They act while a plan is made, and a stored one is made already. */
const PLANNING_FLAGS = [
  'mode',
  'three-way-merge',
  'show-secrets',
  'trust-kubeconfigs',
  'as-deployer',
  'no-forecast',
  ...Object.keys(RULE_FLAGS),
];

export const showDryrunCommand: Command = {
  usage: ['[options] show dryrun [--raw-diff]'],
  description:
    "show dryrun prints the reports that kplan's controller keeps for profiles with syncMode DryRun. It needs only to read the management cluster: no helm, and no credentials for the managed clusters.",
  examples: ['kplan show dryrun', 'kplan show dryrun --cluster eu-1 --raw-diff', 'kplan show dryrun --template'],
  flags: FLAGS,
  plans: true,
  async run(invocation, io) {
    const given = readInvocation(invocation, 'show dryrun', FLAGS);
    if (given.positionals.length > 1) {
      throw usageError('kplan show dryrun takes no further arguments', 'Narrow it with --cluster or --profile.');
    }
    const table = isOn(given, 'values') ? [] : [{ name: 'output', value: 'table' }];
    const args = { flags: [...table, ...given.flags], positionals: [] };
    if (isOn(args, 'template')) return runFleet(args, io, true);
    const planning = PLANNING_FLAGS.find((name) => (valueOf(args, name) ?? 'false') !== 'false');
    if (planning) throw usageError(`--${planning} cannot alter a stored report`, 'Add --template to plan on the spot.');

    const options = await readFleetOptions(args, io);
    const narrowing = narrowingOf(args);
    const { readReports } = await import('../../controller/reports/fleet-of-reports.js');
    const { connect } = await import('../../cluster/connect.js');
    const cluster = await connect(managementConnection(args), io);
    io.progress({ activity: 'Reading reports' });
    const { targets, mode } = await readReports(cluster, { narrowing, now: new Date() }).finally(() => cluster.close());
    if (targets.every(({ placeholder }) => placeholder)) {
      io.stderr('kplan: there are no reports, as no profile with syncMode DryRun matches a cluster\n');
    }
    return present(assemblePlan(targets, { mode, gates: options.plan.gates }), options, io);
  },
};
