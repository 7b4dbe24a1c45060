import picocolors from 'picocolors';
import type { Plan } from '../../plan/types.js';
import { digestOf, type Digest } from '../digest/digest.js';
import { countedText, type Topic } from '../digest/fit.js';
import { entryLines, LINE_WIDTH, marginOf, wrappedWords } from '../digest/layout.js';
import { joinLines } from '../notices.js';
import type { RenderOptions } from '../options.js';
import { groupAlike } from '../outline/alike.js';
import { plainText } from '../phrase.js';
import type { Colors } from './paint.js';

const STATE_COLORS = {
  incomplete: 'red',
  fails: 'red',
  stopped: 'red',
  breaks: 'red',
  changes: 'reset',
  unchanged: 'green',
} as const;
const TONE_COLORS = { grave: 'red', notice: 'yellow', plain: 'reset' } as const;

/** The digest alone. */
export function renderSummary(plan: Plan, options: RenderOptions): string {
  const colors = picocolors.createColors(options.color === true);
  return joinLines(digestLines(digestOf(plan, groupAlike(plan.targets)), colors));
}

/** It ends with the verdict, which is all that a program need read. */
export function digestLines({ headline, release = [], topics, verdict }: Digest, colors: Colors): string[] {
  const paint = (line: string): string => colors[STATE_COLORS[verdict.state]](colors.bold(line));
  if (!headline) return [paint(verdict.line)];
  const margin = marginOf(topics.map(({ label }) => label));
  return [
    ...wrappedWords(`${headline} ${plainText(release)}`.trimEnd(), LINE_WIDTH).map(paint),
    '',
    ...topics.flatMap((topic) => topicLines(topic, margin, colors)),
    ...(topics.length > 0 ? [''] : []),
    paint(verdict.line),
  ];
}

function topicLines(topic: Topic, margin: number, colors: Colors): string[] {
  const { label, tone, shown, counted } = topic;
  const lines = [
    ...shown.flatMap((entry) => entryLines(entry, margin)),
    ...(counted.length > 0 ? [colors.dim(countedText(topic))] : []),
  ];
  const lead = label ? colors[TONE_COLORS[tone]](colors.bold(`  ${label}`.padEnd(margin))) : '  ';
  return lines.map((line, index) => (index === 0 ? lead : ' '.repeat(margin)) + line);
}
