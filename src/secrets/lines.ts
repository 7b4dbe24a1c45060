// The lines of a long secret, such as a private key, which a chart may copy one by one.

const LINE = /[\w+/-]{12,}=*/g;

/** As opposed to a word or a path. */
function looksGenerated(line: string): boolean {
  return /\d/.test(line) && /[A-Z]|^[\da-f]+$/.test(line);
}

/** A certificate is public. */
function linesOf(secret: string): string[] {
  if (!secret.includes('\n')) return [];
  const withoutCertificates = secret.replace(/-----BEGIN CERTIFICATE-----[^-]*/g, '');
  return withoutCertificates.split('\n').map((line) => line.trim());
}

export function generatedLinesOf(secret: string): string[] {
  return linesOf(secret).filter((line) => line.match(LINE)?.[0] === line && looksGenerated(line));
}

/** Those lines of the secrets that stand in one of the texts. There are far too many to look for each. */
export function copiedLines(secrets: readonly string[], texts: Iterable<string>): string[] {
  const words = new Set([...texts].flatMap((text) => text.match(LINE)?.filter(looksGenerated) ?? []));
  return words.size === 0 ? [] : secrets.flatMap((secret) => linesOf(secret).filter((line) => words.has(line)));
}
