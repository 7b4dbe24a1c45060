import type { Intent } from '../../intent/step.js';
import type { Session, Tool } from '../../intent/tool.js';
import { leavesOf } from '../../secrets/leaves.js';
import { helmCommand, type Deploy, type HelmCommand } from './command.js';
import { deployIntent } from './deploy.js';
import { HELM_VERBS } from './flags.js';
import { readHistory } from './history.js';
import type { Embedding } from './method.js';
import { HelmFailure } from './render/render.js';
import { rollbackIntent } from './rollback.js';
import { helmError, secretsIn } from './secrets.js';
import { uninstallIntent } from './uninstall.js';
import { credentialsIn, loadStreams, possibleSecretsIn, withStreamFiles, type LoadedFlag } from './values-input.js';

export const helm: Tool = {
  verbs: HELM_VERBS,
  command(verb, args, host) {
    const command = helmCommand(verb, args, host.env);
    let flags: Promise<readonly LoadedFlag[]> | undefined;
    return {
      connection: command.connection,
      intent: async (session) =>
        helmIntent({ ...command, args: { ...args, flags: await (flags ??= loadStreams(args.flags, host)) } }, session),
    };
  },
};

/** The release lives in the namespace of the session's cluster. */
export async function helmIntent(command: HelmCommand, session: Session, embedding?: Embedding): Promise<Intent> {
  if (command.verb === 'rollback') return rollbackIntent(command, session);
  if (command.verb === 'uninstall') return uninstallIntent(command, session, embedding);

  // Ends helm if planning fails for some other reason while it runs.
  const ended = new AbortController();
  const host = { ...session.host, signal: AbortSignal.any([session.host.signal, ended.signal]) };
  const credentials = credentialsIn(command.args.flags, command.chart);
  try {
    const intent = await withStreamFiles(command.args.flags, host, (flags) =>
      deployIntent(command, flags, { ...session, host }, embedding),
    );
    return { ...intent, secrets: [...(intent.secrets ?? []), ...credentials] };
  } catch (error) {
    if (!(error instanceof HelmFailure)) throw error;
    const secrets = session.showSecrets ? [] : [...credentials, ...(await secretsAtRisk(command, session))];
    throw helmError(error, secrets, [command.release ?? '', command.chart.replace(/\/\/.*@/, '')]);
  } finally {
    ended.abort();
  }
}

/** Everything that a failing template may have had in hand. */
async function secretsAtRisk({ args, release, chart }: Deploy, session: Session): Promise<string[]> {
  const { cluster, host } = session;
  const history = release
    ? await readHistory({ name: release, namespace: cluster.namespace }, cluster, host.env)
    : undefined;
  const inherited = leavesOf((await history?.baseline?.read())?.values).filter(
    ({ text, isLabelledSecret }) => isLabelledSecret || text.length >= 6,
  );
  const [given, stored] = await Promise.all([
    possibleSecretsIn(args.flags, chart, host),
    secretsIn([cluster.namespace], session),
  ]);
  return [...inherited.map(({ text }) => text), ...given, ...stored, ...cluster.secrets()];
}
