import { closest, distance } from 'fastest-levenshtein';

/** The candidate that `word` is probably a slip for. */
export function suggest(word: string, candidates: readonly string[]): string | undefined {
  const nearest = candidates.length > 0 ? closest(word, candidates) : undefined;
  return nearest !== undefined && distance(word, nearest) <= Math.max(2, word.length / 4) ? nearest : undefined;
}
