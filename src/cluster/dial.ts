import { once } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';
import type { Environment } from '../host/host.js';
import { isUntrusted, systemAuthorities } from '../host/net/authorities.js';
import { addressOf } from '../host/net/proxy-choice.js';
import { openTunnel } from '../host/net/tunnel.js';
import { KplanError, messageOf, systemCodeOf } from '../objects/errors.js';
import type { Endpoint } from './endpoint.js';
import type { ClientCertificate } from './exec-plugin.js';

export interface Route {
  readonly endpoint: Endpoint;
  readonly certificate: ClientCertificate | undefined;
  readonly env: Environment;
  readonly signal: AbortSignal;
  readonly timeoutMs: number;
}

const REASONS: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'connection refused',
  ENOTFOUND: 'no such host',
  EAI_AGAIN: 'the name could not be resolved',
  EHOSTUNREACH: 'no route to the host',
  ENETUNREACH: 'no route to the network',
  ERR_SSL_WRONG_VERSION_NUMBER: 'it does not speak TLS',
};

/** The server's URL without a password. */
export function describeServer({ server }: Endpoint): string {
  return server.origin + server.pathname.replace(/\/+$/, '');
}

export function unreachable(endpoint: Endpoint, reason: string, cause?: unknown): KplanError {
  const via = endpoint.proxy ? ` through the proxy at ${endpoint.proxy.host}` : '';
  return new KplanError('cluster-unreachable', `cannot reach ${describeServer(endpoint)}${via}: ${reason}`, {
    hint: 'Check that the cluster is up, that the context is the one you mean, and any VPN or proxy.',
    cause,
  });
}

/** Plain HTTP goes to an HTTP proxy as requests with whole URLs, not through a tunnel. */
export function isForwarded({ server, proxy }: Endpoint): boolean {
  return server.protocol === 'http:' && !!proxy?.protocol.startsWith('http');
}

/** A connection ready for HTTP. A KplanError is final; after any other error a new attempt may succeed. */
export async function dial(route: Route, protocols: readonly string[]): Promise<net.Socket> {
  const { endpoint, signal, timeoutMs } = route;
  const { server, proxy } = endpoint;
  signal.throwIfAborted();
  let socket = net.connect({ ...addressOf(proxy ?? server), noDelay: true, autoSelectFamily: true });
  const abort = (): void => void socket.destroy(new Error('aborted'));
  const timeout = unreachable(endpoint, `no answer in ${timeoutMs / 1000} s`);
  const timer = setTimeout(() => socket.destroy(timeout), timeoutMs);
  const secure = async (name: string, options: tls.ConnectionOptions): Promise<void> => {
    socket = tls.connect({
      ...options,
      // The TLS socket reports the errors of the one under it.
      socket: socket.on('error', () => {}),
      host: name,
      servername: net.isIP(name) ? undefined : name,
      checkServerIdentity: (_host, certificate) => tls.checkServerIdentity(name, certificate),
    });
    await once(socket, 'secureConnect');
  };
  signal.addEventListener('abort', abort);
  try {
    const secureContext = server.protocol === 'https:' ? contextFor(route) : undefined;
    await once(socket, 'connect');
    if (proxy?.protocol === 'https:') await secure(addressOf(proxy).host, { ca: proxyAuthorities(route) });
    if (proxy && !isForwarded(endpoint)) await openTunnel(socket, proxy, server);
    if (secureContext) {
      const options = { secureContext, rejectUnauthorized: !endpoint.insecure, ALPNProtocols: [...protocols] };
      await secure(endpoint.serverName ?? addressOf(server).host, options);
    }
    return socket;
  } catch (error) {
    socket.on('error', () => {}).destroy();
    signal.throwIfAborted();
    throw explained(error, endpoint);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
  }
}

function contextFor({ endpoint, certificate, env }: Route): tls.SecureContext {
  const ca = endpoint.insecure ? [] : (endpoint.authority ?? systemAuthorities(env));
  try {
    // Go trusts whatever is in the bundle, an intermediate too.
    return tls.createSecureContext({ ...certificate, ca, allowPartialTrustChain: true } as tls.SecureContextOptions);
  } catch (cause) {
    throw new KplanError('credentials-failed', `cannot use the client certificate and key: ${messageOf(cause)}`, {
      hint: 'Check that both are PEM, and that they belong together.',
    });
  }
}

function proxyAuthorities({ endpoint, env }: Route): string[] {
  return [...systemAuthorities(env), ...(endpoint.authority ? [endpoint.authority] : [])];
}

function explained(error: unknown, endpoint: Endpoint): unknown {
  const code = systemCodeOf(error) ?? '';
  if (error instanceof KplanError || code === 'ECONNRESET' || code === 'EPIPE') return error;
  if (!isUntrusted(error)) return unreachable(endpoint, REASONS[code] ?? messageOf(error), error);
  return new KplanError('cluster-untrusted', `cannot trust ${describeServer(endpoint)}: ${messageOf(error)}`, {
    hint: "Check the kubeconfig's certificate-authority and tls-server-name.",
    cause: error,
  });
}
