// The only place that starts helm on a user's behalf. Each form is one that cannot write, whatever flags it is given.
import type { GivenFlag } from '../../flags/flags.js';
import type { Environment, Host } from '../../host/host.js';
import { runProgram, type Finished } from '../../host/programs.js';
import type { Session } from '../../intent/tool.js';
import { KplanError } from '../../objects/errors.js';
import { CONNECTION_FLAGS } from './flags.js';
import { LOG_REQUESTS, silenceLimit, withoutRequestLog } from './silence.js';

const FORMS = {
  install: ['install', '--dry-run=server', '--output=json'],
  upgrade: ['upgrade', '--dry-run=server', '--output=json'],
  template: ['template'],
  'template-with-lookup': ['template', '--dry-run=server'],
  'show-chart': ['show', 'chart'],
  version: ['version', '--template={{.Version}}'],
} as const;

/** Never passed on. The forms set the first two; `hide-secret` would blank the manifest; the rest go through the environment. */
const WITHHELD = ['dry-run', 'output', 'output-dir', 'hide-secret', 'debug', ...Object.keys(CONNECTION_FLAGS)];

export interface HelmRun {
  readonly form: keyof typeof FORMS;
  readonly flags?: readonly GivenFlag[];
  readonly positionals?: readonly string[];
}

/** With a session, helm addresses that session's cluster and no other. */
export async function runHelm(
  { form, flags = [], positionals = [] }: HelmRun,
  where: Session | { readonly host: Host; readonly namespace?: string },
): Promise<Finished> {
  const { host } = where;
  // Each flag is one word and the positionals follow `--`, so nothing can swallow or override the form's own flags.
  const passed = flags
    .filter(({ name }) => !WITHHELD.includes(name))
    .map(({ name, value }) => (name === 'wait' && value === 'true' ? '--wait' : `--${name}=${value}`));
  const kubeconfig =
    'cluster' in where && where.connection.kubeconfig ? [`--kubeconfig=${where.connection.kubeconfig}`] : [];
  const asksServer = FORMS[form].some((word) => word === '--dry-run=server');
  const finished = await runProgram(
    {
      command: host.env.HELM_BIN || 'helm',
      args: [...FORMS[form], ...passed, ...kubeconfig, ...(asksServer ? [LOG_REQUESTS] : []), '--', ...positionals],
      env: {
        HELM_DEBUG: undefined,
        ...('cluster' in where ? addressOf(where) : { HELM_NAMESPACE: where.namespace ?? 'default' }),
      },
      silence: asksServer ? silenceLimit(host.env) : undefined,
      ifMissing: 'Install Helm 3 or 4 and put it on the PATH, or name it in HELM_BIN.',
    },
    host,
  );
  return { ...finished, stderr: withoutRequestLog(finished.stderr) };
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
  const { stdout, stderr } = await runHelm({ form: 'version' }, { host });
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
