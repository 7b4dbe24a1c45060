// `postBuild` substitution, as Flux's envsubst does it on an object's text. Pure.
import { buildFailure } from '../../../gitops/failure.js';
import { escapeRegExp, matchesGlob } from '../../../objects/text.js';

export interface Variables {
  /** Undefined for one that is not set. */
  valueOf(name: string): string | undefined;
  /** Hears each text that is made from a variable. */
  onUse?(name: string, result: string): void;
  /** An unset variable with no default is an error. */
  readonly isStrict: boolean;
}

export function substituted(text: string, variables: Variables): string {
  return expandedUntil(text, 0, '', variables).value;
}

interface Expansion {
  readonly value: string;
  /** Where the reading has stopped. */
  readonly end: number;
}

/** Reads up to the first of the `stops` that is not within a variable. */
function expandedUntil(text: string, start: number, stops: string, variables: Variables): Expansion {
  // `$$` and `${` count everywhere. Within an argument, so do the escapes `\/` and `\\`, and the stops.
  const inArgument = stops && `|\\\\[/\\\\]|[${escapeRegExp(stops)}]`;
  const special = new RegExp(`\\$[$\\{]${inArgument}`, 'g');
  let value = '';
  for (let at = start; ;) {
    special.lastIndex = at;
    const found = special.exec(text);
    value += text.slice(at, found?.index);
    if (!found || found[0].length === 1) return { value, end: found?.index ?? text.length };
    const next =
      found[0] === '${'
        ? variableAt(text, special.lastIndex, variables)
        : { value: found[0].charAt(1), end: special.lastIndex };
    value += next.value;
    at = next.end;
  }
}

const HEAD = /(#?)([\p{L}\d_]+)(:[=?+-]|=|:|\^\^?|,,?|##?|%%?|\/[/#%]?|)/uy;

/** What stands between `${` and `}`, with the variables in its arguments expanded. */
interface Reference {
  readonly name: string;
  readonly wantsLength: boolean;
  readonly operator: string;
  readonly first: string;
  readonly second: string | undefined;
  /** Just after the `}`. */
  readonly end: number;
}

function referenceAt(text: string, start: number, variables: Variables): Reference {
  HEAD.lastIndex = start;
  const [head = '', length, name = '', operator = ''] = HEAD.exec(text) ?? [];
  // A substring and a replacement take two arguments.
  const separator = /^:$|^\//.exec(operator)?.[0] ?? '';
  const takesArguments = operator !== '' && !/^[,^]/.test(operator);
  const afterHead = { value: '', end: start + head.length };
  const first = takesArguments ? expandedUntil(text, afterHead.end, `${separator}}`, variables) : afterHead;
  const second =
    separator && text[first.end] === separator ? expandedUntil(text, first.end + 1, '}', variables) : undefined;
  const end = (second ?? first).end;
  if (name === '' || text[end] !== '}') {
    const written = text.slice(start - 2, start + head.length + 1).split('\n')[0];
    throw buildFailure(`substitution cannot read ${written}…`, 'Write $${ for a text that is no variable.');
  }
  return { name, wantsLength: Boolean(length), operator, first: first.value, second: second?.value, end: end + 1 };
}

/** `start` is just after `${`. */
function variableAt(text: string, start: number, variables: Variables): Expansion {
  const { name, wantsLength, operator, first, second, end } = referenceAt(text, start, variables);
  const given = variables.valueOf(name);
  const hasDefault = /^(:[=?+-]|=)$/.test(operator);
  if (given === undefined && variables.isStrict && !hasDefault) {
    throw buildFailure(
      `the variable ${name} is not set`,
      `Set it in postBuild, give it a default as in \${${name}:=value}, or write $\${${name}} to keep the text.`,
    );
  }
  if (hasDefault && !given) return { value: first, end };
  const value = wantsLength ? String(Buffer.byteLength(given ?? '')) : applied(operator, given ?? '', first, second);
  variables.onUse?.(name, value);
  return { value, end };
}

function applied(operator: string, value: string, first: string, second: string | undefined): string {
  const replacement = second ?? '';
  const cuts = Array.from({ length: value.length + 1 }, (_, at) => at);
  // As in Go's path.Match, but for its rule about slashes.
  const prefixes = (): number[] => cuts.filter((at) => matchesGlob(first, value.slice(0, at)));
  const suffixes = (): number[] => cuts.filter((at) => matchesGlob(first, value.slice(at)));
  const operations: Readonly<Record<string, () => string>> = {
    '^': () => value.charAt(0).toUpperCase() + value.slice(1),
    '^^': () => value.toUpperCase(),
    ',': () => value.charAt(0).toLowerCase() + value.slice(1),
    ',,': () => value.toLowerCase(),
    ':': () => value.slice(Number(first)).slice(0, second === undefined ? undefined : Number(second)),
    '#': () => value.slice(prefixes().at(0)),
    '##': () => value.slice(prefixes().at(-1)),
    '%': () => value.slice(0, suffixes().at(-1)),
    '%%': () => value.slice(0, suffixes().at(0)),
    '/': () => value.replace(first, () => replacement),
    '//': () => value.replaceAll(first, () => replacement),
    '/#': () => (value.startsWith(first) ? replacement + value.slice(first.length) : value),
    '/%': () => (value.endsWith(first) ? value.slice(0, value.length - first.length) + replacement : value),
  };
  return operations[operator]?.() ?? value;
}
