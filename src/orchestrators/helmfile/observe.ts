// All that helmfile has to say: which releases, with which charts and values, in which order.
import fs from 'node:fs';
import path from 'node:path';
import { isOn, valueOf } from '../../flags/flags.js';
import type { Host } from '../../host/host.js';
import { KplanError } from '../../objects/errors.js';
import { limitExceeded, LIMITS } from '../../objects/limits.js';
import { findDiffPlugin, type DiffPlugin } from './diff-plugin.js';
import type { HelmfileCommand } from './flags.js';
import { lanesOf, type Lane } from './order.js';
import { runHelmfile } from './program.js';
import { readStates } from './read-states.js';
import { recordCalls } from './recorder.js';
import { calledReleases, destroyedReleases, type WantedRelease } from './releases.js';
import { allHooksOf, type State } from './state.js';

export interface ObservedHelmfile {
  readonly lanes: readonly Lane[];
  readonly plugin: DiffPlugin;
  readonly decrypted: readonly string[];
}

interface Observing {
  /** Values and charts are copied into it. */
  readonly folder: string;
  /** Told of each release before its values are known, so that its cluster can be opened meanwhile. */
  readonly foresee: (release: WantedRelease) => void;
}

export async function observeHelmfile(
  command: HelmfileCommand,
  { folder, foresee }: Observing,
  host: Host,
): Promise<ObservedHelmfile> {
  host.progress({ activity: 'Reading the helmfile' });
  const [states, parallelFolder] = await Promise.all([readStates(command, host), parallelFolderOf(command, host)]);
  if (states.flatMap(({ releases }) => releases).length > LIMITS.helmfileReleases) {
    throw limitExceeded('the helmfile', `${LIMITS.helmfileReleases} releases`);
  }
  const environment = valueOf(command.args, 'environment') || host.env.HELMFILE_ENVIRONMENT || 'default';
  const setting = { command, environment, env: host.env };
  const inOrder = (releases: readonly WantedRelease[]): Lane[] =>
    lanesOf(states, releases, { parallelFolder, isReversed: command.verb === 'destroy' });
  if (command.verb === 'destroy') {
    if (states.length === 0 && !isOn(command.args, 'allow-no-matching-release')) throw noReleases(environment);
    return { lanes: inOrder(destroyedReleases(states, setting)), plugin: { kind: 'none', roots: [] }, decrypted: [] };
  }

  const hooks = allHooksOf(states);
  // A hook may be what logs in to a cluster. Of these releases, only where they go is used.
  if (hooks.length === 0) destroyedReleases(states, setting).forEach(foresee);
  const helm = states[0] ? helmOf(states[0]) : 'helm';
  const plugin = await findDiffPlugin({ ...host, env: { ...host.env, HELM_BIN: helm } });
  const recorder = {
    folder,
    helm,
    copiesEveryChart: hooks.some(({ events }) => events.includes('cleanup')),
    rootsWithoutDiff: plugin.kind === 'none' ? plugin.roots : undefined,
  };
  const { calls, decrypted } = await recordCalls(command, recorder, host);
  return { lanes: inOrder(calledReleases(states, calls, setting)), plugin, decrypted };
}

export function helmOf({ helmBinary, file }: State): string {
  return helmBinary.includes(path.sep) ? path.resolve(path.dirname(file), helmBinary) : helmBinary;
}

function noReleases(environment: string): KplanError {
  return new KplanError('helmfile-failed', `helmfile: no release matches in the environment ${environment}`, {
    hint: 'Check -e and -l, or pass --allow-no-matching-release.',
  });
}

const USUAL_FILES = ['helmfile.yaml', 'helmfile.yaml.gotmpl', 'helmfile.d'];

/** Since 1.2, helmfile takes the files of a folder side by side. */
async function parallelFolderOf({ args }: HelmfileCommand, host: Host): Promise<string | undefined> {
  const named = valueOf(args, 'file') || host.env.HELMFILE_FILE_PATH;
  const candidates = (named ? [named] : USUAL_FILES).map((file) => path.resolve(host.cwd, file));
  const location = candidates.find((file) => fs.existsSync(file));
  if (!location || !fs.statSync(location).isDirectory() || isOn(args, 'sequential-helmfiles')) return undefined;
  const { stdout } = await runHelmfile({ form: '--version', flags: [] }, host);
  return /\bv?(0\.\d+|1\.[01])\.\d/.test(stdout) ? undefined : location;
}
