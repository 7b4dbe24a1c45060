import type { DiffLine } from '../../objects/sequence-diff.js';
import { clipped } from '../visible.js';

/** How much of a changed line is shown. */
export const CHANGED_WIDTH = 400;
const SHARED_WIDTH = 40;

/** Runs of changed lines with their context, as [start, end) indexes. Runs at most `bridge` lines apart are joined. */
export function hunksOf(lines: readonly DiffLine[], context: number, bridge = 0): [number, number][] {
  const hunks: [number, number][] = [];
  lines.forEach(({ sign }, index) => {
    if (sign === ' ') return;
    const start = Math.max(0, index - context);
    const end = Math.min(lines.length, index + context + 1);
    const last = hunks.at(-1);
    if (last && start <= last[1] + bridge) last[1] = end;
    else hunks.push([start, end]);
  });
  return hunks;
}

/** How many characters two texts share at their start, and how many more at their end. */
function commonEnds(a: string, b: string): [number, number] {
  const shorter = Math.min(a.length, b.length);
  let start = 0;
  let end = 0;
  while (start < shorter && a[start] === b[start]) start++;
  while (end < shorter - start && a[a.length - 1 - end] === b[b.length - 1 - end]) end++;
  // Never cut a surrogate pair in two.
  if (/[\ud800-\udbff]/.test(a.charAt(start - 1))) start--;
  if (/[\udc00-\udfff]/.test(a.charAt(a.length - end))) end--;
  return [start, end];
}

/** Two long lines without most of what they share, so that clipping never takes the difference away. */
export function narrowed(before: string, after: string): [string, string] {
  const [start = 0, end = 0] = commonEnds(before, after).map((length) => Math.max(0, length - SHARED_WIDTH));
  const middle = (text: string): string =>
    `${start ? '…' : ''}${clipped(text.slice(start, text.length - end), CHANGED_WIDTH)}${end ? '…' : ''}`;
  return [middle(before), middle(after)];
}
