/** A stretch of a text, from `start` up to `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** In order, with those that overlap made one. */
export function merged(spans: readonly Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (!last || span.start >= last.end) result.push(span);
    else if (span.end > last.end) result[result.length - 1] = { start: last.start, end: span.end };
  }
  return result;
}

export function textOf(text: string, { start, end }: Span): string {
  return text.slice(start, end);
}

/** `spans` are in order, and do not overlap. */
export function withSpansReplaced(text: string, spans: readonly Span[], replace: (part: string) => string): string {
  let result = '';
  let done = 0;
  for (const span of spans) {
    result += text.slice(done, span.start) + replace(textOf(text, span));
    done = span.end;
  }
  return done === 0 ? text : result + text.slice(done);
}

/** Where each match of a pattern has its group `secret`. The pattern needs the flags `d` and `g`. */
export function secretGroups(text: string, pattern: RegExp): Span[] {
  return [...text.matchAll(pattern)].flatMap(({ indices }) => {
    const [start, end] = indices?.groups?.secret ?? [0, 0];
    return end > start ? [{ start, end }] : [];
  });
}
