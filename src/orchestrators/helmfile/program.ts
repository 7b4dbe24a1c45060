// The only place that starts helmfile. None of its forms deploys, or runs any hook but `prepare` and `cleanup`.
import { valueOf, type GivenFlag } from '../../flags/flags.js';
import type { Environment, Host } from '../../host/host.js';
import { runProgram, type Finished } from '../../host/programs.js';
import { KplanError } from '../../objects/errors.js';
import { isSecretKey } from '../../secrets/keys.js';
import { maskMessage } from '../../secrets/messages.js';

interface HelmfileRun {
  readonly form: 'build' | 'repos' | 'write-values' | 'diff' | '--version';
  readonly flags: readonly GivenFlag[];
  readonly env?: Environment;
}

const SETTINGS: Environment = {
  // At these levels it logs decrypted values.
  HELMFILE_DEBUG: undefined,
  HELMFILE_LOG_LEVEL: 'error',
  HELMFILE_QUIET: undefined,
  HELMFILE_INTERACTIVE: undefined,
  HELMFILE_UPGRADE_NOTICE_DISABLED: 'true',
  HELMFILE_USE_HELM_STATUS_TO_CHECK_RELEASE_EXISTENCE: undefined,
};
const MOST_LINES = 30;

export async function runHelmfile({ form, flags, env }: HelmfileRun, host: Host): Promise<Finished> {
  const readsStdin = valueOf({ flags, positionals: [] }, 'file') === '-';
  const program = {
    command: 'helmfile',
    args: [form, '--log-level=error', '--no-color', ...flags.map(({ name, value }) => `--${name}=${value}`)],
    env: { ...SETTINGS, ...env },
    input: readsStdin ? await host.readStdin() : undefined,
    ifMissing: 'Install helmfile, and put it on the PATH.',
  };
  return runProgram(program, host);
}

/** Its own words, without the parts that quote the state or a command line. `secrets` are those known by then. */
export function helmfileError({ stderr }: Finished, secrets: Iterable<string>, { env }: Host): KplanError {
  const lines = stderr
    .replace(/^ARGS:\n(?: +.*\n)+/gm, '')
    .replace(/(cannot unmarshal \S+) `[^`]*`/g, '$1')
    .split('\n')
    .filter((line) => line.trim() !== '' && !/^[\s>]*\d+ \|/.test(line));
  const inEnvironment = Object.entries(env).flatMap(([name, value]) => (value && isSecretKey(name) ? [value] : []));
  const message = maskMessage(lines.slice(0, MOST_LINES).join('\n'), [...secrets, ...inEnvironment]);
  return new KplanError('helmfile-failed', `helmfile: ${message || 'it failed, and gave no reason'}`);
}
