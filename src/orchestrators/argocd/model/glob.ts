// Argo CD's patterns. They come from an unreviewed checkout, so they are matched in linear time. Pure.
import { goPattern, type GoPattern } from '../../../objects/go-pattern.js';
import { once } from '../../../objects/grouping.js';
import { escapeRegExp } from '../../../objects/text.js';

const compiled = new Map<string, GoPattern | undefined>();
const PARTS = /\*\*\/|\*\*|\[[^\]]+\]|\\.|[^]/g;

/** `anyOne` is the regular expression for the one character that `?` takes. */
function matches(pattern: string, text: string, anyOne: string): boolean {
  let openBraces = 0;
  const translated = (part: string): string => {
    if (part === '{') openBraces++;
    const isInBraces = openBraces > 0;
    if (part === '}' && isInBraces) openBraces--;
    if (isInBraces && ['{', ',', '}'].includes(part)) return { '{': '(?:', ',': '|' }[part] ?? ')';
    if (part.length > 2 && part.startsWith('[')) return part.replace(/^\[!/, '[^');
    const wild = { '**/': anyOne === '.' ? '.*/' : '(?:.*/)?', '**': '.*', '*': `${anyOne}*`, '?': anyOne }[part];
    return wild ?? escapeRegExp(part.slice(-1));
  };
  const expression = once(compiled, `${anyOne} ${pattern}`, () => goPattern(pattern.replace(PARTS, translated)));
  return expression?.testExact(text) ?? false;
}

/** `*` takes anything. */
export function matchesName(pattern: string, text: string): boolean {
  return pattern === '*' || matches(pattern, text, '.');
}

/** `*` stops at a slash, and `**` does not. */
export function matchesPath(pattern: string, text: string): boolean {
  return matches(pattern, text, '[^/]');
}

/** A glob, or a regular expression between slashes. */
export function matchesAnyNamespace(patterns: readonly string[], namespace: string): boolean {
  return patterns.some((pattern) =>
    /^\/.+\/$/.test(pattern) ? goPattern(pattern.slice(1, -1))?.test(namespace) : matchesName(pattern, namespace),
  );
}
