import { isEmpty, isList, type Json } from '../../objects/json.js';
import { diffLines } from '../../objects/sequence-diff.js';
import { counted } from '../../objects/text.js';
import { clipped, visible } from '../visible.js';
import { commonEnds, hunksOf } from './hunks.js';
import { jsonTextRows } from './json-rows.js';
import { gapRow, indented, SEE_ALL, type Row } from './row.js';
import { isLargeSchema } from './schema-rows.js';
import { blockOf, isBlock, ITEM_LABEL, lineCount, scalarText, yamlLines, type Layout } from './yaml-lines.js';

/** How much is shown of a value that comes or goes whole. A larger context raises these. */
const MOST_LINES = { '+': 200, '-': 20 };
const MOST_BLOCK_LINES = 40;
const WIDTH = { changed: 400, unchanged: 100 };

/** A value that is added or removed whole. */
export function wholeRows(sign: '+' | '-', label: string, value: Json, context: number): Row[] {
  if (context === Infinity) return yamlLines(label, value).map((text) => ({ sign, text }));
  const most = Math.max(MOST_LINES[sign], context);
  const mostInBlock = Math.max(MOST_BLOCK_LINES, context);
  const layout: Layout = {
    fold: (key, child) =>
      isLargeSchema(key, child, context) ? `{…}  # ${counted(lineCount(child) - 1, 'line')} ${SEE_ALL}` : undefined,
    // One long text must not use up the room of what follows it.
    abridge: (lines) =>
      isBlock(value) || lines.length <= mostInBlock + 5
        ? lines
        : [...lines.slice(0, mostInBlock), `… ${lines.length - mostInBlock} more lines ${SEE_ALL}`],
  };
  const lines = yamlLines(label, value, layout);
  const shown = lines.length <= most + 5 ? lines : lines.slice(0, most);
  const rows = shown.map((text): Row => ({ sign, text: clipped(text, WIDTH.changed) }));
  return shown === lines ? rows : [...rows, gapRow('', `${lines.length - most} more lines ${SEE_ALL}`)];
}

/** A value that stays, if it fits in `room` lines. A short list of scalars takes one. */
export function unchangedRows(label: string, value: Json, room: number): Row[] | undefined {
  if (room === Infinity) return yamlLines(label, value).map((text) => ({ sign: ' ', text }));
  const isFlat = isList(value) && value.length <= 20 && value.every((item) => typeof item !== 'object');
  const flow = isFlat ? `[${value.map(flowText).join(', ')}]` : '';
  if (flow && flow.length <= WIDTH.unchanged) return [{ sign: ' ', text: `${label} ${flow}` }];
  if (lineCount(value, label === ITEM_LABEL, room) > room) return undefined;
  return yamlLines(label, value).map((text) => ({ sign: ' ', text: clipped(text, WIDTH.unchanged) }));
}

function flowText(value: Json): string {
  return typeof value === 'string' && /[,[\]{}]/.test(value) ? visible(JSON.stringify(value)) : scalarText(value);
}

/** A value that is added, removed or replaced. */
export function changedRows(label: string, [before, after]: readonly (Json | undefined)[], context: number): Row[] {
  if (before === undefined) return wholeRows('+', label, after ?? null, context);
  if (after === undefined) return wholeRows('-', label, before, context);
  return replacedRows(label, [before, after], context);
}

/** A value that gives way to another. Text of several lines gets a line diff. */
function replacedRows(label: string, [before, after]: readonly [Json, Json], context: number): Row[] {
  if (typeof before === 'string' && typeof after === 'string') {
    const hasLongLine = context !== Infinity && after.split('\n').some((line) => line.length > WIDTH.changed);
    const asJson = hasLongLine ? jsonTextRows(before, after) : undefined;
    if (asJson) return [{ sign: ' ', text: label, note: 'text that holds JSON' }, ...indented(asJson)];
    if (isBlock(before) && isBlock(after)) return blockRows(label, [before, after], context);
  }
  const takesOneLine = (value: Json): boolean => (typeof value === 'object' ? isEmpty(value) : !isBlock(value));
  if (!takesOneLine(before) || !takesOneLine(after)) {
    return [...wholeRows('-', label, before, context), ...wholeRows('+', label, after, context)];
  }
  const [was, is] = narrowed(scalarText(before), scalarText(after), context);
  return [
    { sign: '-', text: `${label} ${was}` },
    { sign: '+', text: `${label} ${is}` },
  ];
}

/** Two long lines without most of what they share, so that clipping never takes the difference away. */
function narrowed(before: string, after: string, context: number): [string, string] {
  if (context === Infinity || Math.max(before.length, after.length) <= WIDTH.changed) return [before, after];
  const [start = 0, end = 0] = commonEnds(before, after).map((length) => Math.max(0, length - 40));
  const middle = (text: string): string =>
    `${start ? '…' : ''}${clipped(text.slice(start, text.length - end), WIDTH.changed)}${end ? '…' : ''}`;
  return [middle(before), middle(after)];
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
