// A sentence in which kplan's own words stay apart from a plan's, so that each format can quote and link those.
import type { Ref } from '../objects/object.js';
import { visible } from './visible.js';

interface Quote {
  /** Safe to show. */
  readonly text: string;
  /** The object that it names. */
  readonly ref?: Ref;
}

export type Phrase = readonly (string | Quote)[];

export function quote(text: string, ref?: Ref): Phrase {
  return [{ text: visible(text), ref }];
}

/** A tag for template strings. A part that is a string must be kplan's own words. */
export function phrase(words: TemplateStringsArray, ...parts: readonly (Phrase | string | number)[]): Phrase {
  return words.flatMap((word, index) => {
    const part = parts[index] ?? [];
    return [word, ...(typeof part === 'object' ? part : [String(part)])];
  });
}

export function joined(phrases: readonly Phrase[], separator = ', '): Phrase {
  return phrases.flatMap((one, index) => (index > 0 ? [separator, ...one] : one));
}

/** "a, b and 4 more". A single further one is given, as it takes no more room than its count. */
export function someJoined(phrases: readonly Phrase[], most: number, separator = ', '): Phrase {
  if (phrases.length <= most + 1) return joined(phrases, separator);
  return phrase`${joined(phrases.slice(0, most), separator)} and ${phrases.length - most} more`;
}

export function someQuoted(texts: Iterable<string>, most: number): Phrase {
  return someJoined(
    [...new Set(texts)].map((text) => quote(text)),
    most,
  );
}

export function plainText(parts: Phrase): string {
  return parts.map((part) => (typeof part === 'string' ? part : part.text)).join('');
}
