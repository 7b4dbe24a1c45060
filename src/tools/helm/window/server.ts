// The window: a server on loopback that stands for a cluster. It takes nothing but plain reads, so nothing that is
// given its address can write.
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import type { RawRead } from '../../../cluster/cluster.js';
import { failure, NOT_FOUND, type Answer } from './answers.js';
import { questionIn } from './questions.js';

export interface Asker {
  /** Its User-Agent header. */
  readonly agent: string;
  readonly accept: string;
}

export type Answerer = (question: RawRead, asker: Asker) => Promise<Answer>;

interface Window {
  /** Its path is the only key to it. */
  readonly url: string;
  /** Takes that path out of a text. */
  readonly hideIn: (text: string) => string;
  /** Aborts, with the error as its reason, if a question could not be answered. */
  readonly failed: AbortSignal;
}

const ONLY_READS = 'kplan lets helm and its plugins get and list objects, and nothing else';

/** Lends a window, and closes it however `use` ends. */
export async function withWindow<T>(answer: Answerer, use: (window: Window) => Promise<T>): Promise<T> {
  const key = crypto.randomUUID().replaceAll('-', '');
  const failed = new AbortController();
  const server = http.createServer((request, response) => {
    const send = ({ code, text, contentType = 'application/json' }: Answer): void => {
      response.writeHead(code, { 'content-type': contentType, 'content-length': Buffer.byteLength(text) }).end(text);
    };
    answerTo(request, key, answer).then(send, (error: unknown) => {
      failed.abort(error);
      send(failure(500, 'kplan could not read the cluster'));
    });
  });
  // Helm may render for minutes between two requests, and would not retry on a connection that closed under it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const hideIn = (text: string): string => text.replaceAll(`http://${address}/${key}`, '').replaceAll(key, '');
  try {
    return await use({ url: `http://${address}/${key}`, hideIn, failed: failed.signal });
  } finally {
    server.close().closeAllConnections();
  }
}

async function answerTo(
  { method, url = '', headers }: http.IncomingMessage,
  key: string,
  answer: Answerer,
): Promise<Answer> {
  if (!url.startsWith(`/${key}/`)) return NOT_FOUND;
  if (method !== 'GET') return failure(405, ONLY_READS);
  const question = headers.upgrade === undefined ? questionIn(url.slice(key.length + 1)) : undefined;
  if (!question) return failure(403, ONLY_READS);
  return answer(question, { agent: headers['user-agent'] ?? '', accept: headers.accept ?? '' });
}
