import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { fileError } from '../host/files.js';
import type { Host } from '../host/host.js';
import { KplanError } from '../objects/errors.js';
import { entriesOf, listAt, own, stringAt, type Json } from '../objects/json.js';
import type { ConnectionOptions } from './cluster.js';
import { readExecPlugin, type ExecPlugin } from './exec-plugin.js';
import { contextNames, invalidKubeconfig, pathOf, textOf, type Entry, type Kubeconfig } from './kubeconfig.js';
import { chooseProxy } from './proxy-choice.js';

/** One context of a kubeconfig, after the overrides: all that is needed to reach its cluster. */
export interface Settings {
  readonly context: string | null;
  readonly namespace: string;
  readonly endpoint: Endpoint;
  readonly identity: Identity;
  /** Impersonation headers. */
  readonly actAs: Readonly<Record<string, readonly string[]>>;
}

export interface Endpoint {
  /** May have a path, as behind Rancher. */
  readonly server: URL;
  /** PEM. The system's authorities are trusted if absent. */
  readonly authority: string | undefined;
  readonly insecure: boolean;
  readonly serverName: string | undefined;
  readonly proxy: URL | undefined;
  readonly disableCompression: boolean;
}

export interface ClientCertificate {
  readonly cert: string;
  readonly key: string;
}

export interface Identity {
  readonly token?: string;
  readonly tokenFile?: string;
  readonly basic?: { readonly username: string; readonly password: string };
  readonly certificate?: ClientCertificate;
  readonly exec?: ExecPlugin;
}

type Place = Pick<Host, 'env' | 'cwd'>;

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Follows client-go's rules of precedence, so that kplan and the tools that it starts address the same cluster. */
export function resolveSettings(
  config: Kubeconfig,
  options: ConnectionOptions,
  host: Place,
  serviceAccount = SERVICE_ACCOUNT,
): Settings {
  const name = options.context || config.currentContext;
  const context = name === undefined ? undefined : named(config, 'context', name);
  const clusterName = options.cluster || (context && textOf(context, 'cluster'));
  const userName = options.user || (context && textOf(context, 'user'));
  const pod = config.local ? podEntries(host, serviceAccount) : undefined;
  const [cluster, user] =
    clusterName || !pod || options.server
      ? [
          clusterName && !(options.server && !config.clusters.has(clusterName))
            ? named(config, 'cluster', clusterName)
            : undefined,
          options.user ? named(config, 'user', options.user) : config.users.get(userName ?? ''),
        ]
      : [pod.cluster, pod.user];
  if (!cluster && !options.server) throw noCluster(config, name);

  const flags = (fields: Entry['fields']): Entry => ({ where: 'the command line', folder: host.cwd, fields });
  const clusterEntry = withClusterFlags(cluster ?? flags({}), options, host);
  const userEntry = withUserFlags(user ?? flags({}), options, host);
  const endpoint = readEndpoint(clusterEntry, host);
  return {
    context: name ?? null,
    namespace: options.namespace || (context && textOf(context, 'namespace')) || pod?.namespace || 'default',
    endpoint,
    // As in client-go, a kubeconfig's credentials never travel in the clear.
    identity: endpoint.server.protocol === 'https:' ? readIdentity(userEntry, clusterEntry, endpoint) : {},
    actAs: impersonation(userEntry),
  };
}

function named(config: Kubeconfig, noun: 'context' | 'cluster' | 'user', name: string): Entry {
  const entries = config[`${noun}s`];
  const entry = entries.get(name);
  if (entry) return entry;
  const known = [...entries.keys()].sort();
  const where = config.sources.join(', ') || 'the kubeconfig, as there is none';
  throw new KplanError(`unknown-${noun}`, `${noun} ${JSON.stringify(name)} does not exist in ${where}`, {
    hint:
      known.length > 0
        ? `It has: ${known.slice(0, 10).join(', ')}${known.length > 10 ? ` and ${known.length - 10} more` : ''}.`
        : 'Check KUBECONFIG or --kubeconfig.',
  });
}

function noCluster(config: Kubeconfig, context: string | undefined): KplanError {
  const where = config.sources.join(', ');
  if (context !== undefined) return invalidKubeconfig(where, `context ${JSON.stringify(context)} names no cluster`);
  if (contextNames(config).length > 0) {
    return new KplanError('no-context', `${where}: no current context is set`, {
      hint: 'Choose one with `kubectl config use-context`, or name one on the command line.',
    });
  }
  return new KplanError('no-kubeconfig', where ? `${where}: holds no context` : 'no kubeconfig was found', {
    hint: 'Set KUBECONFIG or pass --kubeconfig. `kplan files OLD NEW` needs no cluster.',
  });
}

/** What a pod's service account stands for; undefined outside a pod. */
function podEntries({ env }: Place, folder: string): { cluster: Entry; user: Entry; namespace: string } | undefined {
  const { KUBERNETES_SERVICE_HOST: address, KUBERNETES_SERVICE_PORT: port } = env;
  const has = (file: string): boolean => fs.existsSync(path.join(folder, file));
  if (!address || !port || !has('token')) return undefined;
  const server = `https://${net.isIPv6(address) ? `[${address}]` : address}:${port}`;
  const where = "the pod's service account";
  return {
    cluster: { where, folder, fields: { server, 'certificate-authority': has('ca.crt') ? 'ca.crt' : undefined } },
    user: { where, folder, fields: { tokenFile: 'token' } },
    namespace: env.POD_NAMESPACE || (has('namespace') ? readFile(path.join(folder, 'namespace')).trim() : ''),
  };
}

export function readFile(file: string): string {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch (error) {
    throw fileError(file, error);
  }
}

/** A file named by a flag replaces both of the entry's spellings. */
function fileFlag(field: string, file: string | undefined, { cwd }: Place): Entry['fields'] {
  return file ? { [field]: path.resolve(cwd, file), [`${field}-data`]: undefined } : {};
}

function withClusterFlags(entry: Entry, options: ConnectionOptions, host: Place): Entry {
  const { server, tlsServerName, certificateAuthority, insecureSkipTlsVerify } = options;
  const fields = {
    ...entry.fields,
    ...(server && { server }),
    ...((server || tlsServerName) && { 'tls-server-name': tlsServerName }),
    ...((insecureSkipTlsVerify || certificateAuthority) && {
      'insecure-skip-tls-verify': insecureSkipTlsVerify,
      'certificate-authority': undefined,
      'certificate-authority-data': undefined,
    }),
    ...fileFlag('certificate-authority', certificateAuthority, host),
  };
  return { ...entry, fields };
}

function withUserFlags(entry: Entry, options: ConnectionOptions, host: Place): Entry {
  const { token, username, password, as, asUid, asGroups } = options;
  const fields = {
    ...entry.fields,
    ...(token && { token, tokenFile: undefined }),
    ...(username && { username }),
    ...(password && { password }),
    ...(as && { as }),
    ...(asUid && { 'as-uid': asUid }),
    ...(asGroups?.length && { 'as-groups': asGroups }),
    ...fileFlag('client-certificate', options.clientCertificate, host),
    ...fileFlag('client-key', options.clientKey, host),
  };
  return { ...entry, fields };
}

/** PEM text from `<field>-data` or the file in `<field>`. */
function pemOf(entry: Entry, field: string): string | undefined {
  const [data, file] = [textOf(entry, `${field}-data`), pathOf(entry, field)];
  if (data && file) throw invalidKubeconfig(entry.where, `has both ${field} and ${field}-data`, 'Remove one of them.');
  const pem = data ? Buffer.from(data, 'base64').toString() : file && readFile(file);
  if (pem === undefined || pem.includes('-----BEGIN ')) return pem;
  throw invalidKubeconfig(entry.where, data ? `${field}-data is not PEM in base64` : `${file} is not a PEM file`);
}

function readEndpoint(cluster: Entry, host: Place): Endpoint {
  const authority = pemOf(cluster, 'certificate-authority');
  const insecure = cluster.fields['insecure-skip-tls-verify'] === true;
  if (authority && insecure) {
    throw invalidKubeconfig(cluster.where, 'has both a certificate authority and insecure-skip-tls-verify');
  }
  const written = textOf(cluster, 'server') ?? '';
  const address = written.includes('://') ? written : `${authority || insecure ? 'https' : 'http'}://${written}`;
  if (!/^https?:/i.test(address) || !URL.canParse(address)) {
    throw invalidKubeconfig(cluster.where, 'the server is not a URL', 'Write it like https://host:6443.');
  }
  const server = new URL(address);
  return {
    server,
    authority,
    insecure,
    serverName: textOf(cluster, 'tls-server-name'),
    proxy: chooseProxy(server, textOf(cluster, 'proxy-url'), host.env),
    disableCompression: cluster.fields['disable-compression'] === true,
  };
}

function readIdentity(user: Entry, cluster: Entry, endpoint: Endpoint): Identity {
  const [cert, key] = [pemOf(user, 'client-certificate'), pemOf(user, 'client-key')];
  if (cert && !key) throw invalidKubeconfig(user.where, 'has a client certificate but no client key');
  const [username = '', password = ''] = [textOf(user, 'username'), textOf(user, 'password')];
  const identity: Identity = {
    token: textOf(user, 'token') ?? providerToken(user),
    tokenFile: pathOf(user, 'tokenFile'),
    basic: username || password ? { username, password } : undefined,
    certificate: cert && key ? { cert, key } : undefined,
  };
  if (identity.basic && (identity.token || identity.tokenFile)) {
    throw invalidKubeconfig(user.where, 'has both a token and a password', 'Remove one of them.');
  }
  // client-go starts a plugin only for a user with no other credentials.
  if (Object.values(identity).some(Boolean) || user.fields.exec == null) return identity;
  return { exec: readExecPlugin(user, cluster, endpoint) };
}

/** The token that the legacy OIDC provider has stored. Refreshing it would mean writing to the kubeconfig. */
function providerToken({ where, fields }: Entry): string | undefined {
  const provider = own(fields, 'auth-provider');
  if (provider == null) return undefined;
  const name = stringAt(provider, 'name');
  const token = name === 'oidc' ? stringAt(provider, 'config', 'id-token') : undefined;
  if (token) return token;
  throw name === 'oidc'
    ? invalidKubeconfig(where, 'the oidc provider holds no id-token', 'Run any kubectl command to get one.')
    : invalidKubeconfig(where, `the ${name} auth-provider is no longer part of Kubernetes`, 'Use an exec plugin.');
}

function impersonation(user: Entry): Settings['actAs'] {
  const [name, uid] = [textOf(user, 'as'), textOf(user, 'as-uid')];
  const texts = (list: Json | undefined): string[] => listAt(list).map(String);
  const headers: [string, string[]][] = [
    ['impersonate-uid', uid ? [uid] : []],
    ['impersonate-group', texts(user.fields['as-groups'])],
    ...entriesOf(user.fields['as-user-extra']).map(([key, values]): [string, string[]] => [
      `impersonate-extra-${encodeURIComponent(key).toLowerCase()}`,
      texts(values),
    ]),
  ];
  const given = headers.filter(([, values]) => values.length > 0);
  if (name) return { 'impersonate-user': [name], ...Object.fromEntries(given) };
  if (given.length === 0) return {};
  throw invalidKubeconfig(user.where, 'impersonates a group or a UID, but no user', 'Name the user as well.');
}
