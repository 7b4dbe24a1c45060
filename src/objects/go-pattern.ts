// Regular expressions as Go reads them. They take linear time, whatever the pattern.
import { RE2JS, RE2JSException } from 're2js';

export interface GoPattern {
  /** Whether it matches anywhere in the text. */
  test(text: string): boolean;
  /** Whether it matches the whole text. */
  testExact(text: string): boolean;
}

/** Undefined if Go would refuse it. */
export function goPattern(source: string): GoPattern | undefined {
  try {
    return RE2JS.compile(source);
  } catch (error) {
    if (error instanceof RE2JSException) return undefined;
    throw error;
  }
}
