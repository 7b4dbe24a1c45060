import type { Host } from '../host/host.js';
import { runProgram } from '../host/programs.js';
import { withTempFolder } from '../host/temporary.js';
import { hasCode, KplanError } from '../objects/errors.js';
import { parseManifests, type Manifest } from '../objects/manifests.js';
import { MASKS } from '../plan/placeholders.js';

const PROGRAMS = [
  // First, because `kubectl apply -k` builds with the kustomize inside kubectl.
  { command: 'kubectl', verb: 'kustomize' },
  { command: 'kustomize', verb: 'build' },
];

/** kustomize found fault with its input. */
export class KustomizeFailure extends KplanError {
  /** In kustomize's words, less any data that they quote. */
  readonly reason: string;

  constructor(folder: string, reason: string) {
    super('kustomize-failed', `cannot build ${folder}: ${reason}`);
    this.reason = reason;
  }
}

/** Builds a kustomization with the real program. */
export async function buildKustomization(folder: string, host: Host): Promise<Manifest[]> {
  return parseManifests(await kustomizeOutput(folder, host), folder);
}

/** The same, as kustomize prints it. */
export async function kustomizeOutput(folder: string, host: Host): Promise<string> {
  const ifMissing = 'Install kubectl or kustomize, and put it on the PATH.';
  for (const { command, verb } of PROGRAMS) {
    try {
      // kustomize clones remote bases into its temporary folder, and leaves them there if it is stopped.
      const { status, stdout, stderr } = await withTempFolder(host, (TMPDIR) =>
        runProgram({ command, args: [verb, '--', folder], env: { TMPDIR }, ifMissing }, host),
      );
      if (status === 0) return stdout;
      throw new KustomizeFailure(folder, withoutData(stderr));
    } catch (error) {
      if (!hasCode(error, 'program-not-found')) throw error;
    }
  }
  throw new KplanError('program-not-found', `neither kubectl nor kustomize was found, to build ${folder}`, {
    hint: ifMissing,
  });
}

/** kustomize quotes a generator's literals, and whole objects, when it finds fault with them. */
function withoutData(stderr: string): string {
  const lines = stderr.split('\n').filter((line) => !line.startsWith('# Warning'));
  return lines
    .join('\n')
    .replace(/(literal sources?|invalid literal source|env file line) .*/g, `$1 ${MASKS.same}`)
    .replace(/("?(?:stringData|data)"?:\s*(?:map)?)[[{].*/gs, `$1${MASKS.same}`)
    .replace(/^error: /i, '')
    .trim();
}
