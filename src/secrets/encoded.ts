import { fromBase64 } from '../objects/text.js';
import { merged, type Span } from './span.js';
import type { SecretFinder } from './text.js';

/** Base64, perhaps wrapped over lines. */
const ENCODED = /(?<![A-Za-z\d+/])(?:[A-Za-z\d+/]{60,80}\r?\n[ \t]{0,200}(?=[A-Za-z\d+/]))*[A-Za-z\d+/]+={0,2}/g;
const MAY_BE_ENCODED = /[A-Za-z\d+/]{12}/;
const SHORTEST_ENCODED = 12;

/** Also masks a stretch of base64, as a whole, if what it encodes holds a secret: `printf "user:%s" .password | b64enc`. */
export function seeingThroughBase64(find: SecretFinder): SecretFinder {
  return (text) => {
    const plain = find(text);
    if (!MAY_BE_ENCODED.test(text)) return plain;
    const encoded: Span[] = [];
    for (const { index, 0: run } of text.matchAll(ENCODED)) {
      if (run.length < SHORTEST_ENCODED) continue;
      const decoded = fromBase64(run);
      const isText = !decoded.includes('\ufffd');
      if (isText && find(decoded).length > 0) encoded.push({ start: index, end: index + run.length });
    }
    return encoded.length > 0 ? merged([...plain, ...encoded]) : plain;
  };
}
