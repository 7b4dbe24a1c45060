// Where a kubeconfig's cluster is, and how it is trusted.
import type { Host } from '../host/host.js';
import { chooseProxy } from '../host/net/proxy-choice.js';
import { invalidKubeconfig, pemOf, textOf, type KubeconfigEntry } from './kubeconfig.js';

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

export function readEndpoint(cluster: KubeconfigEntry, host: Pick<Host, 'env'>): Endpoint {
  const authority = pemOf(cluster, 'certificate-authority');
  const insecure = cluster.fields['insecure-skip-tls-verify'] === true;
  if (authority && insecure) {
    throw invalidKubeconfig(cluster.where, 'has both a certificate authority and insecure-skip-tls-verify');
  }
  const written = textOf(cluster, 'server') ?? '';
  const scheme = authority || insecure ? 'https' : 'http';
  const address = written.includes('://') ? written : `${scheme}://${written}`;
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
