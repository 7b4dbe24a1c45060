// Opens the clusters that Argo CD deploys to: by a context of the user's, or else by the cluster's live Secret.
import type { Kubeconfig } from '../../cluster/kubeconfig.js';
import { openerFor, openerFromKubeconfig, type Opener } from '../../fleet/access.js';
import { openDestinations, type Destination, type OpenDestinations } from '../../gitops/destination.js';
import { documentsOf } from '../../gitops/kustomization-files.js';
import type { ClusterRequest } from '../../gitops/merge.js';
import { publicUrl } from '../../host/net/download.js';
import { KplanError } from '../../objects/errors.js';
import { once } from '../../objects/grouping.js';
import { stringifyJson } from '../../objects/json-text.js';
import { entriesOf, listAt, objectAt, stringAt, type Json } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import { idOf } from './model/kinds.js';
import { IN_CLUSTER, registrationsIn, textIn, withoutSlash, type Registration } from './model/registrations.js';
import type { Choices, Scope } from './model/scope.js';
import type { ObservedArgo } from './observe.js';

type Clusters = Pick<Scope, 'home' | 'open'> & Pick<OpenDestinations, 'close'>;

export function nameOfCluster({ name, server }: Registration): string {
  return name || publicUrl(server);
}

export function clustersFrom(request: ClusterRequest<ObservedArgo>, { contexts }: Choices): Clusters {
  const { opened, observed, own, kubeconfig, host } = request;
  const { home, remote, close } = openDestinations(opened, openerFor({ ...own, options: opened.connection }, host));
  const registered = registrationsIn(observed.live.values());
  const inUse = [...observed.live.values()].map((one) =>
    withoutSlash(stringAt(one, 'spec', 'destination', 'server') ?? ''),
  );
  const byContext = (context: string): Opener => openerFor({ ...own, options: { ...own.options, context } }, host);

  // Only what is live counts. A server from the checkout could be any, and would be sent this plan's secrets.
  const openRemote = async (cluster: Registration): Promise<Destination> => {
    const name = nameOfCluster(cluster);
    const secret = registered.find(({ server }) => server === cluster.server)?.secret;
    const isLive = secret !== undefined || (cluster.server !== '' && inUse.includes(cluster.server));
    const chosen = contexts.get(cluster.name) ?? contexts.get(cluster.server);
    const context = chosen ?? (isLive ? contextAt(cluster.server, kubeconfig) : undefined);
    const hint = `Give it a context of your own: --destination ${name}=CONTEXT`;
    try {
      if (context) return await remote(name, byContext(context), `the context ${context}`);
      if (!secret) throw new KplanError('unknown-input', `kplan has no credentials for the cluster ${name}`, { hint });
      const source = idOf(secret);
      return await remote(name, openerFromKubeconfig({ text: kubeconfigIn(secret), source }, request), source);
    } catch (error) {
      if (!(error instanceof KplanError) || context) throw error;
      throw new KplanError(error.code, error.message, {
        hint: error.hint === hint ? hint : `${error.hint ?? ''} ${hint}`.trim(),
      });
    }
  };
  const remotes = new Map<string, Promise<Destination>>();
  return {
    home,
    open: async (cluster) =>
      cluster.server === IN_CLUSTER.server
        ? home
        : once(remotes, cluster.server || cluster.name, () => openRemote(cluster)),
    close,
  };
}

function contextAt(server: string, { contexts, clusters }: Kubeconfig): string | undefined {
  const fitting = [...contexts].find(([, { fields }]) => {
    const cluster = clusters.get(stringAt(fields, 'cluster') ?? '');
    return withoutSlash(stringAt(cluster?.fields, 'server') ?? '') === server;
  });
  return fitting?.[0];
}

function kubeconfigIn(secret: KubeObject): string {
  const [config] = documentsOf(textIn(secret, 'config'));
  const tls = objectAt(config, 'tlsClientConfig');
  const cluster = {
    server: textIn(secret, 'server'),
    'certificate-authority-data': tls.caData,
    'insecure-skip-tls-verify': tls.insecure,
    'tls-server-name': tls.serverName,
    'proxy-url': stringAt(config, 'proxyUrl'),
  };
  const user = {
    token: stringAt(config, 'bearerToken'),
    username: stringAt(config, 'username'),
    password: stringAt(config, 'password'),
    'client-certificate-data': tls.certData,
    'client-key-data': tls.keyData,
    exec: pluginIn(config),
  };
  return stringifyJson({
    'current-context': 'argocd',
    clusters: [{ name: 'argocd', cluster }],
    users: [{ name: 'argocd', user }],
    contexts: [{ name: 'argocd', context: { cluster: 'argocd', user: 'argocd' } }],
  });
}

function pluginIn(config: Json | undefined): Json | undefined {
  const aws = entriesOf(objectAt(config, 'awsAuthConfig'));
  if (aws.length > 0) {
    const flags = new Map([
      ['clusterName', '--cluster-name'],
      ['roleARN', '--role-arn'],
      ['profile', '--profile'],
    ]);
    const args = ['aws', ...aws.flatMap(([key, value]) => (value ? [flags.get(key) ?? key, value] : []))];
    return { apiVersion: 'client.authentication.k8s.io/v1beta1', command: 'argocd-k8s-auth', args };
  }
  const provider = objectAt(config, 'execProviderConfig');
  const { command, apiVersion } = provider;
  if (!command) return undefined;
  const env = entriesOf(provider.env).map(([name, value]) => ({ name, value }));
  return { apiVersion, command, args: listAt(provider, 'args'), env, interactiveMode: 'Never' };
}
