import type { ConnectionOptions, OpenedCluster } from '../cluster/cluster.js';
import { connector } from '../cluster/connect.js';
import { contextNames, loadKubeconfig } from '../cluster/kubeconfig.js';
import { usageError } from '../flags/flags.js';
import type { Host } from '../host/host.js';
import { planningLimit } from '../host/time-limit.js';
import type { ToolCommand } from '../intent/tool.js';
import { isInputFault, KplanError } from '../objects/errors.js';
import { firstAndEllipsis, matchesGlob } from '../objects/text.js';
import { planOn } from './command.js';
import { fanOut, targetOrIncomplete } from './fan-out.js';
import type { PlannedTarget } from './gating.js';
import type { PlanOptions } from './options.js';

export interface ContextsRequest {
  /** Globs over the names of kubeconfig contexts. */
  readonly contexts: readonly string[];
  readonly concurrency?: number;
  /** For each cluster. */
  readonly timeoutMs?: number;
}

const CLUSTERS_AT_ONCE = 16;
const TIMEOUT_MS = 300_000;

/** Plans one command on each matching context. */
export function planContexts(
  command: ToolCommand,
  request: ContextsRequest,
  options: PlanOptions,
  host: Host,
): Promise<PlannedTarget[]> {
  return onContexts(command.connection, request, host, ({ context, open }, own) => {
    const plan = (): Promise<PlannedTarget> => planOn(command, { ...open(), host: own }, options);
    return targetOrIncomplete({ cluster: context }, plan, { endsRun: isInputFault });
  });
}

interface ContextToOpen {
  readonly context: string;
  /** Whoever opens it closes it. */
  open(): OpenedCluster;
}

/** Works on the matching contexts side by side, each within its own time limit. */
export async function onContexts<R>(
  given: ConnectionOptions,
  request: ContextsRequest,
  host: Host,
  work: (context: ContextToOpen, host: Host) => Promise<R>,
): Promise<R[]> {
  if (request.contexts.length === 0) throw usageError('--contexts needs a name or a glob');
  if (given.server ?? given.cluster) {
    throw usageError('--contexts cannot be used with a flag or variable that names one server or cluster');
  }
  const kubeconfig = await loadKubeconfig(given, host);
  const names = matching(request.contexts, contextNames(kubeconfig));
  const connect = connector(kubeconfig, host);

  const limits = {
    concurrency: request.concurrency ?? CLUSTERS_AT_ONCE,
    timeLimit: planningLimit(request.timeoutMs ?? TIMEOUT_MS),
  };
  return fanOut(names, limits, host, (context, own) => {
    const connection = { ...given, context };
    return work({ context, open: () => ({ cluster: connect(connection, own.signal), connection }) }, own);
  });
}

function matching(globs: readonly string[], names: readonly string[]): string[] {
  const idle = globs.find((glob) => !names.some((name) => matchesGlob(glob, name)));
  if (idle === undefined) return names.filter((name) => globs.some((glob) => matchesGlob(glob, name)));
  const known = names.length > 0 ? `The kubeconfig has: ${firstAndEllipsis(names, 10)}` : 'The kubeconfig has none.';
  throw new KplanError('unknown-context', `--contexts: no context matches ${JSON.stringify(idle)}`, { hint: known });
}
