import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import type { Host } from '../host/host.js';
import { KplanError } from '../objects/errors.js';
import { firstAndCount } from '../objects/text.js';
import type { ConnectionOptions } from './cluster.js';
import { readEndpoint, type Endpoint } from './endpoint.js';
import { impersonation, readIdentity, type Identity, type Impersonation } from './identity.js';
import {
  contextNames,
  invalidKubeconfig,
  readFile,
  textOf,
  type Kubeconfig,
  type KubeconfigEntry,
} from './kubeconfig.js';
import { withClusterFlags, withUserFlags } from './overrides.js';
import { checkPlugin } from './plugin-policy.js';

/** One context of a kubeconfig, after the overrides: all that is needed to reach its cluster. */
export interface Settings {
  readonly context: string | null;
  readonly namespace: string;
  readonly endpoint: Endpoint;
  readonly identity: Identity;
  readonly actAs: Impersonation;
}

type LocalHost = Pick<Host, 'env' | 'cwd'>;

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Follows client-go's rules of precedence, so that kplan and the tools that it starts address the same cluster. */
export function resolveSettings(
  config: Kubeconfig,
  options: ConnectionOptions,
  host: LocalHost,
  serviceAccount = SERVICE_ACCOUNT,
): Settings {
  const name = options.context || config.currentContext;
  const context = name === undefined ? undefined : named(config, 'context', name);
  const pod = config.local ? podEntries(host, serviceAccount) : undefined;
  const { cluster, user } = entriesFor(config, context, options, pod);
  if (!cluster && !options.server) throw noCluster(config, name);

  const blank: KubeconfigEntry = { where: 'the command line', folder: host.cwd, fields: {} };
  const clusterEntry = withClusterFlags(cluster ?? blank, options, host);
  const userEntry = withUserFlags(user ?? blank, options, host);
  const endpoint = readEndpoint(clusterEntry, host);
  // As in client-go, a kubeconfig's credentials never travel in the clear.
  const identity = endpoint.server.protocol === 'https:' ? readIdentity(userEntry, clusterEntry, endpoint) : {};
  if (identity.exec && options.pluginPolicy) checkPlugin(identity.exec, options.pluginPolicy, host);
  return {
    context: name ?? null,
    namespace: options.namespace || (context && textOf(context, 'namespace')) || pod?.namespace || 'default',
    endpoint,
    identity,
    actAs: impersonation(userEntry),
  };
}

/** A pod's service account counts only where nothing names a cluster. */
function entriesFor(
  config: Kubeconfig,
  context: KubeconfigEntry | undefined,
  options: ConnectionOptions,
  pod: PodEntries | undefined,
): Partial<Pick<PodEntries, 'cluster' | 'user'>> {
  const clusterName = options.cluster || (context && textOf(context, 'cluster'));
  const userName = options.user || (context && textOf(context, 'user'));
  if (pod && !clusterName && !options.server) return pod;
  // With --server, a context's cluster need not exist.
  const lookUp = (name: string): KubeconfigEntry | undefined =>
    options.server ? config.clusters.get(name) : named(config, 'cluster', name);
  return {
    cluster: clusterName ? lookUp(clusterName) : undefined,
    user: options.user ? named(config, 'user', options.user) : config.users.get(userName ?? ''),
  };
}

function named(config: Kubeconfig, noun: 'context' | 'cluster' | 'user', name: string): KubeconfigEntry {
  const entries = config[`${noun}s`];
  const entry = entries.get(name);
  if (entry) return entry;
  const known = [...entries.keys()].sort();
  const where = config.sources.join(', ') || 'the kubeconfig, as there is none';
  throw new KplanError(`unknown-${noun}`, `${noun} ${JSON.stringify(name)} does not exist in ${where}`, {
    hint: known.length > 0 ? `It has: ${firstAndCount(known, 10)}.` : 'Check KUBECONFIG or --kubeconfig.',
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

interface PodEntries {
  readonly cluster: KubeconfigEntry;
  readonly user: KubeconfigEntry;
  readonly namespace: string;
}

/** What a pod's service account stands for; undefined outside a pod. */
function podEntries({ env }: LocalHost, folder: string): PodEntries | undefined {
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
