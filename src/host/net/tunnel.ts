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

/** RFC 1928, with RFC 1929's passwords. The proxy resolves the name. */
async function socksTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const [NO_LOGIN, PASSWORD] = [0, 2];
  const counted = (text: string): number[] => [Buffer.byteLength(text), ...Buffer.from(text)];
  const ask = (bytes: readonly number[], replyLength: number): Promise<Buffer> => {
    socket.write(Buffer.from(bytes));
    return take(socket, replyLength);
  };
  const login = loginOf(proxy);
  const [version, method] = await ask(login ? [5, 2, NO_LOGIN, PASSWORD] : [5, 1, NO_LOGIN], 2);
  if (version !== 5) throw refusal(proxy, 'does not speak SOCKS5');
  if (method !== NO_LOGIN) {
    const accepted = login && method === PASSWORD && (await ask([1, ...login.flatMap(counted)], 2))[1] === 0;
    if (!accepted) throw refusal(proxy, 'refused the login');
  }
  const { host, port } = addressOf(server);
  const [, result, , addressType, first = 0] = await ask([5, 1, 0, 3, ...counted(host), port >> 8, port & 0xff], 5);
  if (result !== 0) throw refusal(proxy, `could not connect (SOCKS5 reply ${result})`);
  // The rest of the address that the proxy bound, and its port.
  await take(socket, (addressType === 1 ? 3 : addressType === 4 ? 15 : first) + 2);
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
