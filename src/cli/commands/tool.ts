// The commands that stand in front of a deploy tool.
import { isOn, listOf, valueOf, type Flags } from '../../flags/flags.js';
import { planCommandLine } from '../../planner/command-line.js';
import { readCommandLine, TOOLS, type ToolName } from '../../tools/registry.js';
import type { Command } from '../command.js';
import { contextsOf, CONTEXTS_FLAG, PASS_FLAG, PLAN_FLAGS, readOptions } from '../options.js';
import { present } from '../present.js';

const FLAGS: Flags = { ...CONTEXTS_FLAG, ...PASS_FLAG };

function toolCommand(name: ToolName, subcommands: readonly string[], examples: readonly string[]): Command {
  return {
    usage: [`[options] ${name} ${subcommands.join('|')} …`],
    description: `Shows what the ${name} command will do, without doing it. Its flags keep their meaning. kplan's options go before "${name}", or after it unless ${name} has a flag of that name.`,
    examples,
    flags: FLAGS,
    plans: true,
    subcommands,
    flagsOf: async (verb) => (await TOOLS[name]()).verbs[verb] ?? {},
    async run({ leading, words }, io) {
      const line = await readCommandLine(name, words, {
        guests: { ...PLAN_FLAGS, ...FLAGS },
        passed: listOf(leading, 'pass-flag'),
      });
      if (valueOf(line.args, 'output') !== undefined && valueOf(leading, 'output') === undefined) {
        io.stderr(
          `kplan: -o after "${name}" is ${name}'s own flag. For the plan's format, write: kplan -o FORMAT ${name} …\n`,
        );
      }
      // That is kapp's own way to ask for whole objects.
      const implied = isOn(line.args, 'diff-changes-yaml') ? [{ name: 'output', value: 'yaml' }] : [];
      const args = { flags: [...implied, ...leading.flags, ...line.guests.flags], positionals: [] };
      const options = await readOptions(args, io);
      const contexts = contextsOf(args);
      const { concurrency, timeoutMs } = options;
      return present(await planCommandLine(line, { contexts, concurrency, timeoutMs }, options.plan, io), options, io);
    },
  };
}

export const helmCommand = toolCommand(
  'helm',
  ['install', 'upgrade', 'rollback', 'uninstall'],
  [
    'kplan helm upgrade --install shop ./chart -f prod.yaml',
    'kplan --fail-on delete,loses-data helm rollback shop 7',
    "kplan --contexts 'prod-*' helm upgrade shop ./chart",
  ],
);

export const kubectlCommand = toolCommand(
  'kubectl',
  ['apply', 'create', 'replace', 'delete'],
  [
    'kplan kubectl apply -k overlays/prod',
    'kplan -o markdown kubectl apply --server-side -R -f manifests/',
    'kplan kubectl apply --prune -l app=shop -f manifests/',
  ],
);

export const kappCommand = toolCommand(
  'kapp',
  ['deploy', 'delete'],
  ['kplan kapp deploy -a shop -f config/', 'kplan -o yaml kapp deploy -a shop -f config/', 'kplan kapp delete -a shop'],
);
