// The patterns of --suppress-output-line-regex.
import { usageError } from '../flags/flags.js';
import { messageOf } from '../objects/errors.js';
import { goPattern, type GoPattern } from '../objects/go-pattern.js';
import { stringAt } from '../objects/json.js';
import { escapeRegExp } from '../objects/text.js';

export type LinePattern = Pick<GoPattern, 'test'>;

/** JavaScript's "any character". Go would take it for the start of a longer class. */
const ANY_CHARACTER = /(?<!\\)\[\^\](?!\])/;

/** Go's reading, as in helm-diff. The flag is also documented to take what only JavaScript has, such as a lookahead. */
export function linePattern(source: string): LinePattern {
  const pattern = ANY_CHARACTER.test(source) ? undefined : goPattern(source);
  return pattern ?? javaScriptPattern(source);
}

const POSIX_CLASSES: Readonly<Record<string, string>> = {
  alnum: 'a-zA-Z0-9',
  alpha: 'a-zA-Z',
  blank: ' \\t',
  digit: '0-9',
  lower: 'a-z',
  punct: '!-/:-@\\[-`{-~',
  space: '\\s',
  upper: 'A-Z',
  word: '\\w',
  xdigit: '0-9a-fA-F',
};

/** Such a pattern may still use Go's leading flags, anchors, quoting, named groups and common classes. */
function javaScriptPattern(written: string): RegExp {
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(written) ?? [];
  const source = written
    .slice(prefix.length)
    .replace(/\\Q(.*?)(?:\\E|$)|\\.|\(\?P<|\[:(\w+):\]/gs, (token, literal?: string, name?: string) => {
      if (literal !== undefined) return escapeRegExp(literal);
      if (name !== undefined) return stringAt(POSIX_CLASSES, name) ?? token;
      return { '\\A': '^', '\\z': '$', '(?P<': '(?<' }[token] ?? token;
    });
  try {
    return new RegExp(source, flags + (/\\[pP]\{/.test(source) ? 'u' : ''));
  } catch (error) {
    throw usageError(
      `--suppress-output-line-regex: ${messageOf(error)}`,
      "Write it in Go's syntax, such as (?i)chart.",
    );
  }
}
