// Whether a program written in Go can read the value that a flag is given.
import type { Arguments } from './flags.js';

export interface ValueSyntax {
  readonly pattern: RegExp;
  /** Completes "it must be". */
  readonly description: string;
}

export const DURATION: ValueSyntax = {
  pattern: /^[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|\u00b5s|ms|s|m|h))+)$/,
  description: 'a duration with its unit, such as 90s or 5m',
};
export const INTEGER: ValueSyntax = {
  pattern: /^[-+]?(\d+|0x[\da-f]+|0o[0-7]+|0b[01]+)$/i,
  description: 'a whole number',
};
export const NUMBER: ValueSyntax = { pattern: /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i, description: 'a number' };

/** A sentence for each value that does not fit its flag's syntax. */
export function unreadableValues({ flags }: Arguments, syntaxes: Readonly<Record<string, ValueSyntax>>): string[] {
  return flags.flatMap(({ name, value }) => {
    const syntax = Object.hasOwn(syntaxes, name) ? syntaxes[name] : undefined;
    return syntax && !syntax.pattern.test(value)
      ? [`--${name} must be ${syntax.description}, not ${JSON.stringify(value)}`]
      : [];
  });
}
