import { counted } from '../../objects/text.js';

/** What gets room first when not everything fits. */
const PRIORITIES = [
  'labels',
  'grave digest',
  'errors',
  'digest',
  'grave objects',
  'warnings',
  'releases',
  'error details',
  'objects',
  'grave diffs',
  'shared diffs',
  'remarks',
  'diffs',
  'bulk',
] as const;
export type Priority = (typeof PRIORITIES)[number];

export interface PartForm {
  readonly text: string;
  readonly priority: Priority;
}

/** A piece of the comment. It is shown in the longest of its forms that fits, or not at all. */
export interface CommentPart {
  /** From the shortest to the complete one, in falling priority. */
  readonly forms: readonly PartForm[];
  /** Shown once, above the first of its parts that is shown. */
  readonly heading?: { readonly text: string };
  /** An empty line between two of these would spread their list out. */
  readonly isListItem?: true;
}

export const GITHUB_COMMENT_SIZE = 65_536;
const BETWEEN = '\n\n';

/** In bytes, which is within the limit however a forge counts characters. */
function sizeOf(text: string): number {
  return Buffer.byteLength(text) + BETWEEN.length;
}

/** The lead and as much of the parts as `maxSize` allows, with a note if anything had to go. */
export function fit(lead: string, parts: readonly CommentPart[], maxSize: number): string {
  const whole = joined([lead], parts, (part) => part.forms.at(-1));
  if (Buffer.byteLength(whole) <= maxSize) return whole;

  let room = maxSize - sizeOf(lead) - sizeOf(noteOf(maxSize, parts.length, parts.length));
  if (room < 0) return cut(`${lead}${BETWEEN}Shortened to fit.\n`, maxSize);
  const chosen = new Map<CommentPart, PartForm>();
  const headings = new Set<CommentPart['heading']>([undefined]);
  const rank = ({ form }: { form: PartForm }): number => PRIORITIES.indexOf(form.priority);
  const wishes = parts.flatMap((part) => part.forms.map((form) => ({ part, form })));
  for (const { part, form } of wishes.sort((a, b) => rank(a) - rank(b))) {
    const shorter = chosen.get(part);
    const heading = headings.has(part.heading) ? 0 : sizeOf(part.heading?.text ?? '');
    const cost = heading + sizeOf(form.text) - (shorter ? sizeOf(shorter.text) : 0);
    if (cost > room) continue;
    room -= cost;
    chosen.set(part, form);
    headings.add(part.heading);
  }
  const shortened = [...chosen].filter(([part, form]) => form !== part.forms.at(-1)).length;
  return joined([lead, noteOf(maxSize, shortened, parts.length - chosen.size)], parts, (part) => chosen.get(part));
}

function joined(
  start: readonly string[],
  parts: readonly CommentPart[],
  formOf: (part: CommentPart) => PartForm | undefined,
): string {
  const texts = [...start];
  let last: CommentPart | undefined;
  for (const part of parts) {
    const form = formOf(part);
    if (!form) continue;
    if (part.heading && part.heading !== last?.heading) texts.push(part.heading.text);
    texts.push(part.isListItem && last?.isListItem ? `${texts.pop()}\n${form.text}` : form.text);
    last = part;
  }
  return `${texts.join(BETWEEN)}\n`;
}

function noteOf(maxSize: number, shortened: number, omitted: number): string {
  const losses = [
    shortened > 0 && `the details of ${counted(shortened, 'entry', 'entries')}`,
    omitted > 0 && counted(omitted, 'whole entry', 'whole entries'),
  ];
  const lost = losses.filter(Boolean).join(' and ');
  return `> Shortened to fit ${maxSize} characters. Omitted: ${lost}. \`-o text\` and \`-o html\` have no limit.`;
}

function cut(text: string, maxSize: number): string {
  return Buffer.from(text)
    .subarray(0, maxSize)
    .toString()
    .replace(/\ufffd+$/, '');
}
