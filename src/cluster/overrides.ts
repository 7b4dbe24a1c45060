// Connection flags, laid over a kubeconfig's entries as client-go lays them.
import path from 'node:path';
import type { Host } from '../host/host.js';
import type { ConnectionOptions } from './cluster.js';
import type { KubeconfigEntry } from './kubeconfig.js';

/** A file named by a flag replaces both of the entry's spellings. */
function fileFlag(field: string, file: string | undefined, { cwd }: Pick<Host, 'cwd'>): KubeconfigEntry['fields'] {
  return file ? { [field]: path.resolve(cwd, file), [`${field}-data`]: undefined } : {};
}

export function withClusterFlags(
  entry: KubeconfigEntry,
  options: ConnectionOptions,
  host: Pick<Host, 'cwd'>,
): KubeconfigEntry {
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

export function withUserFlags(
  entry: KubeconfigEntry,
  options: ConnectionOptions,
  host: Pick<Host, 'cwd'>,
): KubeconfigEntry {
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
