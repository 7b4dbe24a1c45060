import { rowText, type Row } from '../rows/row.js';

// Text from a plan only ever appears as code: there, a forge also leaves @names, #numbers and /commands alone.

function fenceFor(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(least, longest + 1));
}

export function code(line: string): string {
  const fence = fenceFor(line, 1);
  return /^[` ]|[` ]$|^$/.test(line) ? `${fence} ${line} ${fence}` : fence + line + fence;
}

export function fenced(language: string, lines: readonly string[]): string {
  const body = lines.join('\n');
  const fence = fenceFor(body, 3);
  return `${fence}${language}\n${body}\n${fence}`;
}

export function diffBlock(rows: readonly Row[]): string {
  // Highlighters know `!` for a changed line, but not `~`.
  return fenced(
    'diff',
    rows.map((row) => rowText(row).replace(/^~/, '!')),
  );
}

/** `summary` is HTML, as Markdown is not read there. */
export function details(summary: string, body: string, open = false): string {
  return `<details${open ? ' open' : ''}><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}
