import diffSequencesModule from '@jest/diff-sequences';
import { addTo, type Group } from './grouping.js';

type DiffSequences = (
  aLength: number,
  bLength: number,
  isCommon: (a: number, b: number) => boolean,
  found: (length: number, a: number, b: number) => void,
) => void;
// The package is CommonJS with a default export, which bundlers and Node unwrap differently.
const imported: unknown = diffSequencesModule;
const diffSequences = (
  typeof imported === 'function' ? imported : (imported as { default: unknown }).default
) as DiffSequences;

/** An index on each side, of two equal items. */
export type Match = readonly [number, number];

/** Myers' algorithm is quadratic on shuffled input, so it gets this many comparisons for each item. */
const WORK_PER_ITEM = 100;
const LEAST_WORK = 200_000;

class TooMuchWork extends Error {}

/** A long common subsequence, in order; the longest, unless finding that would take more than linear time. */
export function alignSequences(a: readonly string[], b: readonly string[]): Match[] {
  // Items that only one side has can never match; dropping them first makes rewrites cheap.
  const inA = new Set(a);
  const inB = new Set(b);
  const left = a.flatMap((item, index) => (inB.has(item) ? [index] : []));
  const right = b.flatMap((item, index) => (inA.has(item) ? [index] : []));
  const matches: Match[] = [];
  let work = LEAST_WORK + WORK_PER_ITEM * (left.length + right.length);
  try {
    diffSequences(
      left.length,
      right.length,
      (i, j) => {
        if (--work < 0) throw new TooMuchWork();
        return a[left[i] ?? 0] === b[right[j] ?? 0];
      },
      (length, i, j) => {
        for (let at = 0; at < length; at++) matches.push([left[i + at] ?? 0, right[j + at] ?? 0]);
      },
    );
    return matches;
  } catch (error) {
    if (error instanceof TooMuchWork) return alignByOccurrence(a, b);
    throw error;
  }
}

/** Matches the nth occurrence of an item with its nth on the other side, then keeps the longest ascending run. */
function alignByOccurrence(a: readonly string[], b: readonly string[]): Match[] {
  const indexes = new Map<string, Group<number>>();
  for (let index = b.length - 1; index >= 0; index--) {
    const item = b[index] ?? '';
    addTo(indexes, item, index);
  }
  interface Link {
    readonly match: Match;
    readonly earlier: Link | undefined;
  }
  // For each length, the ascending run of that length that ends lowest.
  const tails: Link[] = [];
  a.forEach((item, index) => {
    const other = indexes.get(item)?.pop();
    if (other === undefined) return;
    let low = 0;
    let high = tails.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((tails[middle]?.match[1] ?? 0) < other) low = middle + 1;
      else high = middle;
    }
    tails[low] = { match: [index, other], earlier: tails[low - 1] };
  });
  const matches: Match[] = [];
  for (let link = tails.at(-1); link; link = link.earlier) matches.push(link.match);
  return matches.reverse();
}

export interface DiffLine {
  readonly sign: ' ' | '-' | '+';
  readonly text: string;
}

/** Every line of both sides, once; within a change, removals come first. */
export function diffLines(before: readonly string[], after: readonly string[]): DiffLine[] {
  const lines: DiffLine[] = [];
  let was = 0;
  let is = 0;
  for (const [oldMatch, newMatch] of [...alignSequences(before, after), [before.length, after.length] as const]) {
    while (was < oldMatch) lines.push({ sign: '-', text: before[was++] ?? '' });
    while (is < newMatch) lines.push({ sign: '+', text: after[is++] ?? '' });
    if (was < before.length) lines.push({ sign: ' ', text: before[was] ?? '' });
    was++;
    is++;
  }
  return lines;
}
