import colors from 'picocolors';
import type { Json } from '../objects/json.js';
import { diffLines, type DiffLine } from '../objects/sequence-diff.js';
import { contextOf, type RenderOptions } from './options.js';
import { hunksOf } from './rows/hunks.js';
import { yamlLines } from './rows/yaml-lines.js';

export interface DiffFile {
  /** Follows `---` or `+++`. */
  readonly title: string;
  readonly value: Json | undefined;
}

/** Two values as YAML with sorted keys, in the unified format. No lines if they are equal. */
export function unifiedDiff(before: DiffFile, after: DiffFile, options: RenderOptions): string[] {
  const { bold, cyan, green, red } = colors.createColors(options.color === true);
  const linesOf = ({ value }: DiffFile): string[] => (value == null ? [] : yamlLines('', value, { sortKeys: true }));
  const lines = diffLines(linesOf(before), linesOf(after));
  const output: string[] = [];
  const paints = { '+': green, '-': red, ' ': String };
  let oldLine = 0;
  let newLine = 0;
  let shownUpTo = 0;
  for (const [start, end] of hunksOf(lines, contextOf(options, 3))) {
    const hunk = lines.slice(start, end);
    const skipped = start - shownUpTo;
    const oldCount = countWithout(hunk, '+');
    const newCount = countWithout(hunk, '-');
    output.push(cyan(`@@ -${range(oldLine + skipped, oldCount)} +${range(newLine + skipped, newCount)} @@`));
    for (const { sign, text } of hunk) output.push(paints[sign](sign + text));
    oldLine += skipped + oldCount;
    newLine += skipped + newCount;
    shownUpTo = end;
  }
  return output.length > 0 ? [bold(`--- ${before.title}`), bold(`+++ ${after.title}`), ...output] : [];
}

function countWithout(lines: readonly DiffLine[], sign: DiffLine['sign']): number {
  return lines.filter((line) => line.sign !== sign).length;
}

/** An empty range names the line before it. */
function range(linesBefore: number, count: number): string {
  return `${count === 0 ? linesBefore : linesBefore + 1},${count}`;
}
