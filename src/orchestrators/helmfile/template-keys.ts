// Which keys of a values or state template may hold a secret. A template is no YAML until helmfile has rendered it, so it is
// read by its lines, and a key too many only masks more. Pure.

const ACTION = /\{\{.*?(\}\}|$)/g;
/** These print nothing. */
const SILENT_ACTION = /^\{\{-?\s*(?:(?:if|else|end|with|range)\b|\/\*|\$\w+\s*:?=)/;
/** Stands for an action. A key that holds one has no name yet, so its line belongs to the key above. */
const COMPUTED = '\0';
const COMMENT = /(?:^|\s)#.*/;
/** A line that is one quoted text, whatever looks like a key inside it. */
const QUOTED_ITEM = /^\s*(?:-\s+)*(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')(?!\s*:)/;

interface KeyForm {
  /** Its group is the key as it is written. */
  readonly pattern: RegExp;
  readonly unescape?: (written: string) => string;
}

const KEY_FORMS: readonly KeyForm[] = [
  { pattern: /(?<![^\s{[,])"((?:[^"\\]|\\.)+)"\s*:/g, unescape: (written) => written.replace(/\\(.)/g, '$1') },
  { pattern: /(?<![^\s{[,])'((?:[^']|'')+)'\s*:/g, unescape: (written) => written.replaceAll("''", "'") },
  // One word, wherever it stands.
  { pattern: /(?<![^\s{[,])([^\s"'{[,]+?)\s*:(?=\s|$)/g },
  // Any text at the start of a line, after its dashes, anchor and tag.
  { pattern: /^\s*(?:(?:-|[&!]\S*)\s+)*(?!-\s)([^\s"'{[#&!].*?):(?=\s|$)/g },
  // Any text inside brackets.
  { pattern: /(?<=[{[,])\s*([^\s"'{}[\],][^{}[\],]*?):(?=\s|$)/g },
];
const NAME = /\bname:\s*(?:"([^"]+)"|'([^']+)'|([^\s,}]+(?: +[^\s,}#][^\s,}]*)*))/g;
const TEXT_OPENING = /\s[|>][-+\d]*\s*(#.*\s*)?$/;
const ASSIGNMENT = /\{\{-?\s*(?:range|with|if)?\s*((?:\$\w+,?\s*)+):?=/g;

/** `signs` are the texts that bring a secret into a line. So is each variable that is set on such a line. */
export function keysMarkedBy(signs: readonly string[], template: string): string[] {
  const lines = template.split('\n');
  const openings = textOpeningsOf(lines);
  const known = [...signs];
  const keys = lines.flatMap((line, index) => {
    if (!known.some((sign) => line.includes(sign))) return [];
    const variables = [...line.matchAll(ASSIGNMENT)].flatMap(([, names = '']) => names.match(/\$\w+/g) ?? []);
    known.push(...variables);
    if (variables.length > 0 && keysOn(line).length === 0) return [];
    // Inside a longer text, what looks like a key is only more of the text.
    const opening = openings.get(index);
    if (opening !== undefined) return [...keysAt(index, lines), ...keysAt(opening, lines)];
    return isComment(line) ? [] : keysAt(index, lines);
  });
  return [...new Set(keys)];
}

/** The last key of a name as `--set` reads it, such as `tokens[0]` or `annotations.example\.com/token`. */
export function keyOfSetName(name: string): string[] {
  const written = name.split(/(?<!\\)\./).findLast((part) => !part.includes(COMPUTED));
  return written ? [written.replace(/\[\d+\]|\\/g, '')] : [];
}

/** The files that the template reads by a name that is written out. */
export function filesReadBy(template: string): string[] {
  return [...template.matchAll(/\breadFile\s+["`]([^"`]+)["`]/g)].map(([, file = '']) => file);
}

function withoutActions(line: string): string {
  return line.replace(ACTION, COMPUTED);
}

/** What a line may come to. There is no telling which of its branches is taken, or whether a `#` begins a comment. */
function readingsOf(line: string): string[] {
  const computed = withoutActions(line);
  const printed = line.replace(ACTION, (action) => (SILENT_ACTION.test(action) ? '' : COMPUTED));
  return [...new Set([computed, printed, computed.replace(COMMENT, '')])];
}

function keysIn(reading: string): string[] {
  if (isComment(reading)) return [];
  return KEY_FORMS.flatMap(({ pattern, unescape }) =>
    [...reading.matchAll(pattern)].map(([, written = '']) => unescape?.(written) ?? written.trimEnd()),
  );
}

function isComment(line: string): boolean {
  return line.trimStart().startsWith('#');
}

function isNamed(key: string): boolean {
  return !key.includes(COMPUTED);
}

function keysOn(line: string): string[] {
  return readingsOf(line).flatMap(keysIn).filter(isNamed);
}

function surelyHasKey(line: string): boolean {
  if (QUOTED_ITEM.test(withoutActions(line))) return false;
  return readingsOf(line)
    .map(keysIn)
    .every((keys) => keys.length > 0 && keys.every(isNamed));
}

/** The keys that a line's value stands under. An entry of `set` gives its key as a `name` beside the value. */
function keysAt(index: number, lines: readonly string[]): string[] {
  const line = lines[index] ?? '';
  const before = lines.slice(0, index);
  const own = keysOn(line);
  const keys = surelyHasKey(line) ? own : [...own, ...keysAbove(line, before)];
  const mayBeSetEntry = keys.includes('value') || keys.includes('values');
  return mayBeSetEntry ? [...keys, ...lastNameIn([...before, line])] : keys;
}

/** A line with no key belongs to the nearest key that is indented less. */
function keysAbove(line: string, before: readonly string[]): string[] {
  const depth = renderedDepthOf(line);
  const parent = before.findLast((other) => keysOn(other).length > 0 && depthOf(other) < depth);
  return keysOn(parent ?? '');
}

/** A list's dash counts as indent. */
function depthOf(line: string): number {
  return line.search(/[^\s-]/);
}

/** `indent` moves an action's output further in, and `nindent` puts it on a line of its own. */
function renderedDepthOf(line: string): number {
  const [, name, columns = 0] = /\b(n?indent)\s+(\d+)/.exec(line) ?? [];
  return Number(columns) + (name === 'nindent' ? 0 : depthOf(line));
}

/** For each line of a text that follows a `|` or a `>`, the index of the line that opens the text. */
function textOpeningsOf(lines: readonly string[]): Map<number, number> {
  const openings = new Map<number, number>();
  let open: { readonly index: number; readonly depth: number } | undefined;
  for (const [index, line] of lines.entries()) {
    const indent = line.search(/\S/);
    const hasOwnText = line.replace(ACTION, '').trim() !== '';
    if (open && (!hasOwnText || indent > open.depth)) {
      openings.set(index, open.index);
      continue;
    }
    const depth = keysOn(line).length > 0 ? depthOf(line) : indent;
    open = TEXT_OPENING.test(withoutActions(line)) ? { index, depth } : undefined;
  }
  return openings;
}

function lastNameIn(lines: readonly string[]): string[] {
  const namesIn = (reading: string): string[] =>
    [...reading.matchAll(NAME)].map(
      ([, doubleQuoted, singleQuoted, bare]) => doubleQuoted ?? singleQuoted ?? bare ?? '',
    );
  const line = lines.findLast((one) => namesIn(withoutActions(one)).length > 0) ?? '';
  return readingsOf(line).flatMap((reading) => keyOfSetName(namesIn(reading).at(-1) ?? ''));
}
