// Runs helm with the user's own flags, pointed at one cluster or at none.
import type { GivenFlag } from '../../flags/flags.js';
import { asksServer, runHelm, type HelmRun } from '../../host/helm.js';
import type { Environment, Host } from '../../host/host.js';
import type { Finished } from '../../host/programs.js';
import type { Session } from '../../intent/tool.js';
import { KplanError } from '../../objects/errors.js';
import { CONNECTION_FLAGS } from './flags.js';
import { LOG_REQUESTS, silenceLimit, withoutRequestLog } from './silence.js';

type UserRun = Pick<HelmRun, 'form' | 'flags' | 'positionals'>;

/** Helm addresses the session's cluster and no other. */
export async function runInSession(run: UserRun, session: Session): Promise<Finished> {
  const { connection, host } = session;
  const isWatched = asksServer(run.form);
  const flags = [
    ...withoutConnection(run),
    ...(connection.kubeconfig ? [{ name: 'kubeconfig', value: connection.kubeconfig }] : []),
    ...(isWatched ? [LOG_REQUESTS] : []),
  ];
  const silence = isWatched ? silenceLimit(host.env) : undefined;
  const finished = await runHelm({ ...run, flags, env: addressOf(session), silence }, host);
  return { ...finished, stderr: withoutRequestLog(finished.stderr) };
}

export function runOffline(run: UserRun, host: Host, namespace = 'default'): Promise<Finished> {
  return runHelm({ ...run, flags: withoutConnection(run), env: { HELM_NAMESPACE: namespace } }, host);
}

/** These go through the environment, where a token is not for all to read. */
function withoutConnection({ flags = [] }: UserRun): GivenFlag[] {
  return flags.filter(({ name }) => !Object.hasOwn(CONNECTION_FLAGS, name));
}

function addressOf({ cluster, connection, host }: Session): Environment {
  return {
    HELM_KUBECONTEXT: cluster.context ?? undefined,
    HELM_NAMESPACE: cluster.namespace,
    HELM_KUBEAPISERVER: connection.server,
    HELM_KUBETOKEN: connection.token,
    HELM_KUBEASUSER: connection.as,
    HELM_KUBEASGROUPS: connection.asGroups?.join(','),
    HELM_KUBECAFILE: connection.certificateAuthority,
    HELM_KUBETLS_SERVER_NAME: connection.tlsServerName,
    HELM_KUBEINSECURE_SKIP_TLS_VERIFY: connection.insecureSkipTlsVerify ? 'true' : undefined,
    // Helm reads each new object in turn, and its default of 5 requests a second would be most of the wait.
    HELM_QPS: Number(host.env.HELM_QPS) > 0 ? host.env.HELM_QPS : '100',
  };
}

export interface HelmVersion {
  readonly major: number;
  readonly minor: number;
}

/** `--dry-run=server` came with 3.13. */
const OLDEST_MINOR = 13;

export async function helmVersion(host: Host): Promise<HelmVersion> {
  const { stdout, stderr } = await runHelm({ form: 'version' }, host);
  const [, major = NaN, minor = NaN] = (/^v?(\d+)\.(\d+)/m.exec(stdout) ?? []).map(Number);
  if (major >= 4 || (major === 3 && minor >= OLDEST_MINOR)) return { major, minor };
  const found = (stdout || stderr).trim().split('\n')[0];
  throw new KplanError(
    'unsupported-helm',
    `kplan needs Helm 3.${OLDEST_MINOR} or later, but "helm version" says: ${found}`,
    {
      hint: 'Upgrade Helm, or name another in HELM_BIN.',
    },
  );
}
