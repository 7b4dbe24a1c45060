import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import type { ObjectName, ResourceType } from '../cluster/cluster.js';
import { credentialsFor } from '../cluster/credentials.js';
import { dial, isForwarded } from '../cluster/dial.js';
import type { Settings } from '../cluster/settings.js';
import { readAll } from '../host/files.js';
import type { Host } from '../host/host.js';
import { withTimeLimit } from '../host/time-limit.js';
import { KplanError } from '../objects/errors.js';
import { stringAt, type Json } from '../objects/json.js';
import { parseJson, stringifyJson } from '../objects/json-text.js';
import type { KubeObject } from '../objects/object.js';

export interface Call extends Partial<ObjectName> {
  readonly method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  readonly type: Pick<ResourceType, 'apiVersion' | 'resource'>;
  readonly subresource?: string;
  readonly query?: Readonly<Record<string, string>>;
  readonly accept?: string;
  readonly body?: Json;
}

/** The management cluster, for what the read-only client cannot do: watches, and the controller's own writes. */
export interface Api {
  /** Null where there is no such object to get or delete. Any other refusal throws. */
  send(call: Call, signal: AbortSignal): Promise<KubeObject | null>;
  /** The lines of a watch, until the server ends it. */
  stream(call: Call, signal: AbortSignal): AsyncIterable<Json>;
}

/** All that kplan ever writes. */
const WRITABLE = ['planreports', 'configmaps', 'secrets', 'leases'];
const DIAL_MS = 10_000;
const CALL_MS = 40_000;

/** One connection for each call: they are few, and a dead connection then costs only its own. */
export function openApi(settings: Settings, host: Host): Api {
  const { endpoint, actAs } = settings;
  const credentials = credentialsFor(settings.identity, host);

  const open = async (call: Call, signal: AbortSignal): Promise<IncomingMessage> => {
    if (call.method !== 'GET' && !WRITABLE.includes(call.type.resource)) {
      throw new Error(`the controller never writes ${call.type.resource}`);
    }
    const credential = await credentials.current();
    const { authorization, certificate } = credential;
    const socket = await dial({ endpoint, certificate, env: host.env, signal, timeoutMs: DIAL_MS }, ['http/1.1']);
    const body = call.body === undefined ? undefined : Buffer.from(stringifyJson(call.body));
    const origin = isForwarded(endpoint) ? endpoint.server.origin : '';
    const prefix = endpoint.server.pathname.replace(/\/+$/, '');
    const request = http.request({
      createConnection: () => socket.setKeepAlive(true, 30_000),
      method: call.method,
      path: origin + prefix + pathOf(call),
      headers: {
        host: endpoint.server.host,
        accept: call.accept ?? 'application/json',
        'user-agent': 'kplan-controller',
        ...(actAs as Record<string, string[]>),
        ...(authorization && { authorization }),
        ...(body && { 'content-type': 'application/json', 'content-length': body.length }),
      },
      signal,
    });
    // Once there is a response, a failure reaches us through that.
    request.on('error', () => {}).end(body);
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    if (response.statusCode === 401) await credentials.renew(credential);
    return response;
  };

  return {
    send(call, signal) {
      const error = new KplanError('cluster-unreachable', `no answer to ${call.method} ${pathOf(call)}`);
      return withTimeLimit({ signal }, { ms: CALL_MS, error }, async (timed) => {
        const response = await open(call, timed.signal);
        const { statusCode = 0 } = response;
        const isAbsent = statusCode === 404 && call.name && (call.method === 'GET' || call.method === 'DELETE');
        if (statusCode >= 300 && !isAbsent) throw await refusal(call, response);
        const text = (await readAll(response, pathOf(call))).toString();
        return isAbsent ? null : (parseJson(text) as KubeObject);
      });
    },
    async *stream(call, signal) {
      const response = await open(call, signal);
      if (response.statusCode !== 200) throw await refusal(call, response);
      let rest = '';
      for await (const chunk of response.setEncoding('utf8')) {
        const lines = (rest + String(chunk)).split('\n');
        rest = lines.pop() ?? '';
        yield* lines.filter(Boolean).map(parseJson);
      }
    },
  };
}

function pathOf({ method, type, namespace, name, subresource, query }: Call): string {
  const root = `/${type.apiVersion.includes('/') ? 'apis' : 'api'}/${type.apiVersion}`;
  const segments = [...(namespace ? ['namespaces', namespace] : []), type.resource, name, subresource];
  const encoded = segments.flatMap((segment) => (segment ? encodeURIComponent(segment) : []));
  const sendsObject = method === 'POST' || method === 'PUT';
  const search = new URLSearchParams({ ...query, ...(sendsObject && { fieldManager: 'kplan' }) }).toString();
  return [root, ...encoded].join('/') + (search && `?${search}`);
}

async function refusal(call: Call, response: IncomingMessage): Promise<KplanError> {
  const text = (await readAll(response, pathOf(call))).toString();
  const message = text.startsWith('{') ? stringAt(parseJson(text), 'message') : text.slice(0, 200);
  const code = { 403: 'forbidden', 409: 'write-conflict' }[response.statusCode ?? 0] ?? 'request-failed';
  return new KplanError(code, `${call.method} ${call.type.resource}: HTTP ${response.statusCode}: ${message}`);
}
