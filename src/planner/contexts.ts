import pLimit from 'p-limit';
import { connector } from '../cluster/connect.js';
import { contextNames, loadKubeconfig } from '../cluster/kubeconfig.js';
import { usageError } from '../flags/flags.js';
import type { Host } from '../host/host.js';
import { withinTimeout } from '../host/time-limit.js';
import type { ToolCommand } from '../intent/tool.js';
import { KplanError } from '../objects/errors.js';
import { matchesGlob } from '../objects/text.js';
import { incompleteTarget, problemFrom } from '../plan/incomplete.js';
import type { Target } from '../plan/types.js';
import { planOn } from './command.js';
import type { PlanOptions } from './options.js';

export interface FanOut {
  /** Globs over the names of kubeconfig contexts. */
  readonly contexts: readonly string[];
  readonly concurrency?: number;
  /** For each cluster. */
  readonly timeoutMs?: number;
}

const CLUSTERS_AT_ONCE = 16;
const TIMEOUT_MS = 300_000;
/** Faults of the command itself, which every cluster would report alike. */
const BAD_INPUT =
  /^(usage|file-|invalid-(yaml|manifest|selector)|no-objects|program-not-found|unsupported-|kustomize-failed|download-failed)/;

/** Plans one command on each matching context. A cluster that fails or stalls costs only its own target. */
export async function planContexts(
  command: ToolCommand,
  fanOut: FanOut,
  options: PlanOptions,
  host: Host,
): Promise<Target[]> {
  const { server, cluster } = command.connection;
  if (server ?? cluster)
    throw usageError('--contexts cannot be used with a flag or variable that names one server or cluster');
  const kubeconfig = await loadKubeconfig(command.connection, host);
  const names = matching(fanOut.contexts, contextNames(kubeconfig));
  const open = connector(kubeconfig, host);

  let done = 0;
  const limit = pLimit(fanOut.concurrency ?? CLUSTERS_AT_ONCE);
  const report = (): void => host.progress({ activity: 'Planning clusters', done, total: names.length });
  report();
  return limit.map(names, async (context) => {
    const connection = { ...command.connection, context };
    try {
      return await withinTimeout({ ...host, progress: () => {} }, fanOut.timeoutMs ?? TIMEOUT_MS, (timed) =>
        planOn(command, { cluster: open(connection, timed.signal), connection, host: timed }, options),
      );
    } catch (failure) {
      if (!host.signal.aborted && !(failure instanceof KplanError && BAD_INPUT.test(failure.code))) {
        return incompleteTarget({ cluster: context }, [problemFrom(failure)]);
      }
      limit.clearQueue();
      throw failure;
    } finally {
      done++;
      report();
    }
  });
}

function matching(globs: readonly string[], names: readonly string[]): string[] {
  const idle = globs.find((glob) => !names.some((name) => matchesGlob(glob, name)));
  if (idle === undefined) return names.filter((name) => globs.some((glob) => matchesGlob(glob, name)));
  const known =
    names.length > 0
      ? `The kubeconfig has: ${names.slice(0, 10).join(', ')}${names.length > 10 ? ', …' : ''}`
      : 'The kubeconfig has none.';
  throw new KplanError('unknown-context', `--contexts: no context matches ${JSON.stringify(idle)}`, { hint: known });
}
