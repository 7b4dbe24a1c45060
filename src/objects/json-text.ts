import { entriesOf, isList, isObject, type Json } from './json.js';

const INT64_MAX = 2n ** 63n - 1n;
/** Written out 16 times, the pattern is several times quicker than `\d{16}`. */
const SIXTEEN_DIGITS = new RegExp('\\d'.repeat(16));
const LONG_NUMBER = /(?:^|[:,[])\s*-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** An integer as Kubernetes keeps it: exact within 64 bits, a double beyond. */
export function exactInteger(value: bigint): number | bigint {
  const approximate = Number(value);
  return Number.isSafeInteger(approximate) || value > INT64_MAX || value < -INT64_MAX - 1n ? approximate : value;
}

/** Stands in for a bigint while the built-in parser or printer runs. Input cannot guess it. */
function freshMark(): string {
  return `int-${crypto.randomUUID()}:`;
}

/** JSON.parse, with 64-bit integers kept exact. Throws SyntaxError. */
export function parseJson(text: string): Json {
  const parsed = JSON.parse(text) as Json;
  if (!SIXTEEN_DIGITS.test(text) || !LONG_NUMBER.test(text)) return parsed;
  const mark = freshMark();
  const marked = text.replace(STRING_OR_NUMBER, (token) => (/^-?\d{16,}$/.test(token) ? `"${mark}${token}"` : token));
  if (marked.length === text.length) return parsed;
  return JSON.parse(marked, (_key, value: unknown) =>
    typeof value === 'string' && value.startsWith(mark) ? exactInteger(BigInt(value.slice(mark.length))) : value,
  ) as Json;
}

/** JSON.stringify, with bigints written as numbers. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch (error) {
    // A replacer is several times slower, so it is used only once a bigint has turned up.
    if (!(error instanceof TypeError)) throw error;
    const mark = freshMark();
    const text = JSON.stringify(
      value,
      (_key, item: unknown) => (typeof item === 'bigint' ? mark + item : item),
      indent,
    );
    return text.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1');
  }
}

/** Compact JSON as Go writes it: keys sorted, and `<`, `>`, `&` escaped. Equal values give equal text. */
export function goJson(value: Json): string {
  return sortedJson(value).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function sortedJson(value: Json): string {
  if (isList(value)) return `[${value.map(sortedJson).join(',')}]`;
  if (!isObject(value)) return typeof value === 'bigint' ? String(value) : JSON.stringify(value);
  const entries = entriesOf(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${sortedJson(item)}`).join(',')}}`;
}
