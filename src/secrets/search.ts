// Looks for many strings at once, in time that grows with the text and not with their number.
import type { Span } from './span.js';

/** Every place in a text that holds one of the strings; at each start, every one that fits. */
type Search = (text: string) => Span[];

const HASH_BITS = 30;
const HASH_MASK = 2 ** HASH_BITS - 1;

/**
 * Strings shorter than `shortest` are left out. A rolling hash of that many characters finds where a string may start.
 * Many may start alike, as keys and tokens do, so only their lengths are tried there.
 */
export function searchFor(strings: Iterable<string>, shortest: number): Search {
  const shift = Math.ceil(HASH_BITS / shortest);
  const rolled = (hash: number, code: number): number => ((hash << shift) ^ code) & HASH_MASK;
  const hashAt = (text: string, start: number): number => {
    let hash = 0;
    for (let at = start; at < start + shortest; at++) hash = rolled(hash, text.charCodeAt(at));
    return hash;
  };

  const wanted = new Set<string>();
  const lengthsByStart = new Map<number, number[]>();
  const endings = new Set<number>();
  for (const string of strings) {
    if (string.length < shortest) continue;
    wanted.add(string);
    endings.add(hashAt(string, string.length - shortest));
    const start = hashAt(string, 0);
    const lengths = lengthsByStart.get(start);
    if (!lengths) lengthsByStart.set(start, [string.length]);
    else if (!lengths.includes(string.length)) lengths.push(string.length);
  }
  if (wanted.size === 0) return () => [];
  const { marks, unusedBits } = sieveOf([...lengthsByStart.keys()]);

  return (text) => {
    const found: Span[] = [];
    let hash = 0;
    for (let at = 0; at < text.length; at++) {
      hash = rolled(hash, text.charCodeAt(at));
      if (marks[Math.imul(hash, SCATTER) >>> unusedBits] === 0) continue;
      const start = at + 1 - shortest;
      const lengths = start < 0 ? undefined : lengthsByStart.get(hash);
      if (!lengths) continue;
      for (const length of lengths) {
        const end = start + length;
        const mayFit = end <= text.length && endings.has(hashAt(text, end - shortest));
        if (mayFit && wanted.has(text.slice(start, end))) found.push({ start, end });
      }
    }
    return found;
  };
}

/** Rules out nearly every place in a text, several times sooner than a Map would. */
interface Sieve {
  readonly marks: Uint8Array;
  /** The low bits of a scattered hash, which are no part of its index. */
  readonly unusedBits: number;
}

/** Spreads a hash over its high bits: 2^32 divided by the golden ratio. */
const SCATTER = 0x9e3779b1;
const SLOTS_PER_HASH = 128;

function sieveOf(hashes: readonly number[]): Sieve {
  const unusedBits = Math.clz32(hashes.length * SLOTS_PER_HASH);
  const marks = new Uint8Array(2 ** (32 - unusedBits));
  for (const hash of hashes) marks[Math.imul(hash, SCATTER) >>> unusedBits] = 1;
  return { marks, unusedBits };
}

/** Those of the strings that occur in any of the texts. */
export function occurringIn(texts: Iterable<string>, strings: readonly string[], shortest: number): Set<string> {
  const found = new Set<string>();
  if (strings.length === 0) return found;
  const search = searchFor(strings, shortest);
  for (const text of texts) for (const { start, end } of search(text)) found.add(text.slice(start, end));
  return found;
}
