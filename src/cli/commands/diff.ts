import { isOn, parseArguments, usageError, valueOf, type Flags } from '../../flags/flags.js';
import {
  CHART_FLAGS,
  flagsFromEnvironment,
  HELM_DIFF_VERSION,
  isSubcommand,
  REPORT_FLAGS,
  SUBCOMMANDS,
  UPGRADE_FLAGS,
  withoutUnknownFlags,
  type SubcommandName,
} from '../../helm-diff/flags.js';
import { byteCountMask } from '../../helm-diff/formats/options.js';
import { diffMode, reportOptions } from '../../helm-diff/settings.js';
import { planSubcommand } from '../../helm-diff/subcommands.js';
import { withinTimeout } from '../../host/time-limit.js';
import { suggest } from '../../objects/suggest.js';
import { assemblePlan } from '../../planner/plan.js';
import type { Command, Invocation, Io } from '../command.js';
import { PLAN_FLAGS, readOptions } from '../options.js';
import { present } from '../present.js';
import { printDiff } from './diff-print.js';

const NAMES = [...Object.keys(SUBCOMMANDS), 'version'];

export const diffCommand: Command = {
  usage: [
    ...Object.entries(SUBCOMMANDS).map(([name, { operands }]) => `diff ${name} ${operands} [flags]`),
    'diff version',
  ],
  description:
    'Stands in for the helm-diff plugin, with its flags, HELM_DIFF_* variables, formats and exit codes. It compares the stored manifest with a new render; --three-way-merge compares with live objects, and --mode server gives the exact plan. "upgrade" also takes every flag of helm upgrade.',
  examples: [
    'kplan diff upgrade shop ./chart -f prod.yaml -C 3',
    'kplan diff upgrade shop ./chart --three-way-merge --detailed-exitcode',
    'kplan diff revision shop 6 7',
    'kplan install-plugin helm-diff && helm diff upgrade shop ./chart',
  ],
  flags: { ...REPORT_FLAGS, ...UPGRADE_FLAGS, ...CHART_FLAGS },
  plans: true,
  subcommands: NAMES,
  flagsOf: async (name) => (isSubcommand(name) ? SUBCOMMANDS[name].flags : {}),
  run,
};

function flagsFor(name: SubcommandName): Flags {
  return { ...PLAN_FLAGS, ...SUBCOMMANDS[name].flags, ...REPORT_FLAGS };
}

async function run({ leading, words }: Invocation, io: Io): Promise<number> {
  const anyFlags = { ...flagsFor('local'), ...flagsFor('upgrade') };
  const known = io.env.HELM_DIFF_IGNORE_UNKNOWN_FLAGS === 'true' ? withoutUnknownFlags(words, anyFlags) : words;
  const all = parseArguments(known, anyFlags, { command: 'diff' }).positionals;
  if (all[0] === 'version') return io.stdout(`${HELM_DIFF_VERSION}\n`).then(() => 0);
  const name = subcommandIn(all, io);
  const given = parseArguments(known, flagsFor(name), { command: `diff ${name}` });
  const positionals = given.positionals.slice(isSubcommand(all[0]) ? 1 : 0);
  if (positionals.length < 2 || positionals.length > (name === 'revision' ? 3 : 2)) {
    const { operands } = SUBCOMMANDS[name];
    throw usageError(`diff ${name} takes ${operands}`, `Write: kplan diff ${name} ${operands} [flags]`);
  }

  const args = { flags: [...flagsFromEnvironment(io.env, name), ...leading.flags, ...given.flags], positionals };
  const options = await readOptions(args, io);
  const report = reportOptions(args);
  const format = valueOf(args, 'output');
  // `kplan -o markdown diff …` asks for one of kplan's own formats, and gets its exit codes too.
  const isOwnFormat = valueOf(leading, 'output') !== undefined && valueOf(given, 'output') === undefined;
  if (options.approved && !isOwnFormat) {
    throw usageError("--expect has no place in helm-diff's formats", 'Write: kplan -o text --expect PLAN.json diff …');
  }
  const planning = {
    ...options.plan,
    mode: diffMode(name, args, io.env, options.plan.mode),
    showSecrets: isOn(args, 'show-secrets') || isOn(args, 'show-secrets-decoded'),
    ...(!isOwnFormat && format !== 'dyff' && { maskStyle: byteCountMask }),
  };
  const { target, namespace } = await withinTimeout(io, options.timeoutMs, (host) =>
    planSubcommand(name, args, planning, host),
  );
  const plan = assemblePlan([target], planning);
  if (isOwnFormat) return present(plan, { ...options, render: { ...options.render, context: report.context } }, io);
  return printDiff(plan, { format, options, report: { ...report, namespace, color: options.render.color } }, io);
}

function subcommandIn([first = '', ...rest]: readonly string[], io: Io): SubcommandName {
  if (isSubcommand(first)) return first;
  if (rest.length === 1) {
    io.stderr('Command "helm diff" is deprecated, use "helm diff upgrade" instead\n');
    return 'upgrade';
  }
  const meant = first && suggest(first, NAMES);
  throw usageError(
    first ? `there is no command "diff ${first}"` : 'diff needs a command',
    meant ? `Did you mean ${meant}?` : `Use one of: ${NAMES.join(', ')}.`,
  );
}
