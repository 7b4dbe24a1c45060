// Writes kplan into Helm's plugins folder.
import fs from 'node:fs';
import path from 'node:path';
import { foldersIn, isKplans, nameIn, PLUGIN_MARK, pluginRoots } from '../../host/helm-plugins.js';
import type { Host } from '../../host/host.js';
import { checkRunsScripts } from '../../host/programs.js';
import { KplanError, messageOf } from '../../objects/errors.js';
import { toYaml } from '../../objects/yaml-write.js';

export interface HelmPlugin {
  /** The word after `helm`. */
  readonly name: string;
  readonly version: string;
  readonly usage: string;
  /** The kplan command that it stands for. */
  readonly command: string;
  /** The file in dist/ that it runs, and the words that this needs. */
  readonly entry: readonly [file: string, ...words: string[]];
}

interface Installation {
  /** Node, and kplan's dist/ folder. */
  readonly program: readonly [node: string, dist: string];
  /** Whether to remove another plugin of the same name. */
  readonly force: boolean;
}

/** Resolves with the plugin's folder, and with the folders of any other plugins that had to go. */
export async function installHelmPlugin(
  plugin: HelmPlugin,
  { program, force }: Installation,
  host: Host,
): Promise<{ readonly folder: string; readonly removed: readonly string[] }> {
  checkRunsScripts('a Helm plugin', 'Use kplan helm or kplan diff, which need no plugin.');
  const roots = await pluginRoots(host);
  const folder = path.join(roots[0] ?? '', `kplan-${plugin.name}`);
  try {
    const inTheWay = roots.flatMap(foldersIn).filter((other) => other === folder || nameIn(other) === plugin.name);
    const foreign = inTheWay.filter((other) => !isKplans(other));
    if (foreign.length > 0 && !force) {
      const message = `another plugin is already installed as "helm ${plugin.name}", in ${foreign[0]}`;
      const hint = `Remove it with "helm plugin uninstall ${plugin.name}", or pass --force to replace it.`;
      throw new KplanError('plugin-exists', message, { hint });
    }
    // Of a linked plugin, this removes only the link.
    for (const other of inTheWay) fs.rmSync(other, { recursive: true });
    // A real folder: helmfile does not see a plugin that is a link, which is what `helm plugin install` would make.
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(folder, 'run.sh'), launcher(plugin, program), { mode: 0o755 });
    fs.writeFileSync(path.join(folder, 'plugin.yaml'), manifest(plugin));
    return { folder, removed: foreign };
  } catch (error) {
    if (error instanceof KplanError) throw error;
    throw new KplanError('plugin-not-written', `cannot install into ${folder}: ${messageOf(error)}`, {
      hint: 'Set HELM_PLUGINS to a folder that you can write to.',
      cause: error,
    });
  }
}

/** The one form that both Helm 3 and Helm 4 load. */
function manifest({ name, version, usage, command }: HelmPlugin): string {
  const description = `${usage}. Runs "kplan ${command}".`;
  const anywhere = { command: '${HELM_PLUGIN_DIR}/run.sh' };
  // Helm 3.14 runs only an entry that names its system.
  const platformCommand = [{ os: process.platform, ...anywhere }, anywhere];
  return toYaml({ name, version, usage, description, platformCommand });
}

/** Prefers the kplan that installed it, and outlives a move of that or of Node. */
function launcher({ command, entry: [file, ...words] }: HelmPlugin, [program, dist]: Installation['program']): string {
  const [node, script] = [program, path.join(dist, file)].map((word) => `'${word.replaceAll("'", String.raw`'\''`)}'`);
  return `#!/bin/sh
${PLUGIN_MARK}
node=${node}
script=${script}
[ -x "$node" ] || node=node
[ -f "$script" ] && exec "$node" "$script" ${[...words, '"$@"'].join(' ')}
command -v kplan >/dev/null && exec kplan ${command} "$@"
echo "kplan is no longer at $script. Install it, and run kplan install-plugin again." >&2
exit 1
`;
}
