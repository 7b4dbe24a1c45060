import { unreadableValues } from '../../flags/values.js';
import { refusedCommand } from '../../intent/join.js';
import { amended, type Intent } from '../../intent/step.js';
import type { Session, Tool } from '../../intent/tool.js';
import { helmCommand, type Deploy, type HelmCommand } from './command.js';
import { deployIntent, type DeployIntent } from './deploy.js';
import { HELM_VERBS, VALUE_SYNTAXES } from './flags.js';
import { historyIn } from './history.js';
import type { Embedding } from './method.js';
import { HelmFailure } from './render/output.js';
import { rollbackIntent } from './rollback.js';
import { helmError } from './secrets.js';
import { uninstallIntent } from './uninstall.js';
import {
  credentialsIn,
  loadStreams,
  possibleSecretsAmong,
  possibleSecretsIn,
  type LoadedFlag,
} from './values-input.js';

export const helm: Tool = {
  verbs: HELM_VERBS,
  command(verb, args, host) {
    const command = helmCommand(verb, args, host.env);
    let loading: Promise<readonly LoadedFlag[]> | undefined;
    return {
      connection: command.connection,
      async intent(session) {
        // A stream can be read only once, however many clusters are planned.
        loading ??= loadStreams(args.flags, host);
        return provisionalIntent({ ...command, args: { ...args, flags: await loading } }, session);
      },
    };
  },
};

/** The release lives in the namespace of the session's cluster. Once this ends, helm needs none of its files. */
export async function helmIntent(command: HelmCommand, session: Session, embedding?: Embedding): Promise<Intent> {
  return amended(await provisionalIntent(command, session, embedding));
}

/** The same, but helm may still be at work on its amendment. */
export async function provisionalIntent(
  command: HelmCommand,
  session: Session,
  embedding?: Embedding,
): Promise<DeployIntent> {
  const refused = refusedCommand('Helm', unreadableValues(command.args, VALUE_SYNTAXES));
  if (refused) return refused;
  if (command.verb === 'rollback') return rollbackIntent(command, session);
  if (command.verb === 'uninstall') return uninstallIntent(command, session, embedding);

  const failed = new AbortController();
  const host = { ...session.host, signal: AbortSignal.any([session.host.signal, failed.signal]) };
  const credentials = credentialsIn(command.args.flags, command.chart);
  const fail = async (error: unknown): Promise<never> => {
    // Ends helm, if planning has failed for some other reason while it runs.
    failed.abort();
    if (!(error instanceof HelmFailure)) throw error;
    const secrets = session.showSecrets
      ? []
      : [...credentials, ...error.secrets, ...(await secretsAtRisk(command, session))];
    throw helmError(error, secrets, [command.release ?? '', command.chart.replace(/\/\/.*@/, '')]);
  };
  const intent = await deployIntent(command, { ...session, host }, embedding).catch(fail);
  const amendment = intent.amendment?.catch(fail);
  amendment?.catch(() => {});
  return { ...intent, amendment, secrets: [...(intent.secrets ?? []), ...credentials] };
}

/** Everything that a failing template may have had in hand, beyond what it looked up. */
async function secretsAtRisk({ args, release, chart }: Deploy, session: Session): Promise<string[]> {
  const { cluster, host } = session;
  const history = release ? await historyIn(release, session) : undefined;
  const baseline = await history?.baseline?.read();
  const given = await possibleSecretsIn(args.flags, chart, host);
  return [...possibleSecretsAmong(baseline?.values), ...given, ...cluster.secrets()];
}
