import { isList, isObject, type Json } from './json.js';
import { exactInteger } from './json-text.js';

const spelled = (words: string, value: Json): [string, Json][] => words.split(' ').map((word) => [word, value]);
const WORDS: ReadonlyMap<string, Json> = new Map([
  ...spelled('y Y yes Yes YES on On ON true True TRUE', true),
  ...spelled('n N no No NO off Off OFF false False FALSE', false),
  ...spelled(' ~ null Null NULL', null),
  ...spelled('.inf .Inf .INF +.inf +.Inf +.INF', Infinity),
  ...spelled('-.inf -.Inf -.INF', -Infinity),
  ...spelled('.nan .NaN .NAN', NaN),
]);
const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+|0[0-7]*|[1-9]\d*)$/;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;
/** Longer text is past the range of a double, and BigInt would take quadratic time to find that out. */
const LONGEST_INTEGER = 400;

/** What an unquoted scalar means to Kubernetes, whose parser (go-yaml 2) speaks a YAML 1.1 dialect. */
export function resolveScalar(text: string): Json {
  const word = text.length <= 5 ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(text)) return text;
  const plain = text.startsWith('.') ? text : text.replaceAll('_', '');
  const integer = plain.length <= LONGEST_INTEGER ? INTEGER.exec(plain) : null;
  const [, sign, digits] = integer ?? [];
  if (digits !== undefined) {
    const size = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
    if (size < 2n ** 64n) return exactInteger(sign === '-' ? -size : size);
  }
  const float = FLOAT.test(plain) ? Number(plain) : NaN;
  if (!Number.isFinite(float)) return text;
  // A whole float passes through JSON without its point, and so arrives as an integer.
  return Number.isInteger(float) && Math.abs(float) < 1e21 ? exactInteger(BigInt(String(float))) : float;
}

/** A number, a boolean, null, or a map or list that is empty, as YAML writes it. */
export function nonTextScalar(value: Json): string {
  if (isList(value)) return '[]';
  return isObject(value) ? '{}' : String(value);
}
