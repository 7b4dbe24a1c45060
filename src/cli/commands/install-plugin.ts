import { fileURLToPath } from 'node:url';
import { isOn, parseArguments, usageError, type Flags } from '../../flags/flags.js';
import { HELM_DIFF_VERSION } from '../../helm-diff/flags.js';
import { visible } from '../../report/visible.js';
import { VERSION } from '../../version.js';
import type { Command } from '../command.js';
import { installHelmPlugin, type HelmPlugin } from '../plugins/helm-plugin.js';

const PLUGINS: ReadonlyMap<string, HelmPlugin> = new Map([
  [
    'helm',
    {
      name: 'plan',
      version: VERSION,
      command: 'helm',
      entry: ['helm-plan.js'],
      usage: 'See what a Helm command will do',
    },
  ],
  // helmfile reads this version to learn which of helm-diff's flags it may pass.
  [
    'helm-diff',
    {
      name: 'diff',
      version: HELM_DIFF_VERSION,
      command: 'diff',
      entry: ['kplan.js', 'diff'],
      usage: 'Preview an upgrade as a diff',
    },
  ],
]);
const FLAGS: Flags = { force: { help: 'Remove another plugin of the same name' } };

export const installPluginCommand: Command = {
  usage: ['install-plugin helm|helm-diff [--force]'],
  description:
    'Installs kplan into Helm 3 and 4: "helm" adds "helm plan", and "helm-diff" adds "helm diff", which helmfile uses. Remove either with "helm plugin uninstall".',
  examples: ['kplan install-plugin helm', 'kplan install-plugin helm-diff --force'],
  flags: FLAGS,
  plans: false,
  subcommands: [...PLUGINS.keys()],
  async run({ words }, io) {
    const args = parseArguments(words, FLAGS, { command: 'kplan install-plugin' });
    const plugin = PLUGINS.get(args.positionals.join(' '));
    if (!plugin) throw usageError('kplan install-plugin takes helm or helm-diff', 'Write: kplan install-plugin helm');
    // The bundle lies beside its launchers.
    const dist = fileURLToPath(new URL('.', import.meta.url));
    const installation = { program: [process.execPath, dist], force: isOn(args, 'force') } as const;
    const { folder, removed } = await installHelmPlugin(plugin, installation, io);
    const lines = [...removed.map((other) => `Removed ${other}`), `Installed "helm ${plugin.name}" in ${folder}`];
    await io.stdout(lines.map((line) => `${visible(line)}\n`).join(''));
    return 0;
  },
};
