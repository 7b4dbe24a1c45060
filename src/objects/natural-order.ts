// Apart from text.ts, which needs Node, since the page sorts by it too.

/** Orders as a reader does: prod-2 before prod-10. Intl.Collator would, but takes long to start. */
export function compareNaturally(a: string, b: string): number {
  const first = withPaddedNumbers(a);
  const second = withPaddedNumbers(b);
  if (first === second) return 0;
  return first < second ? -1 : 1;
}

function withPaddedNumbers(text: string): string {
  return text.replace(/\d+/g, (digits) => digits.padStart(20, '0'));
}
