// The forms that a chart gives a secret.
import { toBase64 } from '../objects/text.js';
import type { Span } from './span.js';

/** A longer secret is found by its letters and digits, and by decoding any base64 that could hold it. */
const LONGEST_RESPELLED = 200;
const HTML_ESCAPES: Readonly<Record<string, string>> = {
  '<': '&lt;',
  '>': '&gt;',
  '&': '&amp;',
  '"': '&#34;',
  "'": '&#39;',
};

/** Fewer letters and digits than this turn up in a row by chance. */
export const SHORTEST_SKELETON = 8;

/** A secret that holds what looks like an escape loses other characters once it is escaped itself. */
function hasSteadySkeleton(secret: string): boolean {
  return !/[\\%&]/.test(secret) && skeletonOf(secret).length >= SHORTEST_SKELETON;
}

function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** As Go's `quote`, `toJson`, `urlquery`, `toYaml` and `html` write it, and as other programs write JSON and URLs. */
function escapedForms(secret: string): string[] {
  if (/^[\w.-]*$/.test(secret) || hasSteadySkeleton(secret)) return [];
  const quoted = (text: string): string => JSON.stringify(text).slice(1, -1);
  const goJson = quoted(secret).replace(/[<>&\u2028\u2029]/g, unicodeEscape);
  const inForm = new URLSearchParams({ s: secret }).toString().slice('s='.length);
  const goQuery = inForm.replaceAll('*', '%2A').replaceAll('%7E', '~');
  return [
    quoted(secret),
    quoted(secret).replace(/[^ -~]/g, unicodeEscape),
    goJson,
    quoted(goJson),
    inForm,
    goQuery,
    goQuery.replaceAll('+', '%20'),
    encodeURIComponent(Buffer.from(secret).toString()),
    secret.replaceAll("'", "''"),
    secret.replace(/[<>&"']/g, (character) => HTML_ESCAPES[character] ?? character),
  ];
}

/** Helm reads a number in a values file as a float, which a template prints as 1.2345678e+07, or rounded by `int64`. */
function numberForms(secret: string): string[] {
  if (!/^[1-9]\d{6,29}$/.test(secret)) return [];
  const float = Number(secret);
  return [float.toExponential().replace(/\+(\d)$/, '+0$1'), String(float), String(BigInt(float))];
}

/** The secret as it is, escaped, as a float, and in base64. */
export function spellingsOf(secret: string): string[] {
  const trimmed = secret.trim();
  if (trimmed.length > LONGEST_RESPELLED) return [trimmed];
  const plain = [trimmed, ...numberForms(trimmed)];
  const encoded = [...new Set([secret, ...plain])].map(toBase64);
  return [...new Set([...plain, ...escapedForms(trimmed), ...encoded])];
}

const inUrl = (code: string): string => `%(?:25){0,3}${code}`;
const BACKSLASH = String.raw`(?:\\|${inUrl('5C')}){1,8}`;
const AMPERSAND = `(?:&|${inUrl('26')}|${BACKSLASH}u0026)`;
const ENTITY = String.raw`(?:amp|lt|gt|quot|apos|(?:#|${inUrl('23')})x?[\da-fA-F]{2,5})(?:;|${inUrl('3B')})`;
const MARKS = [
  `${AMPERSAND}(?:${ENTITY})+`,
  String.raw`${BACKSLASH}(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|x[\dA-F]{2}|[nrt])`,
  inUrl(String.raw`[\dA-F]{2}`),
  String.raw`[^A-Za-z\d]`,
];

/** One character that is no ASCII letter or digit: as it is, or as JSON, Go, YAML, a URL or HTML escapes it. */
const MARK = new RegExp(MARKS.join('|'), 'g');

/**
 * A text's letters and digits. Indenting, folding, quoting and escaping, however many times over, change only what
 * stands between those.
 */
export function skeletonOf(text: string): string {
  return text.replace(MARK, '');
}

/** The marks before a secret's first letter or digit, and after its last. */
interface Margins {
  readonly leading: string;
  readonly trailing: string;
}

export function marginsOf(secret: string): Margins {
  const first = secret.search(/[A-Za-z\d]/);
  let end = secret.length;
  while (end > first && !/[A-Za-z\d]/.test(secret.charAt(end - 1))) end--;
  return { leading: secret.slice(0, first), trailing: secret.slice(end) };
}

/** How many of the marks beside a match, nearest first, may be the margin in some escaped form. */
function marksWithin(margin: string, beside: readonly string[]): number {
  // A URL escapes each byte by itself.
  let bytes = Buffer.byteLength(margin);
  let count = 0;
  for (const mark of beside) {
    const isQuoting = mark === '\\' && bytes > 0;
    const mayBeOwn = bytes > 0 && (mark.length > 1 || mark === '+' || margin.includes(mark));
    if (!isQuoting && !mayBeOwn) break;
    if (!isQuoting) bytes--;
    count++;
  }
  return count;
}

const MOST_MARGIN_MARKS = 100;

/** Turns a span of a text's skeleton into the span of the text, with whatever stands for the margins. */
export function locatorIn(text: string): (span: Span, margins: Margins) => Span {
  // Where each letter, digit and mark starts; and which of those make up the skeleton.
  const starts: number[] = [];
  const kept: number[] = [];
  let at = 0;
  const keepUpTo = (end: number): void => {
    for (; at < end; at++) kept.push(starts.push(at) - 1);
  };
  for (const { index, 0: mark } of text.matchAll(MARK)) {
    keepUpTo(index);
    starts.push(index);
    at += mark.length;
  }
  keepUpTo(text.length);
  const marks = (from: number, to: number): string[] =>
    starts.slice(from, to).map((start, index) => text.slice(start, starts[from + index + 1]));

  return ({ start, end }, { leading, trailing }) => {
    const first = kept[start] ?? 0;
    const next = (kept[end - 1] ?? 0) + 1;
    const before = marks(Math.max((kept[start - 1] ?? -1) + 1, first - MOST_MARGIN_MARKS), first);
    const after = marks(next, Math.min(kept[end] ?? starts.length, next + MOST_MARGIN_MARKS));
    return {
      start: starts[first - marksWithin(leading, before.reverse())] ?? 0,
      end: starts[next + marksWithin(trailing, after)] ?? text.length,
    };
  };
}
