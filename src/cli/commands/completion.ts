import { usageError } from '../../flags/flags.js';
import type { Command, CommandList } from '../command.js';
import { SCRIPTS } from '../completion/scripts.js';
import { completionTable } from '../completion/table.js';

export function completionCommand(commands: CommandList): Command {
  return {
    usage: ['completion bash|zsh|fish'],
    description: "Prints a script that completes kplan's commands and flags, and those of the tools that it previews.",
    examples: [
      'source <(kplan completion bash)',
      'source <(kplan completion zsh)',
      'kplan completion fish > ~/.config/fish/completions/kplan.fish',
    ],
    flags: {},
    plans: false,
    subcommands: [...SCRIPTS.keys()],
    async run({ words }, io) {
      const script = SCRIPTS.get(words.join(' '));
      if (!script) throw usageError('kplan completion takes bash, zsh or fish', 'Write: kplan completion bash');
      await io.stdout(script(await completionTable(commands)));
      return 0;
    },
  };
}
