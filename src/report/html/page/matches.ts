// Marks the words of a search where they stand.
import { element } from './dom.js';

/** The elements within which a word may run from one piece of text into the next. */
const LINES = '.text, summary > *, .remark, .members, th, .lead li, .lead > p';

export function unmarkMatches(root: Element): void {
  for (const mark of root.querySelectorAll('.match')) mark.replaceWith(...mark.childNodes);
  root.normalize();
}

export function markMatches(root: Element, words: readonly string[]): void {
  if (words.length === 0) return;
  const pattern = new RegExp(
    words.map((word) => word.replace(/[^\w]/g, (sign) => `\\u${hexOf(sign)}`)).join('|'),
    'gi',
  );
  for (const line of root.querySelectorAll(LINES)) {
    // From the end, so that cutting a text moves no match that is still to come.
    for (const match of [...(line.textContent ?? '').matchAll(pattern)].reverse()) {
      markRange(line, match.index, match.index + match[0].length);
    }
  }
}

function hexOf(character: string): string {
  return character.charCodeAt(0).toString(16).padStart(4, '0');
}

function markRange(line: Element, start: number, end: number): void {
  const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
  const texts: Text[] = [];
  while (walker.nextNode()) texts.push(walker.currentNode as Text);
  let offset = 0;
  for (const text of texts) {
    const from = Math.max(0, start - offset);
    const to = Math.min(text.length, end - offset);
    offset += text.length;
    if (from >= to || text.parentElement?.closest('.match')) continue;
    const range = new Range();
    range.setStart(text, from);
    range.setEnd(text, to);
    range.surroundContents(element('mark', { className: 'match' }));
  }
}
