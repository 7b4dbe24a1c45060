import path from 'node:path';
import type { Host } from '../host/host.js';
import { runProgram, type Program } from '../host/programs.js';
import { withTimeLimit } from '../host/time-limit.js';
import { KplanError } from '../objects/errors.js';
import { listAt, objectAt, own, stringAt, type Json, type JsonObject } from '../objects/json.js';
import { stringifyJson } from '../objects/json-text.js';
import { toBase64 } from '../objects/text.js';
import { parseYaml } from '../objects/yaml-read.js';
import type { Endpoint } from './endpoint.js';
import { folderFor, invalidKubeconfig, textOf, type KubeconfigEntry } from './kubeconfig.js';

/** A program that prints an ExecCredential, as `aws eks get-token` does. */
export interface ExecPlugin {
  readonly apiVersion: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly installHint: string | undefined;
  readonly interactiveMode: string;
  /** Given to a plugin that asks with `provideClusterInfo`. */
  readonly cluster: JsonObject | undefined;
}

export interface ClientCertificate {
  readonly cert: string;
  readonly key: string;
}

export interface Issued {
  readonly token?: string;
  readonly certificate?: ClientCertificate;
  /** In milliseconds since 1970. */
  readonly expires?: number;
}

const API_VERSIONS = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];
const INTERACTIVE_MODES = ['Never', 'IfAvailable', 'Always'];
/** Long enough for a login in a browser. At a terminal there is no limit: Ctrl-C is at hand. */
const UNATTENDED_LIMIT_MS = 180_000;

export function readExecPlugin(user: KubeconfigEntry, cluster: KubeconfigEntry, endpoint: Endpoint): ExecPlugin {
  const folder = folderFor(user, 'exec');
  const exec: KubeconfigEntry = { ...user, fields: objectAt(user.fields, 'exec') };
  const command = textOf(exec, 'command');
  const apiVersion = textOf(exec, 'apiVersion') ?? '';
  const interactiveMode = textOf(exec, 'interactiveMode') ?? 'IfAvailable';
  if (!command) throw invalidKubeconfig(user.where, 'exec names no command');
  if (!API_VERSIONS.includes(apiVersion)) {
    throw invalidKubeconfig(user.where, `exec.apiVersion must be ${API_VERSIONS.join(' or ')}`);
  }
  if (!INTERACTIVE_MODES.includes(interactiveMode)) {
    throw invalidKubeconfig(user.where, `exec.interactiveMode must be one of ${INTERACTIVE_MODES.join(', ')}`);
  }
  return {
    apiVersion,
    command: path.basename(command) === command ? command : path.resolve(folder, command),
    args: listAt(exec.fields, 'args').map(String),
    env: Object.fromEntries(
      listAt(exec.fields, 'env').map((item) => [stringAt(item, 'name') ?? '', String(own(item, 'value') ?? '')]),
    ),
    installHint: textOf(exec, 'installHint'),
    interactiveMode,
    cluster: exec.fields.provideClusterInfo === true ? clusterInfo(cluster, endpoint) : undefined,
  };
}

function clusterInfo({ fields }: KubeconfigEntry, endpoint: Endpoint): JsonObject {
  const extension = listAt(fields, 'extensions').find(
    (item) => own(item, 'name') === 'client.authentication.k8s.io/exec',
  );
  return {
    server: fields.server,
    'tls-server-name': endpoint.serverName,
    'insecure-skip-tls-verify': endpoint.insecure || undefined,
    'certificate-authority-data': endpoint.authority && toBase64(endpoint.authority),
    'proxy-url': fields['proxy-url'],
    'disable-compression': endpoint.disableCompression || undefined,
    config: own(extension, 'extension') ?? null,
  };
}

/** Runs the plugin. Its standard error is always ours, as under kubectl: that is where a login prompt goes. */
export async function runExecPlugin(plugin: ExecPlugin, host: Host): Promise<Issued> {
  const { apiVersion, command, args, cluster } = plugin;
  const interactive = host.interactive && plugin.interactiveMode !== 'Never';
  if (plugin.interactiveMode === 'Always' && !interactive) {
    throw failure(plugin, 'needs a terminal', 'Run kplan at a terminal, or use credentials that need no prompt.');
  }
  const info = stringifyJson({ kind: 'ExecCredential', apiVersion, spec: { cluster, interactive } });
  const program: Program = {
    command,
    args,
    env: { ...plugin.env, KUBERNETES_EXEC_INFO: info },
    terminal: interactive ? 'both' : 'output',
    ifMissing: plugin.installHint?.trim() ?? 'The kubeconfig names it as a credential plugin; install it.',
  };
  const limit = {
    ms: host.interactive ? Infinity : UNATTENDED_LIMIT_MS,
    error: failure(plugin, 'did not finish in 3 minutes'),
  };
  const { status, stdout } = await withTimeLimit(host, limit, (limited) => runProgram(program, limited));
  if (status !== 0) throw failure(plugin, `failed with exit code ${status}`, 'Log in again, then retry.');
  return readCredential(stdout, plugin);
}

function readCredential(output: string, plugin: ExecPlugin): Issued {
  let credential: Json = null;
  try {
    credential = parseYaml(output, plugin.command);
  } catch {
    // Reported below, without a word of the output: it may hold a token.
  }
  if (own(credential, 'kind') !== 'ExecCredential' || own(credential, 'apiVersion') !== plugin.apiVersion) {
    throw failure(plugin, `did not print an ExecCredential of ${plugin.apiVersion}`);
  }
  const [token, cert, key, expiry] = ['token', 'clientCertificateData', 'clientKeyData', 'expirationTimestamp'].map(
    (field) => stringAt(credential, 'status', field) || undefined,
  );
  const certificate = cert && key ? { cert, key } : undefined;
  const isUsable = cert || key ? certificate !== undefined : token !== undefined;
  if (!isUsable) throw failure(plugin, 'gave neither a token nor a certificate with its key');
  return { token, certificate, expires: Date.parse(expiry ?? '') || undefined };
}

function failure({ command }: ExecPlugin, fault: string, hint = 'Run it by hand to see why.'): KplanError {
  return new KplanError('credentials-failed', `the credential plugin ${command} ${fault}`, { hint });
}
