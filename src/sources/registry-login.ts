// The name and password for a chart repository or a registry.
import { unescape } from 'node:querystring';
import { KplanError } from '../objects/errors.js';
import { entriesOf, own, stringAt, type Json } from '../objects/json.js';
import { parseJson } from '../objects/json-text.js';
import { describeRef, refOf, type KubeObject } from '../objects/object.js';
import { bytesAt } from '../objects/secret.js';
import { fromBase64, toBase64 } from '../objects/text.js';

export interface RegistryLogin {
  readonly username: string;
  readonly password: string;
}

/** A `%` that begins no escape stands for itself. */
export function loginOfUrl({ username, password }: URL): RegistryLogin | undefined {
  return username ? { username: unescape(username), password: unescape(password) } : undefined;
}

/** As HTTP's basic authentication and a Docker config write it. */
export function encodedLogin({ username, password }: RegistryLogin): string {
  return toBase64(`${username}:${password}`);
}

/**
 * Reads a Secret with the keys `username` and `password`, or with a Docker config under `configKey`. Of that, only this
 * host's name and password are taken: its credential helpers are programs.
 */
export function loginIn(secret: KubeObject, configKey: string, host: string): RegistryLogin {
  const textAt = (key: string): string => bytesAt(secret, key)?.toString() ?? '';
  const logins = entriesOf(own(jsonIn(textAt(configKey || '.dockerconfigjson')), 'auths'));
  const forHost = logins.find(([address]) => hostOf(address) === hostOf(host))?.[1];
  const [, encodedName, encodedPassword] = /^([^:]*):([^]*)$/.exec(fromBase64(stringAt(forHost, 'auth') ?? '')) ?? [];
  const username = encodedName || stringAt(forHost, 'username') || textAt('username');
  const password = encodedPassword || stringAt(forHost, 'password') || textAt('password');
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
