import { listOf } from '../../flags/flags.js';
import { HELMFILE_VERBS, type HelmfileVerb } from '../../orchestrators/helmfile/flags.js';
import { helmfilePlan, readHelmfileCommand } from '../../orchestrators/helmfile/helmfile.js';
import type { Command } from '../command.js';
import { PASS_FLAG, PLAN_FLAGS, readOptions } from '../options.js';
import { present } from '../present.js';

export const helmfileCommand: Command = {
  usage: ['[options] helmfile apply|sync|destroy …'],
  description: `Shows what the helmfile command will do to all its releases, without doing it. Its flags keep their meaning. Its prepare and cleanup hooks and its exec templates run, as for helmfile diff; no other hook does. kplan's options go before "helmfile", or after it unless helmfile has a flag of that name.`,
  examples: [
    'kplan helmfile apply',
    'kplan -o markdown helmfile -e prod -l tier=backend sync',
    'kplan --fail-on loses-data helmfile destroy',
  ],
  flags: PASS_FLAG,
  plans: true,
  subcommands: Object.keys(HELMFILE_VERBS),
  flagsOf: async (verb) => HELMFILE_VERBS[verb as HelmfileVerb] ?? {},
  async run({ leading, words }, io) {
    const command = readHelmfileCommand(words, { guests: PLAN_FLAGS, passed: listOf(leading, 'pass-flag') });
    const options = await readOptions({ flags: [...leading.flags, ...command.guests.flags], positionals: [] }, io);
    const { concurrency, timeoutMs } = options;
    return present(await helmfilePlan({ command, concurrency, timeoutMs }, options.plan, io), options, io);
  },
};
