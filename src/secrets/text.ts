// Finds known secrets inside other text.
import { searchFor } from './search.js';
import { merged, textOf, type Span } from './span.js';
import { locatorIn, marginsOf, SHORTEST_SKELETON, skeletonOf, spellingsOf } from './spellings.js';

/** Shorter text turns up by chance, so it is a secret only as a whole word. */
export const SHORTEST_EMBEDDED = 6;
const SHORTEST_WORD = 3;

/** Where a text holds secrets: in order, and without overlaps. */
export type SecretFinder = (text: string) => readonly Span[];

/** Finds secrets in each of their spellings, and by their letters and digits alone. */
export function finderFor(secrets: Iterable<string>): SecretFinder {
  const all = [...new Set(secrets)];
  const isShort = (secret: string): boolean => secret.trim().length < SHORTEST_EMBEDDED;
  const long = all.filter((secret) => !isShort(secret));
  const words = all.filter(isShort).map((secret) => secret.trim());
  const searchWords = searchFor(words, SHORTEST_WORD);
  const searchSpellings = searchFor(long.flatMap(spellingsOf), SHORTEST_EMBEDDED);
  const searchSkeletons = skeletonFinder(long);
  return (text) => {
    const exact = searchSpellings(text);
    const asWords = searchWords(text).filter((span) => isWholeWord(text, span));
    return merged([...exact, ...asWords, ...notAround(exact, searchSkeletons(text))]);
  };
}

function isWholeWord(text: string, { start, end }: Span): boolean {
  return !/[\w./-]/.test(text.charAt(start - 1)) && !/[\w/-]/.test(text.charAt(end));
}

interface LooseMatch {
  /** From the first letter or digit to the last. */
  readonly core: Span;
  /** With the marks at each end. Those are a guess where the secret is escaped. */
  readonly whole: Span;
}

function skeletonFinder(secrets: readonly string[]): (text: string) => LooseMatch[] {
  const bySkeleton = new Map(secrets.map((secret) => [skeletonOf(secret), secret.trim()]));
  if (bySkeleton.size === 0) return () => [];
  const search = searchFor(bySkeleton.keys(), SHORTEST_SKELETON);
  return (text) => {
    const skeleton = skeletonOf(text);
    const found = search(skeleton);
    if (found.length === 0) return [];
    const locate = locatorIn(text);
    return found.map((span) => ({
      core: locate(span, { leading: '', trailing: '' }),
      whole: locate(span, marginsOf(bySkeleton.get(textOf(skeleton, span)) ?? '')),
    }));
  };
}

/** An exact match knows where the secret ends, so a loose one of the same place adds nothing. */
function notAround(exact: readonly Span[], loose: readonly LooseMatch[]): Span[] {
  if (loose.length === 0) return [];
  const covering = merged(exact);
  let at = 0;
  return loose.flatMap(({ core, whole }) => {
    while ((covering[at + 1]?.start ?? Infinity) <= core.start) at++;
    const cover = covering[at];
    const isCovered = cover !== undefined && cover.start <= core.start && cover.end >= core.end;
    return isCovered ? [] : [whole];
  });
}
