// Who a kubeconfig's user is.
import { entriesOf, listAt, own, stringAt, type Json } from '../objects/json.js';
import type { Endpoint } from './endpoint.js';
import { readExecPlugin, type ClientCertificate, type ExecPlugin } from './exec-plugin.js';
import { invalidKubeconfig, pathOf, pemOf, textOf, type KubeconfigEntry } from './kubeconfig.js';

export interface Identity {
  readonly token?: string;
  readonly tokenFile?: string;
  readonly basic?: { readonly username: string; readonly password: string };
  readonly certificate?: ClientCertificate;
  readonly exec?: ExecPlugin;
}

export type Impersonation = Readonly<Record<string, readonly string[]>>;

export function readIdentity(user: KubeconfigEntry, cluster: KubeconfigEntry, endpoint: Endpoint): Identity {
  const cert = pemOf(user, 'client-certificate');
  const key = pemOf(user, 'client-key');
  if (cert && !key) throw invalidKubeconfig(user.where, 'has a client certificate but no client key');
  const username = textOf(user, 'username') ?? '';
  const password = textOf(user, 'password') ?? '';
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
function providerToken({ where, fields }: KubeconfigEntry): string | undefined {
  const provider = own(fields, 'auth-provider');
  if (provider == null) return undefined;
  const name = stringAt(provider, 'name');
  const token = name === 'oidc' ? stringAt(provider, 'config', 'id-token') : undefined;
  if (token) return token;
  throw name === 'oidc'
    ? invalidKubeconfig(where, 'the oidc provider holds no id-token', 'Run any kubectl command to get one.')
    : invalidKubeconfig(where, `the ${name} auth-provider is no longer part of Kubernetes`, 'Use an exec plugin.');
}

/** The headers that ask to act as someone else. */
export function impersonation(user: KubeconfigEntry): Impersonation {
  const name = textOf(user, 'as');
  const uid = textOf(user, 'as-uid');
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
