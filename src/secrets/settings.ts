// Secrets that a key gives away, in a config file, a command line or a connection string.
import { isSecretKey, isSecretSetting } from './keys.js';
import { textOf, type Span } from './span.js';

/** A key, any quote that closes it, and what parts it from its value. */
const KEY = /(?<![\w.-])([\w.-]{2,100})(\\{0,3}["'])?(\]?[ \t]{0,40}(?:=>|:=|[:=])[ \t]{0,40}|[ \t]{1,40}|>)/g;
const MAY_HOLD_KEY = /pass|pw|psk|salt|key|secret|token|cred|auth|dsn|connection|url/i;
const LOOK_BACK = 200;
const LONGEST_REREAD = 1000;

/** A key that was found, and what stands around it. */
interface KeyInText {
  readonly key: string;
  readonly isKeyQuoted: boolean;
  readonly separator: string;
  /** The line up to the key. */
  readonly lead: string;
  readonly valueStart: number;
}

/** The values of secret-like keys in YAML, JSON, INI, properties, env and XML files, in scripts and in URLs. */
export function secretSettingsIn(text: string, names?: ReadonlySet<string>): Span[] {
  if (!MAY_HOLD_KEY.test(text)) return [];
  const found: Span[] = [];
  let done = 0;
  for (const { index, 0: whole, 1: written = '', 2: quote, 3: separator = '' } of text.matchAll(KEY)) {
    if (index < done) continue;
    const lead = lineBefore(text, index);
    const setting = { key: written, isKeyQuoted: !!quote, separator, lead, valueStart: index + whole.length };
    const { key, spans } = written === 'name' ? namedValue(text, setting) : ownValue(text, setting);
    for (const span of spans) {
      const isSecret = isSecretSetting(key, textOf(text, span), names);
      if (isSecret) found.push(span);
      // A value that is no secret may hold further settings, but to read a long one again for each would never end.
      if (isSecret || span.end - span.start > LONGEST_REREAD) done = span.end;
    }
  }
  return found;
}

function lineBefore(text: string, index: number): string {
  const before = text.slice(Math.max(0, index - LOOK_BACK), index);
  return before.slice(before.lastIndexOf('\n') + 1);
}

function matchAt(text: string, at: number, sticky: RegExp): RegExpExecArray | null {
  sticky.lastIndex = at;
  return sticky.exec(text);
}

/** What a sticky pattern matches at a place, without the spaces at its end. */
function spanAt(text: string, start: number, sticky: RegExp): Span[] {
  const length = matchAt(text, start, sticky)?.[0].trimEnd().length;
  return length ? [{ start, end: start + length }] : [];
}

interface Values {
  readonly key: string;
  readonly spans: readonly Span[];
}

const NAME_THEN_VALUE = /\\?["']?([\w.-]{2,100})\\?["']?(?:,|,?\s{1,200})\\?["']?value\\?["']?([:=] ?)/y;

/** `name: DB_PASSWORD`, followed by its `value`. */
function namedValue(text: string, { valueStart }: KeyInText): Values {
  const match = matchAt(text, valueStart, NAME_THEN_VALUE);
  const key = match?.[1] ?? '';
  if (!match || !isSecretKey(key)) return { key, spans: [] };
  const start = valueStart + match[0].length;
  const lead = lineBefore(text, valueStart + match[0].lastIndexOf('value'));
  const setting = { key, isKeyQuoted: true, separator: match[2] ?? ':', lead, valueStart: start };
  return { key, spans: valueSpans(text, setting) };
}

function ownValue(text: string, setting: KeyInText): Values {
  return { key: setting.key, spans: isSecretKey(setting.key) ? valueSpans(text, setting) : [] };
}

function valueSpans(text: string, setting: KeyInText): Span[] {
  const { separator, lead, valueStart } = setting;
  if (separator === '>') return lead.endsWith('<') ? spanAt(text, valueStart, /[^<\n]+(?=<\/)/y) : [];
  if (separator.trim() === '') return afterSpace(text, setting);
  // The second sign of `==` makes it a comparison.
  if (/^=[ "'~]/.test(text.slice(valueStart, valueStart + 2))) return [];
  const quoted = quotedAt(text, valueStart);
  if (quoted) return quoted;
  return separator.includes('=') ? afterEquals(text, setting) : afterColon(text, setting);
}

const QUOTED = [/\\"((?:\\\\\\"|[^\n])*?)\\"/y, /"((?:[^"\\]|\\[^]){0,10000})"/y, /'((?:[^']|''){0,10000})'/y];

function quotedAt(text: string, at: number): Span[] | undefined {
  for (const pattern of QUOTED) {
    const match = matchAt(text, at, pattern);
    if (!match) continue;
    const quoteLength = (match[0].length - (match[1] ?? '').length) / 2;
    return [{ start: at + quoteLength, end: at + match[0].length - quoteLength }];
  }
  return undefined;
}

/** A setting that is commented out is still a secret. */
function startsLine({ lead }: KeyInText): boolean {
  return /^[ \t]*([#;]+ *)?(- +|export +|ENV +)?["']?$/.test(lead);
}

/** `--password x`, SQL's `PASSWORD 'x'`, and a line such as `requirepass x`. */
function afterSpace(text: string, setting: KeyInText): Span[] {
  const { key, lead, valueStart, isKeyQuoted } = setting;
  if (isKeyQuoted) return [];
  const quoted = quotedAt(text, valueStart);
  if (key.startsWith('-')) return quoted ?? spanAt(text, valueStart, /[^\s"'<>|&;\\-][^\s"']*/y);
  if (key === 'PASSWORD' && quoted) return quoted;
  const isDirective = lead.trim() === '' && text.includes('\n') && !/^[A-Z][a-z]+$/.test(key);
  return isDirective ? (quoted ?? spanAt(text, valueStart, /[^\s{]+?(?=;?[ \t]*(\r?\n|$))/y)) : [];
}

/** The rest of a line, less a comment, further settings, or the command that the variable is set for. */
const REST_OF_LINE =
  /[^\r\n]+?(?=[ \t]+(?:[#;]|&&|\\\r?\n|[\w/.]+ +-|--)|[; ] ?[A-Za-z][\w .]{0,40}=|;?[ \t]*(?:[\r\n]|$))/y;
/** By the character before the key: a query, a connection string, a list, or a quoted word. */
const UP_TO_NEXT: Readonly<Record<string, RegExp>> = {
  '?': /[^\s&#"'<]+/y,
  '&': /[^\s&#"'<]+/y,
  ';': /\{[^}\n]*\}|[^;"\r\n]+/y,
  ',': /[^\s,"']+/y,
  '"': /[^";\r\n]+/y,
  "'": /[^';\r\n]+/y,
};
const WORD = /\S+?(?=["']?[;,]?(?:\s|$))/y;

function afterEquals(text: string, setting: KeyInText): Span[] {
  const { lead, valueStart, separator } = setting;
  // In a shell, `PASSWORD= command` sets nothing.
  if (/^=[ \t]/.test(separator) && !startsLine(setting)) return [];
  const delimiter = lead.trimEnd().endsWith(';') && !startsLine(setting) ? ';' : lead.slice(-1);
  const enclosed = Object.hasOwn(UP_TO_NEXT, delimiter) ? UP_TO_NEXT[delimiter] : undefined;
  return spanAt(text, valueStart, enclosed ?? (startsLine(setting) ? REST_OF_LINE : WORD));
}

function afterColon(text: string, setting: KeyInText): Span[] {
  const { lead, separator, valueStart, isKeyQuoted } = setting;
  const isSpaced = /[ \t]$/.test(separator);
  if (text[valueStart] === '[') return itemsOfFlowList(text, valueStart);
  if (text[valueStart] === '{') return [];
  if (/[{,]\s*\\*["']?$/.test(lead)) return isSpaced || isKeyQuoted ? spanAt(text, valueStart, /[^,}\]\r\n]+/y) : [];
  // A header in quotes; or YAML inside a JSON string.
  if (/["']$/.test(lead) && !isKeyQuoted && isSpaced) return spanAt(text, valueStart, /[^"'\\\r\n]+/y);
  if (/\\(n +)?$/.test(lead) && isSpaced) return spanAt(text, valueStart, /[^"\\\r\n]+/y);
  // Without a space, a text of one line is an image or an address.
  const isSetting = startsLine(setting) && (isSpaced || text.includes('\n'));
  return isSetting ? yamlValue(text, setting) : [];
}

function itemsOfFlowList(text: string, start: number): Span[] {
  const list = matchAt(text, start, /\[[^[\]{]*\]/y)?.[0] ?? '';
  return [...list.matchAll(/[^\s,"'\\[\]]+/g)].map(({ index, 0: item }) => ({
    start: start + index,
    end: start + index + item.length,
  }));
}

/** A plain scalar, a block scalar, or what is nested under the key: a list's items, or a `value`. */
function yamlValue(text: string, { lead, valueStart }: KeyInText): Span[] {
  const onLine = spanAt(text, valueStart, /[^\s#](?:(?![ \t]#)[^\r\n])*/y);
  const [first] = onLine;
  const nested = linesUnder(text, valueStart, lead.length);
  const top = nested[0];
  const bottom = nested.at(-1);
  if (first && /^[|>][-+\d]*$/.test(textOf(text, first))) {
    return top && bottom ? [{ start: top.start, end: bottom.end }] : [];
  }
  const isPlain = (line: Span): boolean => !/^#|:( |$)/.test(textOf(text, line));
  if (first) return [...onLine, ...nested.filter(isPlain)];
  return nested.flatMap((line) => {
    const marker = /^(- +|value: +)/.exec(textOf(text, line))?.[0] ?? '';
    const item = { start: line.start + marker.length, end: line.end };
    const isOwn = lineBefore(text, line.start).length === lineBefore(text, top?.start ?? 0).length;
    return isOwn && isPlain(item) ? (quotedAt(text, item.start) ?? [item]) : [];
  });
}

/** The content of the following lines that are indented past `column`, or are list items at it. */
function linesUnder(text: string, from: number, column: number): Span[] {
  const lines: Span[] = [];
  let at = from + (matchAt(text, from, /[^\n]*/y)?.[0].length ?? 0);
  for (let match; (match = matchAt(text, at, /\n([ \t]*)([^\n]*)/y)); at += match[0].length) {
    const [, indent = '', line = ''] = match;
    const content = line.trimEnd();
    if (content === '') continue;
    const isUnder = indent.length > column || (indent.length === column && content.startsWith('- '));
    if (!isUnder) break;
    const start = at + '\n'.length + indent.length;
    lines.push({ start, end: start + content.length });
  }
  return lines;
}
