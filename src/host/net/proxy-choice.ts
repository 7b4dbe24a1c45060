import net from 'node:net';
import { KplanError } from '../../objects/errors.js';
import type { Environment } from '../host.js';

const DEFAULT_PORTS: Readonly<Record<string, number>> = {
  'http:': 80,
  'https:': 443,
  'socks5:': 1080,
  'socks5h:': 1080,
};

/** Where a URL points, with an IPv6 address out of its brackets. */
export function addressOf(url: URL): { readonly host: string; readonly port: number } {
  return { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || DEFAULT_PORTS[url.protocol]) };
}

export function isLoopback(url: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
}

/** The kubeconfig's `proxy-url`, else what Go makes of HTTPS_PROXY, HTTP_PROXY and NO_PROXY. */
export function chooseProxy(server: URL, proxyUrl: string | undefined, env: Environment): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, "the kubeconfig's proxy-url");
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const name = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const exceptions = variable('NO_PROXY').toLowerCase().split(',');
  if (!variable(name) || isLoopback(server) || exceptions.some((entry) => excepts(entry.trim(), server))) {
    return undefined;
  }
  return parseProxy(variable(name), name);
}

function parseProxy(text: string, source: string): URL {
  const address = text.includes('://') ? text : `http://${text}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url && Object.hasOwn(DEFAULT_PORTS, url.protocol)) return url;
  // The text may hold a password, so it is not repeated.
  throw new KplanError('invalid-proxy', `${source} is not the URL of a proxy`, {
    hint: 'Write it like http://host:3128, https://host or socks5://host:1080.',
  });
}

/** One entry of NO_PROXY: `*`, a CIDR range, an address, a domain with its subdomains, or `.domain` for those alone. */
function excepts(entry: string, server: URL): boolean {
  const { host, port } = addressOf(server);
  if (entry === '*') return true;
  const [, network = '', bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (bits) return inRange(host, network, Number(bits));
  if (net.isIP(entry)) return inRange(host, entry);
  const [, written = '', onlyPort] = /^\[?(.*?)\]?(?::(\d+))?$/.exec(entry) ?? [];
  if (written === '' || (onlyPort && Number(onlyPort) !== port)) return false;
  if (net.isIP(written)) return inRange(host, written);
  const domain = written.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inRange(host: string, network: string, bits?: number): boolean {
  const [family, width] = net.isIPv6(host) ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  if (!net.isIP(host) || net.isIP(host) !== net.isIP(network) || (bits ?? 0) > width) return false;
  const range = new net.BlockList();
  range.addSubnet(network, bits ?? width, family);
  return range.check(host, family);
}
