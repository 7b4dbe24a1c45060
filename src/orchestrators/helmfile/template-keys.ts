// Which keys of a values or state template may hold a secret. A template is no YAML until helmfile has rendered it, so it is
// read by its lines, and a key too many only masks more. Pure.

const ACTION = /\{\{.*?(\}\}|$)/g;
/** These print nothing. */
const SILENT_ACTION = /\{\{-?\s*(?:(?:if|else|end|with|range)\b|\/\*|\$\w+\s*:?=).*?\}\}/g;
/** Stands for an action. A key that holds one has no name yet, so its line belongs to the key above. */
const COMPUTED = '\0';
/** In order: a key in double quotes, in single quotes, at the start of a line (after any dash, anchor or tag), and inside brackets. */
const KEY = new RegExp(
  [
    String.raw`(?<![^\s{[,])"(?<doubleQuoted>(?:[^"\\]|\\.)+)"\s*:`,
    String.raw`(?<![^\s{[,])'(?<singleQuoted>(?:[^']|'')+)'\s*:`,
    String.raw`^\s*(?:(?:-|[&!]\S*)\s+)*(?!-\s)(?<leading>[^\s"'{[#&!].*?):(?=\s|$)`,
    String.raw`(?<=[{[,])\s*(?<bracketed>[^\s"'{}[\],][^{}[\],]*?):(?=\s|$)`,
  ].join('|'),
  'g',
);
const NAME = /\bname:\s*(?:"([^"]+)"|'([^']+)'|([^\s,}][^,}]*?)(?=\s+#|\s*(?:[,}]|$)))/g;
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
    return [...keysAt(index, lines), ...(opening === undefined ? [] : keysAt(opening, lines))];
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
  return line.replace(SILENT_ACTION, '').replace(ACTION, COMPUTED);
}

function keysOn(line: string): string[] {
  const keys = [...withoutActions(line).matchAll(KEY)].map(({ groups = {} }) => {
    const { doubleQuoted, singleQuoted, leading, bracketed } = groups;
    const quoted = doubleQuoted?.replace(/\\(.)/g, '$1') ?? singleQuoted?.replaceAll("''", "'");
    return quoted ?? (leading ?? bracketed ?? '').trimEnd();
  });
  return keys.filter((key) => !key.includes(COMPUTED));
}

/** The keys that a line's value stands under. An entry of `set` gives its key as a `name` beside the value. */
function keysAt(index: number, lines: readonly string[]): string[] {
  const line = lines[index] ?? '';
  const before = lines.slice(0, index);
  const own = keysOn(line);
  const keys = own.length > 0 ? own : keysAbove(line, before);
  const mayBeSetEntry = keys.includes('value') || keys.at(-1) === 'values';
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
  const names = lines.flatMap((line) => [...withoutActions(line).matchAll(NAME)]);
  const [, doubleQuoted, singleQuoted, bare] = names.at(-1) ?? [];
  return keyOfSetName(doubleQuoted ?? singleQuoted ?? bare ?? '');
}
