import { hasCode, KplanError } from '../objects/errors.js';
import { gunzip } from '../objects/gzip.js';
import { listAt, own, stringAt, type Json } from '../objects/json.js';
import { parseJson } from '../objects/json-text.js';
import type { Status } from './cluster.js';
import type { RawReply } from './link.js';

export interface Reply {
  readonly code: number;
  readonly text: string;
  /** Undefined if the body is not JSON. */
  readonly json: Json | undefined;
  /** For a failure that the API server itself, not a proxy, put into words. */
  readonly status: Status | undefined;
  readonly warnings: readonly string[];
  readonly retryAfterMs: number | undefined;
}

/** Errors that come as HTTP 500 and yet depend only on the request, so that the real command will meet them too. */
const VERDICTS = new RegExp(
  [
    // Admission and conversion.
    'admission webhook',
    'failed calling webhook',
    'conversion webhook',
    'operation does not apply',
    'failed to allocate',
    // Server-side apply.
    'failed to create typed',
    'failed to create manager',
    'failed to (convert|merge|prune|compare)',
    'field not declared in schema',
    'duplicate entries for key',
    'associative list',
    // Strategic merge patches.
    'declared merge key',
    'setElementOrder',
    'unable to find api field',
    'merging an object in json',
    'invalid patch format',
    'list element types are not identical',
    'lists of lists are not supported',
    // Decoding and storage.
    'cannot (convert|unmarshal|restore)',
    'unrecognized type',
    'illegal base64 data',
    'quantities must match',
    'unable to parse quantity',
    'resourceVersion should not be set',
  ].join('|'),
);

/** Whether a refused dry run is the server's judgement of the request, and not a fault that may pass. */
export function isVerdict({ code, status }: Reply): boolean {
  if (!status) return false;
  // A webhook chooses the code of its denial.
  if (/^admission webhook .* denied the request/.test(status.message)) return true;
  return code === 500 ? VERDICTS.test(status.message) : code >= 400 && code < 500 && ![401, 408, 429].includes(code);
}

export function isSuccess({ code }: Reply): boolean {
  return code >= 200 && code < 300;
}

/** Throws a plain Error for a reply that was cut short: a reset can look like the end of the body. */
export function readReply({ status: code, headers, body }: RawReply, redact: (text: string) => string): Reply {
  const text = (headers['content-encoding'] === 'gzip' ? unzipped(body) : body).toString();
  const json = parsed(text);
  const claimsJson = headers['content-type']?.includes('json') || /^(\{|$)/.test(text);
  if (json === undefined && code < 300 && claimsJson) throw new Error('the reply was cut short');
  const wait = headers['retry-after'] ?? '';
  const waitMs = /^\d+$/.test(wait) ? Number(wait) * 1000 : Date.parse(wait) - Date.now();
  return {
    code,
    text: code < 300 ? text : redact(text),
    json,
    status: code >= 400 && own(json, 'kind') === 'Status' ? statusFrom(json, code, redact) : undefined,
    warnings: [...(headers.warning ?? '').matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)].map(([, quoted = '']) =>
      Buffer.from(quoted.replace(/\\(.)/g, '$1'), 'latin1').toString(),
    ),
    retryAfterMs: Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs),
  };
}

function unzipped(body: Buffer): Buffer {
  try {
    return gunzip(body, "the server's reply");
  } catch (error) {
    throw hasCode(error, 'damaged-data') ? new Error('the reply was cut short') : error;
  }
}

function parsed(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function statusFrom(json: Json | undefined, code: number, redact: (text: string) => string): Status {
  const text = (from: Json | undefined, field: string): string => redact(stringAt(from, field) ?? '');
  const [kind, name] = ['kind', 'name'].map((field) => stringAt(json, 'details', field));
  return {
    code,
    reason: text(json, 'reason'),
    message: text(json, 'message'),
    ...(kind && { kind }),
    ...(name && { name }),
    causes: listAt(json, 'details', 'causes').map((cause) => ({
      reason: text(cause, 'reason'),
      message: text(cause, 'message'),
      field: text(cause, 'field'),
    })),
  };
}

/** The error for a reply that is not what was asked for. `attempt` completes "cannot …". */
export function failureOf(reply: Reply, attempt: string): KplanError {
  const { code, status, text } = reply;
  // A page from a proxy or a login screen is of no use in a terminal.
  const excerpt = /^\s*[<{[]/.test(text) || code < 300 ? '' : text.trim().replace(/\s+/g, ' ').slice(0, 200);
  const said = status?.message || excerpt;
  const fail = (errorCode: string, hint: string): KplanError =>
    new KplanError(errorCode, `cannot ${attempt}: ${said ? `${said} (HTTP ${code})` : `HTTP ${code}`}`, { hint });
  if (code === 403 && status) return fail('forbidden', 'Use credentials with that permission, or ask for it.');
  if (code === 429) return fail('cluster-busy', 'The API server kept turning requests away. Try again later.');
  if (code >= 500) return fail('cluster-error', 'The API server, or a proxy before it, kept failing. Try again later.');
  if (status) return fail('request-refused', 'Check the names and selectors in the command.');
  const redirect = code >= 300 && code < 400 ? 'kplan follows no redirects. ' : '';
  return fail(
    'unexpected-reply',
    `${redirect}The answer is not a Kubernetes API server's; check the server's URL and any proxy before it.`,
  );
}
