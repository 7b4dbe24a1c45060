// The digest as lines of text, which is also how its size is measured.
import { plainText } from '../phrase.js';
import type { Entry } from './entries.js';

export const LINE_WIDTH = 116;

/** Breaks a text at spaces. A longer word stays whole. */
export function wrappedWords(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const last = lines.at(-1);
    const fits = last !== undefined && last.length + word.length < width;
    if (fits) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(last === undefined ? word : `  ${word}`);
  }
  return lines;
}

/** Where the entries start, right of the labels. */
export function marginOf(labels: readonly string[]): number {
  return 4 + Math.max(0, ...labels.map(({ length }) => length));
}

export function entryLines({ phrase, hint }: Entry, margin: number): string[] {
  const width = LINE_WIDTH - margin;
  const hintLines = hint ? wrappedWords(plainText(hint), width - 2).map((line) => `  ${line.trimStart()}`) : [];
  return [...wrappedWords(plainText(phrase), width), ...hintLines];
}
