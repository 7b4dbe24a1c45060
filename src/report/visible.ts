/** What a terminal or a browser acts on instead of showing: controls, direction marks, and characters of no width. */
const BEYOND_ASCII = String.raw`\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ufff9-\ufffb`;
const UNSEEN = new RegExp(String.raw`[\x00-\x08\x0a-\x1f${BEYOND_ASCII}]`, 'g');
const UNSEEN_IN_DATA = new RegExp(`[${BEYOND_ASCII}]`, 'g');

export function hexOf(character: string): string {
  return character.charCodeAt(0).toString(16).padStart(4, '0');
}

function escaped(character: string): string {
  if (character === '\n') return '\\n';
  return character === '\r' ? '\\r' : `\\u${hexOf(character)}`;
}

/** One line that shows all it holds. Everything that comes from a plan passes through here. Tabs stay. */
export function visible(text: string): string {
  return text.replace(UNSEEN, escaped);
}

/** For a message of several lines. */
export function visibleLines(text: string): string[] {
  return text.trimEnd().split(/\r?\n/).map(visible);
}

/** Replaces the unseen characters that writers of JSON and YAML let through. */
export function replaceUnseen(text: string, replacement: (character: string) => string = escaped): string {
  return text.replace(UNSEEN_IN_DATA, replacement);
}

/** The note about what is missing takes about this much room itself. */
const SPARE_WIDTH = 30;

/** The start of a long line, and how much is missing. */
export function clipped(text: string, width: number): string {
  if (text.length <= width + SPARE_WIDTH) return text;
  const start = text.slice(0, width).replace(/[\ud800-\udbff]$/, '');
  return `${start}… (${text.length - start.length} more characters)`;
}
