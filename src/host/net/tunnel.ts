import { once } from 'node:events';
import type { Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { KplanError } from '../../objects/errors.js';
import { toBase64 } from '../../objects/text.js';
import { addressOf } from './proxy-choice.js';

const LONGEST_REPLY = 16_384;

/** The user and password written in a URL. */
export function loginOf(url: URL | undefined): readonly [string, string] | undefined {
  return url?.username || url?.password ? [unescape(url.username), unescape(url.password)] : undefined;
}

export function basicAuthorizationOf(url: URL | undefined): string | undefined {
  const login = loginOf(url);
  return login && `Basic ${toBase64(login.join(':'))}`;
}

/** Asks the proxy at the other end of `socket` to join it to the server. */
export function openTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  return proxy.protocol.startsWith('socks') ? socksTunnel(socket, proxy, server) : httpTunnel(socket, proxy, server);
}

async function httpTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const target = `${server.hostname}:${addressOf(server).port}`;
  const authorization = basicAuthorizationOf(proxy);
  const login = authorization ? `Proxy-Authorization: ${authorization}\r\n` : '';
  socket.write(`CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\n${login}\r\n`);
  let reply = '';
  while (!reply.endsWith('\r\n\r\n') && reply.length < LONGEST_REPLY) reply += (await take(socket, 1)).toString();
  const status = /^HTTP\/1\.\d (\d{3})/.exec(reply)?.[1];
  if (status !== '200') throw refusal(proxy, status ? `answered ${status}` : 'does not speak HTTP');
}

const SOCKS = { version: 5, noLogin: 0, password: 2, passwordVersion: 1, connect: 1, hostName: 3, success: 0 };
/** By the type of an address: IPv4 and IPv6. A host name gives its own length. */
const ADDRESS_BYTES: Readonly<Record<number, number>> = { 1: 4, 4: 16 };
const PORT_BYTES = 2;

/** RFC 1928, with RFC 1929's passwords. The proxy resolves the name. */
async function socksTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const withLength = (text: string): number[] => [Buffer.byteLength(text), ...Buffer.from(text)];
  const ask = (bytes: readonly number[], replyLength: number): Promise<Buffer> => {
    socket.write(Buffer.from(bytes));
    return take(socket, replyLength);
  };
  const login = loginOf(proxy);
  const methods = login ? [SOCKS.noLogin, SOCKS.password] : [SOCKS.noLogin];
  const [version, method] = await ask([SOCKS.version, methods.length, ...methods], 2);
  if (version !== SOCKS.version) throw refusal(proxy, 'does not speak SOCKS5');
  if (method !== SOCKS.noLogin) {
    if (!login || method !== SOCKS.password) throw refusal(proxy, 'refused the login');
    const [, status] = await ask([SOCKS.passwordVersion, ...login.flatMap(withLength)], 2);
    if (status !== SOCKS.success) throw refusal(proxy, 'refused the login');
  }
  const { host, port } = addressOf(server);
  const request = [SOCKS.version, SOCKS.connect, 0, SOCKS.hostName, ...withLength(host), port >> 8, port & 0xff];
  const [, result, , addressType = 0, firstByte = 0] = await ask(request, 5);
  if (result !== SOCKS.success) throw refusal(proxy, `could not connect (SOCKS5 reply ${result})`);
  // The reply ends with the address that the proxy bound, of which one byte has been read.
  const addressBytes = ADDRESS_BYTES[addressType] ?? 1 + firstByte;
  await take(socket, addressBytes - 1 + PORT_BYTES);
}

/** Exactly so many bytes, leaving what follows in the socket. */
async function take(socket: Socket, length: number): Promise<Buffer> {
  const bytes: number[] = [];
  while (bytes.length < length) {
    const byte = socket.read(1) as Buffer | null;
    if (byte) {
      bytes.push(...byte);
      continue;
    }
    if (socket.readableEnded || socket.destroyed) throw new Error('the proxy closed the connection');
    const waiting = new AbortController();
    const events = ['readable', 'close'].map((event) => once(socket, event, { signal: waiting.signal }));
    await Promise.race(events).finally(() => waiting.abort());
  }
  return Buffer.from(bytes);
}

function refusal(proxy: URL, fault: string): KplanError {
  return new KplanError('proxy-refused', `the proxy at ${proxy.host} ${fault}`, {
    hint: "Check the kubeconfig's proxy-url, or HTTPS_PROXY and NO_PROXY.",
  });
}
