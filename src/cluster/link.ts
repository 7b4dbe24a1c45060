import http from 'node:http';
import http2 from 'node:http2';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import pLimit from 'p-limit';
import { basicAuthorizationOf } from '../host/net/tunnel.js';
import { limitExceeded, LIMITS, mebibytes } from '../objects/limits.js';
import { dial, isForwarded, type Route } from './dial.js';

export interface Message {
  readonly method: string;
  /** With its query. */
  readonly path: string;
  readonly headers: http.OutgoingHttpHeaders;
  readonly body: Buffer | undefined;
  /** How long the server may be silent. */
  readonly patienceMs: number;
}

export interface RawReply {
  readonly status: number;
  readonly headers: http.IncomingHttpHeaders;
  readonly body: Buffer;
}

/** One HTTP/2 connection, or a pool of HTTP/1.1 ones. An idle link does not keep the process alive. */
export interface Link {
  send(message: Message): Promise<RawReply>;
  /** False once it takes no new requests, as after GOAWAY. */
  usable(): boolean;
  /** Lets requests under way finish. */
  retire(): void;
}

/** The server went silent. */
export class Stalled extends Error {}
/** The server never began on the request, so trying again is no sign of trouble. */
export class Unprocessed extends Error {}

const MIB = 1024 * 1024;
const HTTP1_CONNECTIONS = 16;
/** Ends a reply that trickles in for ever. */
const LONGEST_REPLY_MS = 300_000;

/** The link is destroyed when the route's signal aborts. */
export async function openLink(route: Route): Promise<Link> {
  const socket = await dial(route, ['h2', 'http/1.1']);
  return (socket as TLSSocket).alpnProtocol === 'h2' ? http2Link(socket, route) : http1Link(socket, route);
}

function http2Link(socket: Socket, { endpoint, signal }: Route): Link {
  const session = http2.connect(endpoint.server.origin, {
    createConnection: () => socket,
    // With the default 64 KB windows, a large reply waits out a round trip for each 64 KB.
    settings: { initialWindowSize: 16 * MIB, enablePush: false },
    // In megabytes. The default of 10 refuses streams while large definitions are being sent.
    maxSessionMemory: 1024,
  });
  const destroy = (): void => session.destroy();
  let lastProcessed = Infinity;
  signal.addEventListener('abort', destroy);
  session.on('connect', () => session.destroyed || session.setLocalWindowSize(64 * MIB));
  session.on('goaway', (_code, lastStream) => (lastProcessed = lastStream));
  session.on('close', () => signal.removeEventListener('abort', destroy));
  // Each stream reports the error for itself.
  session.on('error', () => {}).unref();
  return {
    usable: () => !session.closed && !session.destroyed,
    retire: () => session.close(),
    send: (message) =>
      exchange(message, ({ receive, fail }) => {
        if (session.closed) throw new Unprocessed('the server is closing the connection');
        const stream = session.request({ ...message.headers, ':method': message.method, ':path': message.path });
        const broken = (error: Error): void => {
          const unseen = stream.rstCode === http2.constants.NGHTTP2_REFUSED_STREAM || (stream.id ?? 0) > lastProcessed;
          fail(unseen ? new Unprocessed(error.message) : error);
        };
        stream.on('response', (headers) => receive(Number(headers[':status']), headers, stream));
        stream.on('error', broken).on('close', () => broken(new Error('the connection was closed')));
        if (message.body) stream.end(message.body);
        return () => stream.close(http2.constants.NGHTTP2_CANCEL);
      }),
  };
}

function http1Link(first: Socket, route: Route): Link {
  const { endpoint, signal } = route;
  const spare = [first.on('error', () => {}).unref()];
  const agent = Object.assign(new http.Agent({ keepAlive: true }), {
    createConnection(_options: unknown, done: (error: unknown, socket?: Socket) => void): void {
      const ready = spare.pop();
      if (ready && !ready.destroyed) done(null, ready);
      else dial(route, ['http/1.1']).then((socket) => done(null, socket), done);
    },
  });
  signal.addEventListener('abort', () => [agent, first].forEach((part) => part.destroy()));
  const limit = pLimit(HTTP1_CONNECTIONS);
  const login = isForwarded(endpoint) ? basicAuthorizationOf(endpoint.proxy) : undefined;
  const send = (message: Message): Promise<RawReply> =>
    exchange(message, ({ receive, fail }) => {
      signal.throwIfAborted();
      const request = http.request({
        agent,
        method: message.method,
        path: (isForwarded(endpoint) ? endpoint.server.origin : '') + message.path,
        headers: { ...message.headers, host: endpoint.server.host, ...(login && { 'proxy-authorization': login }) },
      });
      request.on('response', (response) => receive(response.statusCode ?? 0, response.headers, response));
      request.on('error', fail).end(message.body);
      return () => request.destroy();
    });
  // A connection that fails leaves the pool by itself.
  return { usable: () => true, retire: () => {}, send: (message) => limit(send, message) };
}

interface Listener {
  readonly receive: (status: number, headers: http.IncomingHttpHeaders, body: Readable) => void;
  readonly fail: (error: unknown) => void;
}

/** Collects one reply within the limits of time and size. `start` sends the request, and returns how to cancel it. */
function exchange({ path, patienceMs }: Message, start: (listener: Listener) => () => void): Promise<RawReply> {
  return new Promise((resolve, reject) => {
    const deadline = Date.now() + Math.max(LONGEST_REPLY_MS, patienceMs);
    const fail = (error: unknown): void => {
      clearTimeout(timer);
      reject(error);
    };
    const giveUp = (error: Error): void => {
      fail(error);
      cancel();
    };
    const receive: Listener['receive'] = (status, headers, body) => {
      const chunks: Buffer[] = [];
      let bytes = 0;
      body.on('error', fail).on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        bytes += chunk.length;
        if (bytes > LIMITS.decompressedBytes) giveUp(limitExceeded(path, mebibytes(LIMITS.decompressedBytes)));
        else if (Date.now() < deadline) timer.refresh();
      });
      body.on('end', () => {
        clearTimeout(timer);
        resolve({ status, headers, body: Buffer.concat(chunks) });
      });
    };
    const cancel = start({ receive, fail });
    const timer = setTimeout(() => giveUp(new Stalled(`no answer in ${patienceMs / 1000} s`)), patienceMs);
  });
}
