import { usageError } from '../../flags/flags.js';
import { joinPlans } from '../../plan/join.js';
import type { Command, Invocation, Io } from '../command.js';
import { readInvocation, readOptions } from '../options.js';
import { present } from '../present.js';
import { readSavedPlan } from '../saved-plans.js';
import { showDryrunCommand as dryrun } from './show-dryrun.js';

/** The options that act on a finished plan. Any other would need the cluster again, and must not pass unheeded. */
const DRAWING_FLAGS = [
  'output',
  'raw-diff',
  'context-lines',
  'color',
  'no-color',
  'yaml-state',
  'max-size',
  'out',
  'expect',
  'fail-on',
  'detailed-exitcode',
];

export const showCommand: Command = {
  usage: ['[options] show PLAN.json...', ...dryrun.usage],
  description: `Draws a plan that --out saved, in any format, and exits as the plan did, but by the gates of its own --fail-on. Several plans are joined into one. - reads standard input. ${dryrun.description}`,
  examples: [
    'kplan show plan.json',
    'kplan show plan.json -o html > plan.html',
    'kplan show plans/*.json -o markdown --fail-on delete',
    ...dryrun.examples,
  ],
  flags: dryrun.flags,
  plans: true,
  subcommands: ['dryrun'],
  run(invocation, io) {
    const [subject] = readInvocation(invocation, 'show', dryrun.flags).positionals;
    return subject === 'dryrun' ? dryrun.run(invocation, io) : showSaved(invocation, io);
  },
};

async function showSaved(invocation: Invocation, io: Io): Promise<number> {
  const args = readInvocation(invocation, 'show', {});
  const files = [...new Set(args.positionals)];
  if (files.length === 0) throw usageError('kplan show needs a saved plan', 'Write: kplan show PLAN.json');
  const idle = args.flags.find(({ name }) => !DRAWING_FLAGS.includes(name));
  if (idle) {
    throw usageError(`--${idle.name} cannot change a saved plan`, 'Pass it to the command that makes the plan.');
  }
  // Rules have had their say by the time a plan is saved.
  const options = await readOptions({ ...args, flags: [...args.flags, { name: 'no-config', value: 'true' }] }, io);
  const plan = joinPlans(await Promise.all(files.map((file) => readSavedPlan(file, io))));
  return present(plan, { ...options, recordedGates: false }, io);
}
