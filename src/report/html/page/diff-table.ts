import type { Row } from '../../rows/row.js';
import type { Variant } from './data.js';
import { element, span, type NodeOrText } from './dom.js';

const TONES: Readonly<Record<Row['sign'], string>> = { '-': 'removed', '+': 'added', '~': 'moved', ' ': 'same' };

export const narrowScreen = matchMedia('(max-width: 760px)');

/** Side by side, unless there is only one side or no room for two. */
export function diffTable({ rows }: Variant): HTMLTableElement {
  const table = element('table', { className: 'diff' });
  const add = (...cells: readonly Node[]): void => table.append(element('tr', {}, ...cells));
  const hasBothSides = ['-', '+'].every((side) => rows.some(({ sign }) => sign === side));
  if (!hasBothSides || narrowScreen.matches) {
    for (const row of rows) add(cellOf(row));
    return table;
  }
  add(...['Before', 'After'].map((side) => element('th', { scope: 'col' }, side)));
  let at = 0;
  const takeRun = (sign: Row['sign']): Row[] => {
    const start = at;
    while (rows[at]?.sign === sign) at++;
    return rows.slice(start, at);
  };
  for (let row = rows[at]; row; row = rows[at]) {
    const removed = takeRun('-');
    const added = takeRun('+');
    const lines = Math.max(removed.length, added.length);
    for (let line = 0; line < lines; line++) {
      add(cellOf(removed[line], added[line]), cellOf(added[line], removed[line]));
    }
    if (lines > 0) continue;
    add(cellOf({ ...row, note: undefined }), cellOf(row));
    at++;
  }
  return table;
}

function cellOf(row: Row | undefined, beside?: Row): HTMLTableCellElement {
  if (!row) return element('td', { className: 'none' });
  const own = row.text.trimStart();
  const text = beside ? highlighted(own, beside.text.trimStart()) : [own];
  const note = row.note ? [' ', span('badge cause', row.note)] : [];
  // The indentation has a box of its own, so that a line which wraps keeps it, and a narrow screen can shrink it.
  const indent = span('indent', row.text.slice(0, row.text.length - own.length));
  const line = span('line', span('sign', row.sign), indent, span('text', ...text, ...note));
  return element('td', { className: row.gap ? 'gap' : TONES[row.sign] }, line);
}

/** Marks the words in which a line differs from the one beside it. */
function highlighted(text: string, beside: string): NodeOrText[] {
  const wordsOf = (line: string): string[] => line.match(/\w+|\W/gu) ?? [];
  const mine = wordsOf(text);
  const theirs = wordsOf(beside);
  const most = Math.min(mine.length, theirs.length);
  let start = 0;
  let end = 0;
  while (start < most && mine[start] === theirs[start]) start++;
  while (end < most - start && mine.at(-1 - end) === theirs.at(-1 - end)) end++;
  const part = (from: number, to?: number): string => mine.slice(from, to).join('');
  return [
    part(0, start),
    element('mark', { className: 'edit' }, part(start, mine.length - end)),
    part(mine.length - end),
  ];
}
