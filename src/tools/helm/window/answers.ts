// Replies in the API server's own form. Pure.
import type { RawAnswer } from '../../../cluster/cluster.js';
import { equal, type Json } from '../../../objects/json.js';
import { parseJson, stringifyJson } from '../../../objects/json-text.js';

export interface Answer extends RawAnswer {
  /** Plain JSON by default. */
  readonly contentType?: string;
}

const REASONS = { 403: 'Forbidden', 404: 'NotFound', 405: 'MethodNotAllowed', 500: 'InternalError' } as const;

export function found(body: Json): Answer {
  return { code: 200, text: stringifyJson(body) };
}

export function failure(code: keyof typeof REASONS, message: string): Answer {
  const status = { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, reason: REASONS[code], message };
  return { code, text: stringifyJson(status) };
}

export const NOT_FOUND = failure(404, 'the server could not find the requested resource');

/** An object that came in a list has its keys in another order. */
export function isSameAnswer(one: RawAnswer, other: RawAnswer): boolean {
  if (one.code !== other.code) return false;
  return one.text === other.text || (one.code === 200 && equal(parseJson(one.text), parseJson(other.text)));
}
