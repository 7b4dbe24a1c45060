// Which credential plugins the user lets run.
import path from 'node:path';
import { statsOf } from '../host/files.js';
import type { Host } from '../host/host.js';
import { KplanError } from '../objects/errors.js';
import type { PluginPolicy } from './cluster.js';
import type { ExecPlugin } from './exec-plugin.js';

type LocalHost = Pick<Host, 'env' | 'cwd'>;

/** As in client-go, a plugin is allowed if an entry is spelled the same, or leads to the same file. */
export function checkPlugin({ command }: ExecPlugin, { source, allowed }: PluginPolicy, host: LocalHost): void {
  const location = locate(command, host);
  if (allowed.some((entry) => entry === command || (location !== undefined && locate(entry, host) === location))) {
    return;
  }
  throw new KplanError('credentials-failed', `${source} does not allow the credential plugin ${command}`, {
    hint: 'Add it to credentialPluginAllowlist there, under the policy Allowlist, or use other credentials.',
  });
}

function locate(program: string, { env, cwd }: LocalHost): string | undefined {
  const folders = path.basename(program) === program ? (env.PATH ?? '').split(path.delimiter) : ['.'];
  const isProgram = (file: string): boolean => {
    const stats = statsOf(file);
    return stats !== undefined && stats.isFile() && (stats.mode & 0o111) !== 0;
  };
  return folders.map((folder) => path.resolve(cwd, folder, program)).find(isProgram);
}
