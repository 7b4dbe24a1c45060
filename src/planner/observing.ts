// Gives a tool its session, and gathers the reads that the cluster refuses it.
import type { Cluster } from '../cluster/cluster.js';
import { allForbidden, Forbidden } from '../cluster/forbidden.js';
import { optionalReads } from '../cluster/optional-reads.js';
import type { Intent } from '../intent/step.js';
import type { Session } from '../intent/tool.js';

export type SessionSetting = Omit<Session, 'optional'>;

/**
 * A tool reads its objects in several rounds. So that one error can name every kind that is forbidden, it is told that
 * those objects are absent, and goes on; what it then decides is thrown away.
 */
export async function observing<T>(setting: SessionSetting, decide: (session: Session) => Promise<T>): Promise<T> {
  const refusals: Forbidden[] = [];
  const getMany: Cluster['getMany'] = (wanted) =>
    setting.cluster.getMany(wanted).catch((error: unknown) => {
      if (!(error instanceof Forbidden)) throw error;
      refusals.push(error);
      return wanted.map(() => null);
    });
  const [outcome] = await Promise.allSettled([
    decide({ ...setting, cluster: { ...setting.cluster, getMany }, optional: optionalReads() }),
  ]);
  setting.host.signal.throwIfAborted();
  if (outcome.status === 'rejected' && outcome.reason instanceof Forbidden) refusals.push(outcome.reason);
  const [first, ...others] = refusals;
  if (first) throw allForbidden([first, ...others]);
  if (outcome.status === 'rejected') throw outcome.reason;
  return outcome.value;
}

/** The intent, with all that its session could not check. */
export function observedIntent(
  setting: SessionSetting,
  decide: (session: Session) => Promise<Intent>,
): Promise<Intent> {
  return observing(setting, async (session) => {
    const intent = await decide(session);
    return { ...intent, unchecked: [...(intent.unchecked ?? []), ...session.optional.unchecked()] };
  });
}
