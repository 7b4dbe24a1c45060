import type { Row } from '../../rows/row.js';
import type { Variant } from './data.js';
import { element, span, type NodeOrText } from './dom.js';

const TONES: Readonly<Record<Row['sign'], string>> = { '-': 'removed', '+': 'added', '~': 'moved', ' ': 'same' };
const DEEPEST_INDENT = 24;

/** Side by side, unless there is only one side. */
export function diffTable({ action, rows }: Variant): HTMLTableElement {
  const table = element('table', { className: 'diff' });
  const add = (...cells: readonly Node[]): void => table.append(element('tr', {}, ...cells));
  if (['create', 'delete', 'drift'].includes(action)) {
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
  const text = beside ? highlighted(row.text, beside.text) : [row.text];
  const note = row.note ? [' ', span('badge cause', row.note)] : [];
  const cell = element(
    'td',
    { className: row.gap ? 'gap' : TONES[row.sign] },
    span('sign', row.sign),
    ...text,
    ...note,
  );
  cell.style.setProperty('--indent', `${Math.min(row.text.search(/\S|$/), DEEPEST_INDENT) + 2}ch`);
  return cell;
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
  return [part(0, start), element('mark', {}, part(start, mine.length - end)), part(mine.length - end)];
}
