import { isEmpty, type Json } from '../../objects/json.js';
import { diffLines } from '../../objects/sequence-diff.js';
import { counted } from '../../objects/text.js';
import { clipped, visible } from '../visible.js';
import { CHANGED_WIDTH, hunksOf, narrowed } from './hunks.js';
import { jsonEdits, jsonRows } from './json-rows.js';
import { gapRow, indented, SEE_ALL, type Row } from './row.js';
import { isLargeSchema } from './schema-rows.js';
import { blockOf, flowText, isBlock, ITEM_LABEL, lineCount, scalarText, yamlLines, type Layout } from './yaml-lines.js';

/** How much is shown of a value that comes or goes whole. A larger context raises these. */
const MOST_LINES = { '+': 200, '-': 20 };
const MOST_BLOCK_LINES = 40;
/** So few lines over a limit are shown, since a note about them would save little. */
const SPARE_LINES = 5;
const WIDTH = { changed: CHANGED_WIDTH, unchanged: 100 };

/** A value that is added or removed whole. */
export function wholeRows(sign: '+' | '-', label: string, value: Json, context: number): Row[] {
  if (context === Infinity) return yamlLines(label, value).map((text) => ({ sign, text }));
  const most = Math.max(MOST_LINES[sign], context);
  const mostInBlock = Math.max(MOST_BLOCK_LINES, context);
  const layout: Layout = {
    isCompact: true,
    fold: (key, child) =>
      isLargeSchema(key, child, context) ? `{…}  # ${counted(lineCount(child) - 1, 'line')} ${SEE_ALL}` : undefined,
    // One long text must not use up the room of what follows it.
    abridge: (lines) =>
      isBlock(value) || lines.length <= mostInBlock + SPARE_LINES
        ? lines
        : [...lines.slice(0, mostInBlock), `… ${lines.length - mostInBlock} more lines ${SEE_ALL}`],
  };
  const lines = yamlLines(label, value, layout);
  const shown = lines.length <= most + SPARE_LINES ? lines : lines.slice(0, most);
  const rows = shown.map((text): Row => ({ sign, text: clipped(text, WIDTH.changed) }));
  return shown === lines ? rows : [...rows, gapRow('', `${lines.length - most} more lines ${SEE_ALL}`)];
}

/** A value that stays, if it fits in `room` lines. A short map or list takes one. */
export function unchangedRows(label: string, value: Json, room: number): Row[] | undefined {
  if (room === Infinity) return yamlLines(label, value).map((text) => ({ sign: ' ', text }));
  const flow = flowText(value, WIDTH.unchanged);
  if (flow) return [{ sign: ' ', text: `${label} ${flow}` }];
  if (lineCount(value, label === ITEM_LABEL, room) > room) return undefined;
  return yamlLines(label, value).map((text) => ({ sign: ' ', text: clipped(text, WIDTH.unchanged) }));
}

/** A text of JSON under its label, given the rows of its edits. */
export function jsonTextRows(label: string, rows: readonly Row[]): Row[] {
  return [{ sign: ' ', text: label, note: 'text that holds JSON' }, ...indented(rows)];
}

/** A value that is added, removed or replaced. */
export function changedRows(label: string, [before, after]: readonly (Json | undefined)[], context: number): Row[] {
  if (before === undefined) return wholeRows('+', label, after ?? null, context);
  if (after === undefined) return wholeRows('-', label, before, context);
  return replacedRows(label, [before, after], context);
}

/** A value that gives way to another. Text of several lines gets a line diff. */
function replacedRows(label: string, [before, after]: readonly [Json, Json], context: number): Row[] {
  const edits = context === Infinity ? [] : jsonEdits(before, after);
  if (edits.length > 0) return jsonTextRows(label, jsonRows(edits));
  if (isBlock(before) && isBlock(after)) return blockRows(label, [before, after], context);
  const takesOneLine = (value: Json): boolean => (typeof value === 'object' ? isEmpty(value) : !isBlock(value));
  if (!takesOneLine(before) || !takesOneLine(after)) {
    return [...wholeRows('-', label, before, context), ...wholeRows('+', label, after, context)];
  }
  const whole = [before, after].map(scalarText);
  const isLong = context !== Infinity && whole.some((text) => text.length > WIDTH.changed);
  const [was, is] = isLong ? narrowed(scalarText(before), scalarText(after)) : whole;
  return [
    { sign: '-', text: `${label} ${was}` },
    { sign: '+', text: `${label} ${is}` },
  ];
}

function blockRows(label: string, [before, after]: readonly [string, string], context: number): Row[] {
  const was = blockOf(before);
  const is = blockOf(after);
  const lines = diffLines(was.lines, is.lines);
  const rows: Row[] = diffLines([`${label} ${was.header}`], [`${label} ${is.header}`]);
  const width = context === Infinity ? Infinity : WIDTH.unchanged;
  let shownUpTo = 0;
  for (const [start, end] of hunksOf(lines, context, 1)) {
    if (start > shownUpTo) rows.push(gapRow('  '));
    for (const { sign, text } of lines.slice(start, end)) {
      rows.push({ sign, text: `  ${sign === ' ' ? clipped(visible(text), width) : visible(text)}` });
    }
    shownUpTo = end;
  }
  if (shownUpTo < lines.length) rows.push(gapRow('  '));
  const onlySpacing = before.replace(/\s+/g, '') === after.replace(/\s+/g, '');
  return rows.map((row, index) => (index === 0 && onlySpacing ? { ...row, note: 'only white space changes' } : row));
}
