import picocolors from 'picocolors';
import { groupBy, type Group } from '../../objects/grouping.js';
import { isError } from '../../plan/problems.js';
import type { Plan } from '../../plan/types.js';
import type { Topic } from '../digest/fit.js';
import { joinLines } from '../notices.js';
import { detailOf, type RenderOptions } from '../options.js';
import { breakBody, breakHeading, BREAKS_TITLE } from '../outline/breaks.js';
import { byKind, type SharedProblem } from '../outline/lists.js';
import { FOLDING_NOTE, outlineOf, type Outline } from '../outline/outline.js';
import { plainText } from '../phrase.js';
import { problemBody, problemHeading, someOf, targetText } from '../wording.js';
import { wrapped, type Colors } from './paint.js';
import { fleetHeading, RULE, sectionBlocks, soleHeading, type Block } from './section.js';
import { digestLines } from './summary.js';

/** The default output. A terminal shows the end of it, so that is where the problems and the digest are. */
export function renderText(plan: Plan, options: RenderOptions): string {
  const colors = picocolors.createColors(options.color === true);
  const outline = outlineOf(plan, detailOf(options));
  const { isFleet, sections, problems, digest } = outline;
  const body = [
    ...sections.flatMap((section) => [
      isFleet ? fleetHeading(section, colors) : soleHeading(section, plan.mode, colors),
      ...sectionBlocks(section, colors),
    ]),
    outline.isFolded ? [colors.dim(FOLDING_NOTE)] : [],
  ];
  const troubles = [
    breaksBlock(outline, colors),
    ...groupBy(problems, ({ problem }) => `${problem.severity} ${problem.code} ${problem.hint}`).map((alike) =>
      problemsBlock(alike, isFleet, colors),
    ),
    ...digest.topics.map((topic) => wholeTopicBlock(topic, colors)),
  ];
  const hasTroubles = troubles.some(({ length }) => length > 0);
  const ending = [...(digest.headline ? [RULE] : []), ...digestLines(digest, colors)];
  return [...body, isFleet && hasTroubles ? [RULE] : [], ...troubles, ending]
    .filter(({ length }) => length > 0)
    .map(joinLines)
    .join('\n');
}

function breaksBlock({ breaks, isFleet }: Outline, { bold, red }: Colors): Block {
  const lines = breaks.flatMap((one) => [
    `  ${red(breakHeading(one))}`,
    ...breakBody(one, isFleet).map((line) => `    ${line}`),
  ]);
  return lines.length > 0 ? [bold(BREAKS_TITLE), ...lines] : [];
}

/** Every entry of a topic that the digest has no room for, and that is told nowhere else. */
function wholeTopicBlock({ label, shown, counted, isOnlyHere }: Topic, { bold }: Colors): Block {
  if (!isOnlyHere || counted.length === 0) return [];
  return [bold(label), ...[...shown, ...counted].map(({ phrase }) => `  ${plainText(phrase)}`)];
}

/** Problems with one hint, which only the last gives. */
function problemsBlock(alike: Group<SharedProblem>, isFleet: boolean, colors: Colors): Block {
  return alike.flatMap(({ problem, targets, others }, index) => {
    const names = targets.map((target) => `[${targetText(target)}]`);
    const paint = isError(problem) ? colors.red : colors.yellow;
    const hint = index === alike.length - 1 ? problem.hint : undefined;
    return [
      paint(colors.bold(problemHeading(problem))),
      ...byKind(others).flatMap((list) => wrapped({ ...list, label: `Also ${list.label}` }, '  ')),
      ...(isFleet && names.length > 0 ? [`  In ${someOf(names, 5)}`] : []),
      ...problemBody({ ...problem, hint }).map((line) => `  ${line}`),
    ];
  });
}
