import type { ConnectionOptions } from '../../cluster/cluster.js';
import {
  isOn,
  parseArguments,
  parseBoolean,
  refuseFlags,
  usageError,
  valueOf,
  valuesOf,
  type Arguments,
} from '../../flags/flags.js';
import type { Environment, Host } from '../../host/host.js';
import { HELM_VERBS } from './flags.js';

interface Common {
  readonly args: Arguments;
  readonly connection: ConnectionOptions;
}

export interface Deploy extends Common {
  readonly verb: 'install' | 'upgrade';
  /** Undefined where Helm makes the name up. */
  readonly release: string | undefined;
  readonly chart: string;
}

export interface Rollback extends Common {
  readonly verb: 'rollback';
  readonly release: string;
  /** 0 means the one before the last. */
  readonly revision: number;
}

export interface Uninstall extends Common {
  readonly verb: 'uninstall';
  readonly releases: readonly string[];
}

export type HelmCommand = Deploy | Rollback | Uninstall;

/** Reads the words after `helm`, with the verb first. */
export function parseHelmCommand([verb = '', ...words]: readonly string[], host: Pick<Host, 'env'>): HelmCommand {
  const flags = Object.hasOwn(HELM_VERBS, verb) ? HELM_VERBS[verb] : undefined;
  if (!flags) {
    throw usageError(`kplan cannot preview helm ${verb}`, 'It previews install, upgrade, rollback and uninstall.');
  }
  return helmCommand(verb, parseArguments(words, flags, { command: `helm ${verb}` }), host.env);
}

export function helmCommand(verb: string, args: Arguments, env: Environment): HelmCommand {
  const common = { args, connection: helmConnection(args, env) };
  const [first, second, ...extra] = args.positionals;
  const misuse = (usage: string): Error =>
    usageError(`helm ${verb} takes ${usage}`, `Write: kplan helm ${verb} ${usage} [flags]`);
  if (verb === 'install' || verb === 'upgrade') {
    const isNameless = isOn(args, 'generate-name') || valueOf(args, 'name-template') !== undefined;
    const chart = isNameless ? first : second;
    if (!chart || extra.length > 0 || (isNameless && second)) throw misuse('RELEASE CHART');
    return { ...common, verb, release: isNameless ? undefined : releaseName(first), chart };
  }
  if (verb === 'rollback') {
    refuseFlags(args, 'helm rollback', {
      'recreate-pods': 'It deletes pods, which a plan does not cover. Leave it out.',
    });
    if (!first || extra.length > 0 || !/^\d*$/.test(second ?? '')) throw misuse('RELEASE [REVISION]');
    return { ...common, verb, release: releaseName(first), revision: Number(second ?? 0) };
  }
  if (!first) throw misuse('RELEASE...');
  return { ...common, verb: 'uninstall', releases: args.positionals.map(releaseName) };
}

const LONGEST_NAME = 53;

export function releaseName(name = ''): string {
  if (name.length <= LONGEST_NAME && /^[a-z\d]([-a-z\d]*[a-z\d])?(\.[a-z\d]([-a-z\d]*[a-z\d])?)*$/.test(name)) {
    return name;
  }
  throw usageError(
    `${JSON.stringify(name)} is not a valid release name`,
    `Use up to ${LONGEST_NAME} lower-case letters, digits, dashes and dots.`,
  );
}

/** Flags win over Helm's variables, which arrive as empty strings in a plugin when they are unset. */
export function helmConnection(args: Arguments, env: Environment): ConnectionOptions {
  const setting = (flag: string, variable: string): string | undefined =>
    (valueOf(args, flag) ?? env[variable]) || undefined;
  const groups = valuesOf(args, 'kube-as-group');
  const asGroups = groups.length > 0 ? groups : (env.HELM_KUBEASGROUPS ?? '').split(',').filter(Boolean);
  return {
    kubeconfig: valueOf(args, 'kubeconfig') || undefined,
    context: setting('kube-context', 'HELM_KUBECONTEXT'),
    namespace: setting('namespace', 'HELM_NAMESPACE'),
    server: setting('kube-apiserver', 'HELM_KUBEAPISERVER'),
    token: setting('kube-token', 'HELM_KUBETOKEN'),
    as: setting('kube-as-user', 'HELM_KUBEASUSER'),
    asGroups: asGroups.length > 0 ? asGroups : undefined,
    certificateAuthority: setting('kube-ca-file', 'HELM_KUBECAFILE'),
    tlsServerName: setting('kube-tls-server-name', 'HELM_KUBETLS_SERVER_NAME'),
    insecureSkipTlsVerify:
      parseBoolean(setting('kube-insecure-skip-tls-verify', 'HELM_KUBEINSECURE_SKIP_TLS_VERIFY')) || undefined,
  };
}
