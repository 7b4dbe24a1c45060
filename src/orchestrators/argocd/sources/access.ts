// Whether a repository may be contacted, and with which of Argo CD's credentials.
import { hostOf } from '../../../gitops/hosts.js';
import type { Login } from '../../../host/net/download.js';
import { entriesOf, isList, type Json } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { encodedLogin } from '../../../sources/registry-login.js';
import { normalUrl } from '../model/project.js';
import { secretsOfType, textIn, withoutSlash } from '../model/registrations.js';
import type { Scope } from '../model/scope.js';

export interface Access {
  readonly login: Login;
  /** A registry that speaks no TLS. */
  readonly isPlain: boolean;
}

/** Every repoURL in a spec, a generator's included. */
function urlsIn(value: Json | undefined): string[] {
  if (isList(value)) return value.flatMap(urlsIn);
  return entriesOf(value).flatMap(([key, child]) => (key === 'repoURL' ? [String(child)] : urlsIn(child)));
}

/** A registry's address is often written with no scheme. */
function hostIn(url: string): string {
  return hostOf(/:\/\/|@/.test(url) ? url : `oci://${url}`);
}

export function hostsNamedBy(objects: readonly KubeObject[]): Set<string> {
  const urls = objects.flatMap((object) => [...urlsIn(object.spec), textIn(object, 'url')]);
  return new Set(urls.filter(Boolean).map(hostIn));
}

/** A live Secret goes only to the host that it names itself. */
export function accessTo(url: string, { live }: Scope): Access {
  const bare = (address: string): string => withoutSlash(normalUrl(address).replace(/^oci:\/\//, ''));
  const urlOf = (secret: KubeObject): string => bare(textIn(secret, 'url'));
  const isOfHost = (secret: KubeObject): boolean => hostIn(textIn(secret, 'url')) === hostIn(url);
  const exact = secretsOfType(live.values(), 'repository').find((secret) => urlOf(secret) === bare(url));
  const byPrefix = secretsOfType(live.values(), 'repo-creds')
    .filter((secret) => isOfHost(secret) && bare(url).startsWith(urlOf(secret)))
    .sort((a, b) => urlOf(b).length - urlOf(a).length);
  const says = (key: string): boolean => [exact, byPrefix[0]].some((secret) => textIn(secret, key) === 'true');
  const authorization = authorizationIn(exact) ?? authorizationIn(byPrefix[0]);
  return { login: { authorization, insecure: says('insecure') }, isPlain: says('insecureOCIForceHttp') };
}

/** Undefined for a Secret with an SSH key. Git then uses the user's own. */
function authorizationIn(secret: KubeObject | undefined): string | undefined {
  const token = textIn(secret, 'bearerToken');
  if (token) return `Bearer ${token}`;
  const password = textIn(secret, 'password');
  return password
    ? `Basic ${encodedLogin({ username: textIn(secret, 'username') || 'x-access-token', password })}`
    : undefined;
}

/** A chart's dependency may name one of Argo CD's repositories, as `@name` or `alias:name`. */
export function urlOfRepository(written: string, { live }: Scope): string {
  const name = /^(?:@|alias:)(.+)/.exec(written)?.[1];
  const secret = secretsOfType(live.values(), 'repository').find((one) => textIn(one, 'name') === name);
  return textIn(secret, 'url') || written;
}
