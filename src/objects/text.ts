const ENCODINGS_BY_MARK: Readonly<Record<number, string>> = { 0xfffe: 'utf-16le', 0xfeff: 'utf-16be' };

/** Bytes to text as kubectl reads a file: UTF-8, unless a byte-order mark says UTF-16. The mark is dropped. */
export function decodeText(bytes: Uint8Array): string {
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  return new TextDecoder(ENCODINGS_BY_MARK[mark] ?? 'utf-8').decode(bytes);
}

export function toBase64(text: string): string {
  return Buffer.from(text).toString('base64');
}

export function fromBase64(encoded: string): string {
  return Buffer.from(encoded, 'base64').toString();
}

/** "1 object", "2 objects". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** "a, b and 3 more" */
export function firstAndCount(names: readonly string[], most: number): string {
  const more = names.length > most ? ` and ${names.length - most} more` : '';
  return names.slice(0, most).join(', ') + more;
}

/** "a, b, …" */
export function firstAndEllipsis(names: readonly string[], most: number): string {
  return [...names.slice(0, most), ...(names.length > most ? ['…'] : [])].join(', ');
}

export function escapeRegExp(text: string): string {
  return text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
}

/** Orders by code unit, as Go does, whatever the locale. */
export function compareText(a: string, b: string): number {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}

/** Whether `text` fits a pattern in which `*` is any run of characters and `?` any one. */
export function matchesGlob(pattern: string, text: string): boolean {
  let inPattern = 0;
  let inText = 0;
  /** The last `*` met, and where the text that it has not taken begins. */
  let star: { readonly at: number; rest: number } | undefined;
  while (inText < text.length) {
    if (pattern[inPattern] === '*') {
      star = { at: inPattern, rest: inText };
      inPattern++;
    } else if (pattern[inPattern] === '?' || pattern[inPattern] === text[inText]) {
      inPattern++;
      inText++;
    } else if (star) {
      star.rest++;
      inPattern = star.at + 1;
      inText = star.rest;
    } else {
      return false;
    }
  }
  return /^\**$/.test(pattern.slice(inPattern));
}
