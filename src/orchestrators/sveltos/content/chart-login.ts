import { KplanError } from '../../../objects/errors.js';
import { entriesOf, own, stringAt, type Json } from '../../../objects/json.js';
import { parseJson } from '../../../objects/json-text.js';
import { describeRef, refOf, type KubeObject } from '../../../objects/object.js';
import { fromBase64, toBase64 } from '../../../objects/text.js';
import { noteLeaves } from '../../../secrets/ledger.js';
import type { HelmChart } from '../model/profile-schema.js';
import type { Scope } from '../model/scope.js';
import { bytesAt, follow } from './references.js';

export interface Login {
  readonly username: string;
  readonly password: string;
}

/** How to get into a chart's repository. */
export interface Access {
  readonly login?: Login;
  /** PEM */
  readonly authority?: string;
}

export async function readAccess(chart: HelmChart, url: URL, scope: Scope): Promise<Access> {
  const { credentials, ca, key } = chart.registryCredentialsConfig;
  const [secret = null, authority = null] = await Promise.all(
    [credentials, ca].map((reference) => reference && follow({ kind: 'Secret', ...reference }, scope)),
  );
  const login = secret ? loginIn(secret, key, url.host) : loginOfUrl(url);
  if (login) noteLeaves(scope.secrets, [login.password, toBase64(`${login.username}:${login.password}`)]);
  return { login, authority: bytesAt(authority, 'ca.crt')?.toString() };
}

function loginOfUrl({ username, password }: URL): Login | undefined {
  return username ? { username: decodeURIComponent(username), password: decodeURIComponent(password) } : undefined;
}

/** Of a Docker config, only this host's name and password are taken: its credential helpers are programs. */
function loginIn(secret: KubeObject, key: string, host: string): Login {
  const text = (name: string): string => bytesAt(secret, name)?.toString() ?? '';
  const config = text(key || '.dockerconfigjson');
  const entry = entriesOf(own(jsonIn(config), 'auths')).find(([address]) => hostOf(address) === hostOf(host))?.[1];
  const [, name, word] = /^([^:]*):([^]*)$/.exec(fromBase64(stringAt(entry, 'auth') ?? '')) ?? [];
  const username = name || stringAt(entry, 'username') || text('username');
  const password = word || stringAt(entry, 'password') || text('password');
  if (username && password) return { username, password };
  throw new KplanError('invalid-reference', `${describeRef(refOf(secret))} holds no login for ${host}`, {
    hint: 'Give it the keys username and password, or a .dockerconfigjson with that host.',
  });
}

function jsonIn(text: string): Json {
  try {
    return parseJson(text);
  } catch {
    return null;
  }
}

function hostOf(address: string): string {
  return address.replace(/^\w+:\/\/|\/.*/g, '').replace(/^(index|registry-1)\.(?=docker\.io$)/, '');
}
