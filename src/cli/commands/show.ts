import { usageError } from '../../flags/flags.js';
import { readBytes } from '../../host/files.js';
import { LIMITS } from '../../objects/limits.js';
import { decodeText } from '../../objects/text.js';
import { parsePlan } from '../../plan/saved.js';
import type { Command, Invocation, Io } from '../command.js';
import { readInvocation, readOptions } from '../options.js';
import { present } from '../present.js';
import { showDryrunCommand as dryrun } from './show-dryrun.js';

/** The options that act on a finished plan. Any other would need the cluster again, and must not pass unheeded. */
const DRAWING_FLAGS =
  /^(output|raw-diff|context-lines|color|no-color|yaml-state|max-size|out|fail-on|detailed-exitcode)$/;

export const showCommand: Command = {
  usage: ['[options] show PLAN.json', ...dryrun.usage],
  description: `Draws a plan that --out saved, in any format, and exits as the plan did, but by the gates of its own --fail-on. - reads standard input. ${dryrun.description}`,
  examples: [
    'kplan show plan.json',
    'kplan show plan.json -o html > plan.html',
    'kplan show plan.json -o markdown --fail-on delete',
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
  const [file, ...extra] = args.positionals;
  if (file === undefined || extra.length > 0) {
    throw usageError('kplan show takes one file', 'Write: kplan show PLAN.json');
  }
  const idle = args.flags.find(({ name }) => !DRAWING_FLAGS.test(name));
  if (idle) {
    throw usageError(`--${idle.name} cannot change a saved plan`, 'Pass it to the command that makes the plan.');
  }
  // Rules have had their say by the time a plan is saved.
  const options = await readOptions({ ...args, flags: [...args.flags, { name: 'no-config', value: 'true' }] }, io);
  const plan =
    file === '-'
      ? parsePlan(decodeText(await io.readStdin()), 'standard input')
      : parsePlan(decodeText(await readBytes(file, io, LIMITS.savedPlanBytes)), file);
  return present(plan, { ...options, recordedGates: false }, io);
}
