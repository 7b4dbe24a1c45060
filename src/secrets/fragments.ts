// Parsers and validators quote the part of a value that they stumble on. This finds such parts in their messages.
import { generatedLinesOf } from './lines.js';
import { searchFor } from './search.js';
import { merged, type Span } from './span.js';

const SHORTEST_FRAGMENT = 4;
/** From this length a fragment counts even if it was cut out of the middle of a word. */
const SHORTEST_CUT = 6;
/** Longer secrets are files, full of ordinary words. The passwords and lines in them count by themselves. */
const LONGEST_SOURCE = 256;
const WORD = /[\p{L}\p{N}]+/gu;
const ORDINARY_WORD = /^([A-Za-z][a-z]+([A-Z][a-z]+)*|[A-Z]+|\d+|v\d\w*|[a-z]+(32|64))$/;

/** A place in a secret that holds a word of some message. */
interface SpanOfSecret extends Span {
  readonly secret: string;
}

/** For each message, where it quotes a part of a secret. They are taken together so that each secret is read once. */
export function fragmentsIn(messages: readonly string[], secrets: readonly string[]): Span[][] {
  const words = new Set(messages.flatMap((message) => message.match(WORD) ?? []));
  if (words.size === 0) return messages.map(() => []);
  const search = searchFor(words, SHORTEST_FRAGMENT);
  const sources = new Map<string, SpanOfSecret>();
  const short = secrets.flatMap((secret) => (secret.length <= LONGEST_SOURCE ? [secret] : generatedLinesOf(secret)));
  for (const secret of short) {
    for (const span of search(secret)) {
      const source = { ...span, secret };
      if (isTelling(source)) sources.set(secret.slice(span.start, span.end), source);
    }
  }
  return messages.map((message) => {
    const spans = [...message.matchAll(WORD)].flatMap(({ index, 0: word }) => {
      const source = sources.get(word);
      return source ? [widened({ start: index, end: index + word.length }, message, source)] : [];
    });
    return merged(spans);
  });
}

/** An ordinary word tells only if it is most of the secret. */
function isTelling({ secret, start, end }: SpanOfSecret): boolean {
  const word = secret.slice(start, end);
  if (ORDINARY_WORD.test(word)) return word.length * 2 > secret.length;
  const isWhole = !/[\p{L}\p{N}]/u.test(secret.charAt(start - 1) + secret.charAt(end));
  return isWhole || word.length >= SHORTEST_CUT;
}

/** As far to each side as the message goes on to agree with the secret. */
function widened(word: Span, message: string, { secret, start, end }: SpanOfSecret): Span {
  let before = 0;
  while (before < start && message[word.start - before - 1] === secret[start - before - 1]) before++;
  let after = 0;
  while (end + after < secret.length && message[word.end + after] === secret[end + after]) after++;
  return { start: word.start - before, end: word.end + after };
}
