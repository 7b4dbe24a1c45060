import { isError } from '../../plan/problems.js';
import type { Plan } from '../../plan/types.js';
import { titleOf } from '../digest/digest.js';
import { detailOf, type RenderOptions } from '../options.js';
import { BREAKS_TITLE } from '../outline/breaks.js';
import type { SharedProblem } from '../outline/lists.js';
import { FOLDING_NOTE, outlineOf, type Outline } from '../outline/outline.js';
import { clipped } from '../visible.js';
import { problemBody, problemHeading, refText, someOf, targetText } from '../wording.js';
import { digestParts } from './digest.js';
import { fit, GITHUB_COMMENT_SIZE, type CommentPart } from './fit.js';
import { code, fenced } from './markup.js';
import { sectionParts } from './sections.js';

const VERDICT_MARKS = {
  incomplete: '⚠️',
  fails: '❌',
  stopped: '⛔',
  breaks: '💥',
  changes: '📋',
  unchanged: '✅',
} as const;

/** A comment for a pull request: the digest, what breaks and other problems, then a collapsible part for each object. */
export function renderMarkdown(plan: Plan, options: RenderOptions): string {
  const outline = outlineOf(plan, detailOf(options));
  const { digest, problems, sections, isFleet, isFolded } = outline;
  const heading = { text: '#### Problems' };
  const parts: CommentPart[] = [
    ...digestParts(digest),
    ...breakParts(outline),
    ...problems.map((problem) => ({ forms: problemForms(problem, isFleet), heading })),
    ...sections.flatMap((section) => sectionParts(section, isFleet)),
    ...(isFolded ? [{ forms: [{ text: FOLDING_NOTE, priority: 'remarks' }] } as const] : []),
  ];
  const lead = `### ${VERDICT_MARKS[digest.verdict.state]} ${titleOf(digest)}`;
  return fit(lead, parts, options.maxSize ?? GITHUB_COMMENT_SIZE);
}

function breakParts({ breaks, isFleet }: Outline): CommentPart[] {
  const heading = { text: `#### ${BREAKS_TITLE}` };
  return breaks.map((one) => {
    const where = isFleet ? ` in ${someOf(one.targets.map(targetText).map(code), 5)}` : '';
    const form = (body: readonly string[]): string =>
      `${one.failsCommand ? '❌' : '💥'} ${code(refText(one.object))}${where}: ${one.when}\n\n${fenced('', body)}`;
    const forms: CommentPart['forms'] = [
      { text: form([clipped(one.lines[0] ?? '', 200)]), priority: 'errors' },
      { text: form(one.lines), priority: 'error details' },
    ];
    return { forms, heading };
  });
}

function problemForms({ problem, targets, others }: SharedProblem, isFleet: boolean): CommentPart['forms'] {
  const fails = isError(problem);
  const form = (body: readonly string[], most: number): string =>
    [
      `${fails ? '❌' : '⚠️'} ${code(problemHeading(problem))}`,
      others.length > 0 ? `, also ${someOf(others.map(refText).map(code), most)}` : '',
      isFleet && targets.length > 0 ? ` in ${someOf(targets.map(targetText).map(code), 5)}` : '',
      `\n\n${fenced('', body)}`,
    ].join('');
  const body = problemBody(problem);
  return [
    { text: form([clipped(body[0] ?? '', 200)], 3), priority: fails ? 'errors' : 'warnings' },
    { text: form(body, Infinity), priority: fails ? 'error details' : 'remarks' },
  ];
}
