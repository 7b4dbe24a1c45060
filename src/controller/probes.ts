import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { KplanError, messageOf } from '../objects/errors.js';
import type { Metrics } from './metrics.js';

export interface Address {
  /** Every interface if absent. */
  readonly host?: string;
  readonly port: number;
}

/** Serves /healthz, /readyz and /metrics. */
export async function serveProbes(
  address: Address,
  metrics: Metrics,
  isReady: () => boolean,
): Promise<{ port: number; close(): void }> {
  const answer = async (path: string | undefined): Promise<[number, string, string?]> => {
    if (path === '/metrics') return [200, await metrics.registry.metrics(), metrics.registry.contentType];
    if (path === '/readyz' && !isReady()) return [503, 'not ready\n'];
    return path === '/readyz' || path === '/healthz' ? [200, 'ok\n'] : [404, 'not found\n'];
  };
  const server = http.createServer((request, response) => {
    answer(request.url?.split('?')[0]).then(
      ([status, body, type = 'text/plain']) => response.writeHead(status, { 'content-type': type }).end(body),
      () => response.writeHead(500).end(),
    );
  });
  await once(server.listen(address), 'listening').catch((cause: unknown) => {
    throw new KplanError('cannot-listen', messageOf(cause), { hint: 'Choose another address with --listen.', cause });
  });
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}
