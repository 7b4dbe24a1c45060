// Reads Helm's plugins folders.
import fs from 'node:fs';
import path from 'node:path';
import { KplanError } from '../objects/errors.js';
import { stringAt } from '../objects/json.js';
import { parseYaml } from '../objects/yaml-read.js';
import { HOW_TO_GET_HELM, runHelm } from './helm.js';
import type { Host } from './host.js';

export const PLUGIN_MARK = '# Written by kplan install-plugin.';

export function isKplans(folder: string): boolean {
  return textOf(path.join(folder, 'run.sh')).includes(PLUGIN_MARK);
}

export async function pluginRoots(host: Host): Promise<string[]> {
  const { status, stdout, stderr } = await runHelm({ form: 'plugins-folder' }, host);
  const roots = stdout.trim().split(path.delimiter).filter(Boolean);
  if (status === 0 && roots.length > 0) return roots.map((root) => path.resolve(host.cwd, root));
  throw new KplanError('helm-failed', `helm did not name its plugins folder: ${stderr.trim()}`, {
    hint: HOW_TO_GET_HELM,
  });
}

export function foldersIn(root: string): string[] {
  return fs.existsSync(root) ? fs.readdirSync(root).map((name) => path.join(root, name)) : [];
}

function textOf(file: string): string {
  return fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
}

export function nameIn(folder: string): string | undefined {
  const file = path.join(folder, 'plugin.yaml');
  const text = textOf(file);
  try {
    return stringAt(parseYaml(text, file), 'name');
  } catch {
    // Helm cannot load it either, so it holds no name.
    return undefined;
  }
}
