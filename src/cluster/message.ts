// A request as it goes on the wire. This is the one place that makes one, and so keeps the promise never to write.
import { isLoopback } from '../host/net/proxy-choice.js';
import { KplanError } from '../objects/errors.js';
import type { Json } from '../objects/json.js';
import { stringifyJson } from '../objects/json-text.js';
import type { Message } from './link.js';
import type { Settings } from './settings.js';

export interface Request {
  /** Unescaped: no segment can alter the URL. */
  readonly segments: readonly string[];
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly accept?: string;
  /** Absent for a GET. */
  readonly write?: { readonly method: 'POST' | 'PUT' | 'PATCH'; readonly contentType: string; readonly body: Json };
}

const READ_PATIENCE_MS = 15_000;
/** Webhooks may be slow, but the server gives up on a write by itself after 34 seconds. */
const WRITE_PATIENCE_MS = 40_000;

export function messageFor(request: Request, { endpoint, actAs }: Settings, timeoutMs: number | undefined): Message {
  const { segments, query, accept = 'application/json', write } = request;
  if (write && !['POST', 'PUT', 'PATCH'].includes(write.method)) throw new Error(`${write.method} is never sent`);
  const parameters = Object.entries({ ...query, ...(write && { dryRun: 'All' }) });
  const search = new URLSearchParams(parameters.filter((entry): entry is [string, string] => !!entry[1])).toString();
  const path = [endpoint.server.pathname.replace(/\/+$/, ''), ...segments.map(escapeSegment)].join('/');
  const body = write && Buffer.from(stringifyJson(write.body));
  // On one machine, compressing costs more than it saves.
  const compress = !endpoint.disableCompression && (!!endpoint.proxy || !isLoopback(endpoint.server));
  const asBytes = (text: string): string => Buffer.from(text).toString('latin1');
  return {
    method: write?.method ?? 'GET',
    path: search ? `${path}?${search}` : path,
    headers: {
      accept,
      'user-agent': 'kplan',
      ...Object.fromEntries(Object.entries(actAs).map(([name, values]) => [name, values.map(asBytes)])),
      ...(compress && { 'accept-encoding': 'gzip' }),
      ...(body && { 'content-type': write.contentType, 'content-length': body.length }),
    },
    body,
    patienceMs: timeoutMs || (write ? WRITE_PATIENCE_MS : READ_PATIENCE_MS),
  };
}

/** The server decodes a path before it splits it, so escaping is not enough for these. client-go refuses them too. */
function escapeSegment(segment: string): string {
  if (!/^\.{0,2}$|[/%]|\p{Surrogate}/u.test(segment)) return encodeURIComponent(segment);
  throw new KplanError('invalid-name', `${JSON.stringify(segment)} cannot be a name in Kubernetes`, {
    hint: 'A name may not be empty, "." or "..", nor contain "/" or "%".',
  });
}
