import type { Digest } from '../digest/digest.js';
import type { Entry } from '../digest/entries.js';
import { countedText, type Topic } from '../digest/fit.js';
import type { Phrase } from '../phrase.js';
import type { CommentPart, Priority } from './fit.js';
import { code, details } from './markup.js';

const PRIORITIES: Readonly<Record<Topic['tone'], Priority>> = {
  grave: 'grave digest',
  notice: 'digest',
  plain: 'digest',
};

function marked(parts: Phrase): string {
  return parts.map((part) => (typeof part === 'string' ? part : code(part.text))).join('');
}

function entryText({ phrase, hint }: Entry): string {
  return hint ? `${marked(phrase)}: ${marked(hint)}` : marked(phrase);
}

/** The digest under its headline: a list of its topics. */
export function digestParts({ release, topics }: Digest): CommentPart[] {
  return [
    ...(release ? [{ forms: [{ text: marked(release), priority: 'digest' }] } as const] : []),
    ...topics.map(topicPart),
  ];
}

function topicPart(topic: Topic): CommentPart {
  const { label, tone, shown, counted } = topic;
  const title = label ? `- **${label}**` : '-';
  const form = (lines: readonly string[]): string =>
    lines.length === 1 ? `${title} ${lines[0]}` : [title, ...lines.map((line) => `  - ${line}`)].join('\n');
  const lines = shown.map(entryText);
  const rest = counted.length > 0 ? [countedText(topic)] : [];
  const objects = new Set([...shown, ...counted].flatMap((entry) => entry.objects)).size;
  const size = objects > 0 ? `: ${objects}` : '';
  const all = counted.map((entry) => `- ${entryText(entry)}`).join('\n');
  const unfolded = rest.map((line) => details(line, all).replace(/\n(?=.)/g, '\n    '));
  return {
    isListItem: true,
    forms: [
      ...(label ? [{ text: `${title}${size}`, priority: 'labels' } as const] : []),
      { text: form([...lines, ...rest]), priority: PRIORITIES[tone] },
      ...(rest.length > 0 ? [{ text: form([...lines, ...unfolded]), priority: 'remarks' } as const] : []),
    ],
  };
}
