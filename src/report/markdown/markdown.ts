import type { Plan } from '../../plan/types.js';
import { contextOf, type RenderOptions } from '../options.js';
import { breaksIn, BREAKS_TITLE } from '../outline/breaks.js';
import { gateLists, uncheckedLines } from '../outline/gates.js';
import { distinctProblems, effectLists, type SharedProblem } from '../outline/lists.js';
import { outlineOf } from '../outline/outline.js';
import { DEFAULT_CONTEXT } from '../rows/row.js';
import { verdictOf } from '../verdict.js';
import { clipped } from '../visible.js';
import { effectText, problemBody, problemHeading, refText, someOf, targetText } from '../wording.js';
import { fit, type CommentPart } from './fit.js';
import { code, fenced } from './markup.js';
import { sectionParts } from './sections.js';

const GITHUB_COMMENT_SIZE = 65_536;
const VERDICT_MARKS = {
  incomplete: '⚠️',
  fails: '❌',
  stopped: '⛔',
  breaks: '💥',
  changes: '📋',
  unchanged: '✅',
} as const;

/** A comment for a pull request: the verdict, breaks, problems and effects, then a collapsible section for each object. */
export function renderMarkdown(plan: Plan, options: RenderOptions): string {
  const { state, line } = verdictOf(plan);
  const isFleet = plan.targets.length > 1;
  const problems = { text: '#### Problems' };
  const effects = { text: '#### Effects' };
  const parts: CommentPart[] = [
    ...breakParts(plan),
    ...gateParts(plan),
    ...distinctProblems(plan.targets).map((problem) => ({ forms: problemForms(problem, isFleet), heading: problems })),
    ...effectLists(plan.targets).map(({ effect, objects }): CommentPart => {
      const listing = (most: number): string => `- **${effectText(effect)}**: ${someOf(objects.map(code), most)}`;
      const forms: CommentPart['forms'] = [
        { text: listing(10), priority: 'effects' },
        { text: listing(Infinity), priority: 'remarks' },
      ];
      return { forms, heading: effects };
    }),
    ...uncheckedParts(plan),
    ...outlineOf(plan, contextOf(options, DEFAULT_CONTEXT)).flatMap((section) => sectionParts(section, isFleet)),
  ];
  return fit(`### ${VERDICT_MARKS[state]} ${line}`, parts, options.maxSize ?? GITHUB_COMMENT_SIZE);
}

function breakParts({ targets }: Plan): CommentPart[] {
  const heading = { text: `#### ${BREAKS_TITLE}` };
  return breaksIn(targets).map((one) => {
    const where = targets.length > 1 ? ` in ${someOf(one.targets.map(targetText).map(code), 5)}` : '';
    const form = (body: readonly string[]): string =>
      `${one.failsCommand ? '❌' : '💥'} ${code(refText(one.object))}${where}: ${one.when}\n\n${fenced('', body)}`;
    const forms: CommentPart['forms'] = [
      { text: form([clipped(one.lines[0] ?? '', 200)]), priority: 'errors' },
      { text: form(one.lines), priority: 'error details' },
    ];
    return { forms, heading };
  });
}

function gateParts(plan: Plan): CommentPart[] {
  const heading = { text: '#### Gates' };
  return gateLists(plan).map(({ gate, state, cases }) => {
    const title = `- ${state === 'tripped' ? '⛔' : '☑️'} ${code(gate)} **${state}**`;
    const names = cases.map((line) => code(clipped(line, 300)));
    const listing = (most: number): string => `${title}: ${someOf(names, most)}`;
    const forms: CommentPart['forms'] = [
      { text: listing(10), priority: 'errors' },
      { text: listing(Infinity), priority: 'remarks' },
    ];
    return { forms, heading };
  });
}

function uncheckedParts(plan: Plan): CommentPart[] {
  const heading = { text: '#### Not checked' };
  return uncheckedLines(plan).map((line) => ({ forms: [{ text: `- ${code(line)}`, priority: 'warnings' }], heading }));
}

function problemForms({ problem, targets, others }: SharedProblem, isFleet: boolean): CommentPart['forms'] {
  const isError = problem.severity === 'error';
  const form = (body: readonly string[], most: number): string =>
    [
      `${isError ? '❌' : '⚠️'} ${code(problemHeading(problem))}`,
      others.length > 0 ? `, also ${someOf(others.map(refText).map(code), most)}` : '',
      isFleet && targets.length > 0 ? ` in ${someOf(targets.map(targetText).map(code), 5)}` : '',
      `\n\n${fenced('', body)}`,
    ].join('');
  const body = problemBody(problem);
  return [
    { text: form([clipped(body[0] ?? '', 200)], 3), priority: isError ? 'errors' : 'warnings' },
    { text: form(body, Infinity), priority: isError ? 'error details' : 'remarks' },
  ];
}
