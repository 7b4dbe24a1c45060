import { KplanError } from './errors.js';
import type { Json } from './json.js';
import { parseJson } from './json-text.js';
import { limitExceeded, LIMITS } from './limits.js';
import { parseYamlDocuments } from './yaml-read.js';

export interface Document {
  readonly value: Json;
  /** `file:line`, for errors. */
  readonly where: string;
  /** From the `# Source:` comment that Helm writes above each document. */
  readonly template?: string;
}

export interface DocumentText {
  readonly text: string;
  readonly line: number;
}

/** The non-empty documents of a stream, as kubectl reads one: JSON values in a row, or YAML between `---` lines. */
export function splitDocuments(text: string, source: string): Document[] {
  const json = /^\s*\{/.test(text) ? jsonDocuments(text, source) : undefined;
  return json ?? documentTexts(text, source).flatMap((document) => parseDocument(document, source));
}

export function parseDocument({ text, line }: DocumentText, source: string): Document[] {
  // Kubernetes reads one document from each piece, and ignores what follows a `...` line.
  const [value = null] = parseYamlDocuments(text, { source, line });
  if (value === null) return [];
  const template = /^# Source: (.+)/.exec(text)?.[1];
  const where = template ?? `${source}:${line}`;
  return [template ? { value, where, template } : { value, where }];
}

/** Cuts a YAML stream at its `---` lines without parsing it. */
export function documentTexts(text: string, source: string): DocumentText[] {
  const documents: DocumentText[] = [];
  let start = 0;
  let line = 1;
  const cut = (end: number): void => {
    const piece = text.slice(start, end);
    documents.push({ text: piece, line });
    for (let at = piece.indexOf('\n'); at >= 0; at = piece.indexOf('\n', at + 1)) line++;
  };
  for (const { 0: separator, 1: rest = '', index } of text.matchAll(/---([^\n]*)\n?/g)) {
    // Checked here, as an anchor in the pattern makes the search several times slower.
    if (index > 0 && text[index - 1] !== '\n') continue;
    cut(index);
    if (!/^\s*(#|$)/.test(rest)) {
      throw new KplanError('invalid-yaml', `${source}:${line}: invalid YAML document separator`, {
        hint: 'Only a comment may follow --- on its line.',
      });
    }
    start = index + separator.length;
    line++;
  }
  cut(text.length);
  return documents;
}

/** Undefined if the text is not JSON after all: a YAML flow map starts with a brace too. */
function jsonDocuments(text: string, source: string): Document[] | undefined {
  const documents: Document[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[{}[\]]/g)) {
    if (token.startsWith('"')) continue;
    depth += token === '{' || token === '[' ? 1 : -1;
    if (depth > LIMITS.nesting) throw limitExceeded(source, `${LIMITS.nesting} levels of nesting`);
    if (depth > 0) continue;
    try {
      const where = documents.length === 0 ? source : `${source}, document ${documents.length + 1}`;
      documents.push({ value: parseJson(text.slice(start, index + 1)), where });
    } catch {
      return undefined;
    }
    start = index + 1;
  }
  return text.slice(start).trim() === '' ? documents : undefined;
}
