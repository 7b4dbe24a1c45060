// The clusters that `verify` and `drift` look at.
import type { ConnectionOptions, OpenedCluster } from '../cluster/cluster.js';
import { connect } from '../cluster/connect.js';
import { usageError } from '../flags/flags.js';
import type { Host } from '../host/host.js';
import { withinTimeout } from '../host/time-limit.js';
import { isInputFault } from '../objects/errors.js';
import { incompleteTarget, type TargetName } from '../plan/incomplete.js';
import type { ComparisonPart } from '../plan/join.js';
import { problemFrom } from '../plan/problems.js';
import { onContexts } from '../planner/contexts.js';
import type { PlannedTarget } from '../planner/gating.js';
import { NOTHING_FOUND } from './findings.js';

export interface ClusterChoice {
  readonly connection: ConnectionOptions;
  /** Globs over the names of contexts. Without them, there is one cluster. */
  readonly contexts?: readonly string[];
  readonly concurrency?: number;
  /** For each cluster. */
  readonly timeoutMs?: number;
}

/** An opened cluster, with the host that carries its time limit. */
export type ClusterAtHand = OpenedCluster & { readonly host: Host };

/** What was found on one cluster. */
export interface Examined extends ComparisonPart {
  readonly target: PlannedTarget;
}

export function unexamined(name: TargetName, error: unknown): Examined {
  return { ...NOTHING_FOUND, target: incompleteTarget(name, [problemFrom(error)]) };
}

type Examination = (opened: OpenedCluster, host: Host) => Promise<Examined[]>;

/** Of several clusters, one that fails costs only itself. */
export async function examineClusters(choice: ClusterChoice, host: Host, examine: Examination): Promise<Examined[]> {
  const { connection, contexts, timeoutMs } = choice;
  const closing = (opened: OpenedCluster, own: Host): Promise<Examined[]> =>
    examine(opened, own).finally(() => opened.cluster.close());
  if (!contexts) {
    return withinTimeout(host, timeoutMs, async (own) =>
      closing({ cluster: await connect(connection, own), connection }, own),
    );
  }
  if (connection.context) throw usageError('--contexts cannot be used with --context');
  const found = await onContexts(connection, { ...choice, contexts }, host, async ({ context, open }, own) => {
    try {
      return await closing(open(), own);
    } catch (error) {
      if (isInputFault(error)) throw error;
      return [unexamined({ cluster: context }, error)];
    }
  });
  return found.flat();
}
