// Which keys of a values or state template may hold a secret. A template is no YAML until helmfile has rendered it, so it is
// read by its lines, and a key too many only masks more. Pure.

// `*` stands for an action. A key that holds one has no name yet, so its line belongs to the key above.
const KEY = /(?<![\w.*-])([\w.-]+)["']?\s*:(?=\s|$)/g;
const ACTION = /\{\{.*?(\}\}|$)/g;
const ASSIGNMENT = /\{\{-?\s*(?:range|with|if)?\s*((?:\$\w+,?\s*)+):?=/g;

/** `signs` are the texts that bring a secret into a line. So is each variable that is set on such a line. */
export function keysMarkedBy(signs: readonly string[], template: string): string[] {
  const lines = template.split('\n');
  const known = [...signs];
  return lines.flatMap((line, index) => {
    if (!known.some((sign) => line.includes(sign))) return [];
    const variables = [...line.matchAll(ASSIGNMENT)].flatMap(([, names = '']) => names.match(/\$\w+/g) ?? []);
    known.push(...variables);
    const keys = keysOn(line);
    const before = lines.slice(0, index);
    if (keys.includes('value')) return [...keys, ...nameSetBy([...before, line])];
    return keys.length > 0 || variables.length > 0 ? keys : keysAbove(line, before);
  });
}

/** The files that the template reads by a name that is written out. */
export function filesReadBy(template: string): string[] {
  return [...template.matchAll(/\breadFile\s+["`]([^"`]+)["`]/g)].map(([, file = '']) => file);
}

function keysOn(line: string): string[] {
  return [...line.replace(ACTION, '*').matchAll(KEY)].map(([, key = '']) => key);
}

/** A list item, or a line of a longer text, belongs to the nearest key that is indented less. A dash counts as indent. */
function keysAbove(line: string, before: readonly string[]): string[] {
  const depthOf = (text: string): number => text.search(/[^\s-]/);
  const parent = before.findLast((other) => keysOn(other).length > 0 && depthOf(other) < depthOf(line));
  return keysOn(parent ?? '');
}

/** An entry of `set` gives its key as a `name` beside the `value`. */
function nameSetBy(lines: readonly string[]): string[] {
  const names = [...lines.join('\n').matchAll(/\bname:\s*["']?([\w.-]+)/g)];
  return names.at(-1)?.[1]?.split('.').slice(-1) ?? [];
}
