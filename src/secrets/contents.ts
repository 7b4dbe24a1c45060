// What a Secret holds.
import { entriesOf, own } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { fromBase64 } from '../objects/text.js';
import { evidentSecretsIn } from './evident.js';
import { isSecretKey } from './keys.js';
import { textOf } from './span.js';

const SHORTEST_ENCODED = 16;
const PEM_BLOCK = /^-----BEGIN [A-Z ]+-----\r?\n[A-Za-z\d+/=\r\n]{100,}-----END [A-Z ]+-----\s*$/;

interface Content {
  readonly key: string;
  /** Decoded. */
  readonly text: string;
}

export function contentsOf(secret: KubeObject): Content[] {
  const given = (field: string): [string, string][] =>
    entriesOf(own(secret, field)).flatMap(([key, value]) => (value === null ? [] : [[key, String(value)]]));
  return [
    ...given('data').map(([key, value]) => ({ key, text: decoded(value) })),
    ...given('stringData').map(([key, text]) => ({ key, text })),
  ];
}

/** A manifest may hold plain text where base64 belongs. */
function decoded(value: string): string {
  const isEncoded = /^[A-Za-z\d+/\r\n]*=*\s*$/.test(value) && value.replace(/\s/g, '').length % 4 === 0;
  return isEncoded ? fromBase64(value) : value;
}

/** A Secret's values that are secret wherever else they turn up. A lone word under a key like `database` is not. */
export function travellingSecretsOf(secret: KubeObject): string[] {
  const texts = contentsOf(secret)
    .filter(({ key, text }) => isSecretKey(key) || !/^([a-z]{1,12}|\d{1,5})$/.test(text))
    .map(({ text }) => text);
  // Bytes that are not text are known only by their base64.
  const isBinary = texts.some((text) => text.includes('\ufffd'));
  const encoded = entriesOf(own(secret, 'data'))
    .map(([, value]) => String(value))
    .filter((value) => isBinary && value.length >= SHORTEST_ENCODED);
  return [...texts, ...texts.flatMap(secretsWithin), ...encoded];
}

/** Passwords inside a larger value: in a URL, or after a secret-like key in a config file. */
function secretsWithin(text: string): string[] {
  // A value that is one key and nothing else is found as a whole, and by its lines.
  if (PEM_BLOCK.test(text)) return [];
  return evidentSecretsIn(text).flatMap((span) => withDecoded(textOf(text, span)));
}

/** A password in a URL is escaped there, and may stand elsewhere as it is. */
export function withDecoded(part: string): string[] {
  if (!/%[\dA-F]{2}/i.test(part)) return [part];
  // Unlike decodeURIComponent, this does not throw at a stray percent sign.
  const plain = new URLSearchParams(`s=${part.replace(/[&+]/g, encodeURIComponent)}`).get('s');
  return plain ? [part, plain] : [part];
}
