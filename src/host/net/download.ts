// Fetches a manifest named by a URL. Node's fetch would ignore HTTPS_PROXY, which kubectl obeys.
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import tls from 'node:tls';
import { KplanError, messageOf } from '../../objects/errors.js';
import { readAll } from '../files.js';
import type { Host } from '../host.js';
import { isUntrusted, systemAuthorities } from './authorities.js';
import { addressOf, chooseProxy } from './proxy-choice.js';
import { basicAuthorizationOf, openTunnel } from './tunnel.js';

const MOST_REDIRECTS = 10;
const IDLE_MS = 30_000;

/** Without the password and the query, where tokens go. */
export function publicUrl(url: string): string {
  return url.replace(/\/\/[^/]*@/, '//').replace(/[?#].*/s, '');
}

/** These hold only for the URL's own origin, and not for another that it redirects to. */
export interface Login {
  /** The header's value. */
  readonly authorization?: string;
  /** PEM */
  readonly authority?: string;
  readonly insecure?: boolean;
  /** The media types to ask for. */
  readonly accept?: string;
}

/** The cause of a failed download, where the server has answered. */
export class HttpRefusal extends Error {
  readonly status: number;
  /** Its WWW-Authenticate header. */
  readonly challenge: string;

  constructor({ statusCode = 0, statusMessage, headers }: http.IncomingMessage) {
    super(`the server answered ${statusCode} ${statusMessage}`);
    this.status = statusCode;
    this.challenge = headers['www-authenticate'] ?? '';
  }
}

export async function download(address: string, host: Host, login: Login = {}): Promise<Buffer> {
  const sockets: net.Socket[] = [];
  const close = (): void => sockets.forEach((socket) => socket.destroy(new Error('cancelled')));
  host.signal.addEventListener('abort', close);
  try {
    let url = new URL(address);
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const response = await get(url, url.origin === new URL(address).origin ? login : {}, host, sockets);
      const { statusCode = 0, headers } = response;
      if (statusCode === 200) return await readAll(response, publicUrl(address));
      if (statusCode < 300 || statusCode >= 400 || !headers.location) {
        throw new HttpRefusal(response);
      }
      url = new URL(headers.location, url);
    }
    throw new Error('too many redirects');
  } catch (error) {
    host.signal.throwIfAborted();
    if (error instanceof KplanError) throw error;
    throw new KplanError('download-failed', `cannot read ${publicUrl(address)}: ${messageOf(error)}`, {
      hint: isUntrusted(error) ? 'Name its certificate authority in SSL_CERT_FILE or SSL_CERT_DIR.' : 'Check the URL.',
      cause: error,
    });
  } finally {
    host.signal.removeEventListener('abort', close);
    close();
  }
}

async function get(url: URL, login: Login, { env }: Host, sockets: net.Socket[]): Promise<http.IncomingMessage> {
  const watched = (socket: net.Socket): net.Socket => {
    sockets.push(socket.on('error', () => {}));
    return socket.setTimeout(IDLE_MS, () => socket.destroy(new Error('no answer')));
  };
  const secured = (socket: net.Socket, to: URL): net.Socket => {
    const { host } = addressOf(to);
    if (to.protocol !== 'https:') return socket;
    const own = to === url ? login : {};
    const trust = { ca: own.authority ?? systemAuthorities(env), rejectUnauthorized: !own.insecure };
    return watched(tls.connect({ socket, host, servername: net.isIP(host) ? undefined : host, ...trust }));
  };
  const proxy = chooseProxy(url, undefined, env);
  const plain = watched(net.connect(addressOf(proxy ?? url)));
  await once(plain, 'connect');
  const first = secured(plain, proxy ?? url);
  if (proxy) await openTunnel(first, proxy, url);
  const socket = proxy ? secured(first, url) : first;
  const authorization = login.authorization ?? basicAuthorizationOf(url);
  const headers = {
    host: url.host,
    ...(authorization && { authorization }),
    ...(login.accept && { accept: login.accept }),
  };
  return new Promise((resolve, reject) => {
    http.get({ path: url.pathname + url.search, headers, createConnection: () => socket }, resolve).on('error', reject);
  });
}
