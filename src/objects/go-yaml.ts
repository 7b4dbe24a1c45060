// YAML as go-yaml 2 writes it, byte for byte. Tools hash such text, put it in annotations, and render it as a template.
import { entriesOf, isEmpty, isList, type Json } from './json.js';
import { nonTextScalar, resolveScalar } from './yaml-scalars.js';

const WIDTH = 80;
const UNPRINTABLE = /[^\n\x20-\x7e\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const TIME = /^\d{4}-\d\d?-\d\d?([Tt]\d\d?:\d\d?:\d\d?(\.\d+)?(Z|[-+]\d\d:\d\d)| +\d\d?:\d\d?:\d\d?(\.\d+)?)?$/;
const SEXAGESIMAL = /^[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?$/;
const NEEDS_QUOTES = /^(---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[-?:]( |$))|:( |$)| #| $/;
const ESCAPES: Readonly<Record<string, string>> = Object.fromEntries(
  [...'\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029'].map((character, index) => [
    character,
    '0abtnvfre"\\NLP'[index] ?? '',
  ]),
);

export interface Style {
  /** Whether whole numbers are floats too, as all are that Go has read from a file. */
  readonly floats: boolean;
}

/** The lines of a map whose keys stand at `indent`, in the order given. The first line is not indented. */
export function goYamlFields(fields: readonly (readonly [string, Json])[], indent: number, style: Style): string {
  const lines = fields.map(([name, value]) => {
    const key = `${quoted(name, -Infinity, 0)}:`;
    if (isEmpty(value) || typeof value !== 'object') {
      return `${key} ${leaf(value, indent + [...key].length + 1, indent + 2, style)}`;
    }
    // A list in a map is not indented.
    const inner = isList(value) ? indent : indent + 2;
    return `${key}\n${' '.repeat(inner)}${block(value, inner, style)}`;
  });
  return lines.join(' '.repeat(indent));
}

export function goYaml(value: Json): string {
  return block(value, 0, { floats: false });
}

function block(value: Json, indent: number, style: Style): string {
  if (isEmpty(value) || typeof value !== 'object') return leaf(value, indent, indent || 2, style);
  if (isList(value)) return value.map((item) => `- ${block(item, indent + 2, style)}`).join(' '.repeat(indent));
  const sorted = entriesOf(value).sort(([a], [b]) => compareKeys(a, b));
  return goYamlFields(sorted, indent, style);
}

/** Letters come after all else, and runs of digits compare as numbers. */
function compareKeys(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const x = a[at];
  const y = b[at];
  if (x === undefined || y === undefined) return a.length - b.length;
  const xIsLetter = /\p{L}/u.test(x);
  const yIsLetter = /\p{L}/u.test(y);
  if (xIsLetter !== yIsLetter) return xIsLetter ? 1 : -1;
  const byCharacter = x < y ? -1 : 1;
  if (xIsLetter) return byCharacter;
  // Zeros count in full where they continue a number that the keys share.
  const lead = /[1-9]0*$/.test(a.slice(0, at)) ? '1' : '';
  const digitsOf = (key: string): string => lead + (/^\d*/.exec(key.slice(at))?.[0] ?? '');
  const aDigits = digitsOf(a);
  const bDigits = digitsOf(b);
  return Number(aDigits) - Number(bDigits) || aDigits.length - bDigits.length || byCharacter;
}

/** A scalar or an empty collection that starts at `column`, with its line break. Further lines start at `indent`. */
function leaf(value: Json, column: number, indent: number, { floats }: Style): string {
  if (typeof value === 'string') {
    const isLiteral = value.includes('\n') && !UNPRINTABLE.test(value) && !/ (\n|$)/.test(value);
    return isLiteral ? literal(value, indent) : `${quoted(value, column, indent)}\n`;
  }
  const isNumber = typeof value === 'number' || typeof value === 'bigint';
  const isFloat = isNumber && (floats || !Number.isInteger(Number(value)));
  return `${isFloat ? float(Number(value)) : nonTextScalar(value)}\n`;
}

/** Go's `%g`. */
function float(value: number): string {
  const [digits, exponent] = value.toExponential().split('e');
  const power = Number(exponent);
  if (power >= -4 && power < 6) return String(value);
  return `${digits}e${power < 0 ? '-' : '+'}${String(Math.abs(power)).padStart(2, '0')}`;
}

function chompingOf(text: string): string {
  if (!text.endsWith('\n')) return '-';
  return /(^|\n)\n$/.test(text) ? '+' : '';
}

function literal(text: string, indent: number): string {
  const chomping = chompingOf(text);
  const lines = text.replace(/\n$/, '').split('\n');
  const body = lines.map((line) => `${line && ' '.repeat(indent)}${line}\n`).join('');
  return `|${/^[ \n]/.test(text) ? 2 : ''}${chomping}\n${body}`;
}

function quoted(text: string, column: number, indent: number): string {
  const looksTyped = resolveScalar(text) !== text || TIME.test(text) || SEXAGESIMAL.test(text);
  if (looksTyped || text.includes('\n') || UNPRINTABLE.test(text)) {
    const escaped = text.replace(new RegExp(`${UNPRINTABLE.source}|["\\\\\\n\\u2028\\u2029]`, 'gu'), escape);
    return folded(`"${escaped}"`, /(?<!^"| ) (?!"$)/, column, indent);
  }
  const written = NEEDS_QUOTES.test(text) ? `'${text.replaceAll("'", "''")}'` : text;
  return folded(written, /(?<!^'| ) (?! |'$)/, column, indent);
}

function escape(character: string): string {
  if (ESCAPES[character]) return `\\${ESCAPES[character]}`;
  const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  if (hex.length > 4) return `\\U${hex.padStart(8, '0')}`;
  return hex.length > 2 ? `\\u${hex.padStart(4, '0')}` : `\\x${hex.padStart(2, '0')}`;
}

/** Breaks a line at the first of the `gaps` that comes after the width is passed. */
function folded(text: string, gaps: RegExp, start: number, indent: number): string {
  let column = start;
  const pieces = text.split(gaps).map((word, index) => {
    if (index > 0 && column > WIDTH) {
      // A space at the start of a line would be lost unless escaped.
      const escaped = word.replace(/^ /, '\\ ');
      column = indent + [...escaped].length;
      return `\n${' '.repeat(indent)}${escaped}`;
    }
    const spaced = index > 0 ? ` ${word}` : word;
    column += [...spaced].length;
    return spaced;
  });
  return pieces.join('');
}
