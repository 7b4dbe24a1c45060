export interface Token {
  /** `text` is all that lies outside actions, comments too. `other` is passed on for Go to judge. */
  readonly kind: 'text' | 'open' | 'close' | 'space' | 'string' | 'fields' | 'variable' | 'word' | 'other';
  readonly text: string;
  readonly line: number;
}

const TEXT = /[^]+?(?=\{\{|$)/y;
const COMMENT = /\{\{(?:-\s)?\/\*[^]*?\*\/(?:\s-)?\}\}/y;
const OPEN = /\{\{(?:-\s)?/y;
const IN_ACTION: readonly (readonly [Token['kind'], RegExp])[] = [
  ['close', /(?:\s-)?\}\}/y],
  ['space', /\s/y],
  ['string', /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|`[^`]*`/y],
  ['other', /'(?:[^'\\\n]|\\.)*'|[+-]?\.?\d[\w.]*/y],
  ['fields', /(?:\.[\p{L}_][\p{L}\p{Nd}_]*)+/uy],
  ['variable', /\$[\p{L}\p{Nd}_]*/uy],
  ['word', /[\p{L}_][\p{L}\p{Nd}_]*/uy],
  ['other', /[^]/y],
];
const IN_TEXT: typeof IN_ACTION = [
  ['text', COMMENT],
  ['open', OPEN],
  ['text', TEXT],
];

/** Splits a Go template as Go's own lexer does. Joined up, the tokens are the text again, whatever the text. */
export function tokenize(template: string): Token[] {
  const tokens: Token[] = [];
  let at = 0;
  let line = 1;
  let rules = IN_TEXT;
  while (at < template.length) {
    for (const [kind, pattern] of rules) {
      pattern.lastIndex = at;
      const text = pattern.exec(template)?.[0];
      if (text === undefined) continue;
      // Go stops at a comment that never ends; looking for the end of each later one would take quadratic time.
      if (kind === 'open' && template.startsWith('/*', at + text.length)) {
        return [...tokens, { kind: 'text', text: template.slice(at), line }];
      }
      tokens.push({ kind, text, line });
      at += text.length;
      line += text.split('\n').length - 1;
      if (kind === 'open' || kind === 'close') rules = kind === 'open' ? IN_ACTION : IN_TEXT;
      break;
    }
  }
  return tokens;
}
