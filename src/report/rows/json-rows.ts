import { differences } from '../../objects/differences.js';
import { groupBy } from '../../objects/grouping.js';
import type { Json } from '../../objects/json.js';
import { parseJson, stringifyJson } from '../../objects/json-text.js';
import { formatPath } from '../../objects/path.js';
import { counted } from '../../objects/text.js';
import { clipped, visible } from '../visible.js';
import { gapRow, SEE_ALL, type Row } from './row.js';

const MOST_EDITS = 30;

/**
 * The changes between two texts of JSON, such as a dashboard on one long line: a line for each, with equal ones counted.
 * Undefined unless both are JSON, and differ as JSON.
 */
export function jsonTextRows(before: string, after: string): Row[] | undefined {
  const edits = groupBy(differencesOf(before, after), ({ path, before: was, after: is }) =>
    stringifyJson({ last: path.at(-1), was, is }),
  );
  if (edits.length === 0) return undefined;
  const rows = edits.slice(0, MOST_EDITS).flatMap(([first, ...others]) => {
    const where = formatPath(first.path) + (others.length > 0 ? ` and ${counted(others.length, 'other place')}` : '');
    const row = (sign: '-' | '+', value: Json | undefined): Row[] =>
      value === undefined ? [] : [{ sign, text: visible(`${where}: ${clipped(stringifyJson(value), 400)}`) }];
    return [...row('-', first.before), ...row('+', first.after)];
  });
  const rest = edits.length - MOST_EDITS;
  return rest > 0 ? [...rows, gapRow('', `${counted(rest, 'more change')} ${SEE_ALL}`)] : rows;
}

function differencesOf(before: string, after: string): ReturnType<typeof differences> {
  try {
    return /^\s*[{[]/.test(before) ? differences(parseJson(before), parseJson(after)) : [];
  } catch {
    // Not JSON, or nested too deeply to walk: it is compared as text.
    return [];
  }
}
