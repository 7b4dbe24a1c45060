// The changes between two texts of JSON, such as a dashboard on one long line.
import { differences, type Difference } from '../../objects/differences.js';
import { groupBy } from '../../objects/grouping.js';
import type { Json } from '../../objects/json.js';
import { parseJson, stringifyJson } from '../../objects/json-text.js';
import { formatPath, type Path } from '../../objects/path.js';
import { counted } from '../../objects/text.js';
import { clipped, visible } from '../visible.js';
import { CHANGED_WIDTH, narrowed } from './hunks.js';
import { gapRow, SEE_ALL, type Row } from './row.js';

const MOST_EDITS = 30;
const LONG_VALUE = 100;

/** The same change to a key of one name, wherever the text has it. */
export interface JsonEdit extends Pick<Difference, 'before' | 'after'> {
  readonly path: Path;
  readonly otherPlaces: number;
  /** Equal for the same edit in another text. */
  readonly signature: string;
}

/** None unless both are texts of JSON with a long line, and differ as JSON. */
export function jsonEdits(before: Json | undefined, after: Json | undefined): JsonEdit[] {
  if (typeof before !== 'string' || typeof after !== 'string' || !/^\s*[{[]/.test(before)) return [];
  if (!after.split('\n').some((line) => line.length > CHANGED_WIDTH)) return [];
  const signatureOf = (one: Difference): string =>
    stringifyJson({ last: one.path.at(-1), was: one.before, is: one.after });
  return groupBy(differencesOf(before, after), signatureOf).map(([first, ...others]) => ({
    ...first,
    otherPlaces: others.length,
    signature: signatureOf(first),
  }));
}

export function jsonRows(edits: readonly JsonEdit[]): Row[] {
  const rows = edits.slice(0, MOST_EDITS).flatMap((edit) => {
    const others = edit.otherPlaces > 0 ? ` and ${counted(edit.otherPlaces, 'other place')}` : '';
    const row = (sign: '-' | '+', value: string | undefined): Row[] =>
      value === undefined ? [] : [{ sign, text: visible(`${formatPath(edit.path)}${others}: ${value}`) }];
    const [was, is] = shownSides(edit);
    return [...row('-', was), ...row('+', is)];
  });
  const rest = edits.length - MOST_EDITS;
  return rest > 0 ? [...rows, gapRow('', `${counted(rest, 'more change')} ${SEE_ALL}`)] : rows;
}

function shownSides({ before, after }: JsonEdit): (string | undefined)[] {
  const texts = [before, after].map((value) => (value === undefined ? undefined : stringifyJson(value)));
  const [was, is] = texts;
  if (was && is && Math.max(was.length, is.length) > LONG_VALUE) return narrowed(was, is);
  return texts.map((text) => text && clipped(text, CHANGED_WIDTH));
}

function differencesOf(before: string, after: string): Difference[] {
  try {
    return differences(parseJson(before), parseJson(after));
  } catch {
    // Not JSON, or nested too deeply to walk: it is compared as text.
    return [];
  }
}
