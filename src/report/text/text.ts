import picocolors from 'picocolors';
import { isError } from '../../plan/problems.js';
import type { Plan, Target } from '../../plan/types.js';
import { joinLines } from '../notices.js';
import { contextOf, type RenderOptions } from '../options.js';
import { breakBody, breakHeading, breaksIn, BREAKS_TITLE } from '../outline/breaks.js';
import { gateLists, uncheckedLines } from '../outline/gates.js';
import { byKind, distinctProblems, effectLists, type SharedProblem } from '../outline/lists.js';
import { outlineOf } from '../outline/outline.js';
import { DEFAULT_CONTEXT } from '../rows/row.js';
import { verdictOf } from '../verdict.js';
import { effectText, problemBody, problemHeading, someOf, targetText } from '../wording.js';
import { wrapped, type Colors } from './paint.js';
import { fleetHeading, RULE, sectionBlocks, soleHeading, type Block } from './section.js';

const MOST_EFFECT_OBJECTS = 20;
const VERDICT_COLORS = {
  incomplete: 'red',
  fails: 'red',
  stopped: 'red',
  breaks: 'red',
  changes: 'reset',
  unchanged: 'green',
} as const;

/** The default output. A terminal shows the end of it, so that is where breaks, effects, problems and the verdict are. */
export function renderText(plan: Plan, options: RenderOptions): string {
  const colors = picocolors.createColors(options.color === true);
  const isFleet = plan.targets.length > 1;
  const { state, line } = verdictOf(plan);
  const blocks = [
    ...outlineOf(plan, contextOf(options, DEFAULT_CONTEXT)).flatMap((section) => [
      isFleet ? fleetHeading(section, colors) : soleHeading(section, plan.mode, colors),
      ...sectionBlocks(section, colors),
    ]),
    isFleet ? [RULE] : [],
    breaksBlock(plan.targets, colors),
    effectsBlock(plan.targets, colors),
    ...distinctProblems(plan.targets).map((problem) => problemBlock(problem, isFleet, colors)),
    uncheckedBlock(plan, colors),
    gatesBlock(plan, colors),
    [colors[VERDICT_COLORS[state]](colors.bold(line))],
  ];
  return blocks
    .filter((block) => block.length > 0)
    .map(joinLines)
    .join('\n');
}

function breaksBlock(targets: readonly Target[], { bold, red }: Colors): Block {
  const lines = breaksIn(targets).flatMap((one) => [
    `  ${red(breakHeading(one))}`,
    ...breakBody(one, targets.length > 1).map((line) => `    ${line}`),
  ]);
  return lines.length > 0 ? [bold(BREAKS_TITLE), ...lines] : [];
}

function effectsBlock(targets: readonly Target[], { bold, red, yellow }: Colors): Block {
  const lines = effectLists(targets).flatMap(({ effect, objects }) => {
    // A loss of data is never left to a count.
    const names = effect === 'loses-data' ? objects : firstOf(objects, MOST_EFFECT_OBJECTS);
    return [`  ${(effect === 'loses-data' ? red : yellow)(effectText(effect))}`, ...names.map((name) => `    ${name}`)];
  });
  return lines.length > 0 ? [bold('Effects'), ...lines] : [];
}

function uncheckedBlock(plan: Plan, { bold }: Colors): Block {
  const lines = uncheckedLines(plan);
  return lines.length > 0 ? [bold('Not checked'), ...lines.map((line) => `  ${line}`)] : [];
}

function gatesBlock(plan: Plan, { bold, red, yellow }: Colors): Block {
  const lines = gateLists(plan).flatMap(({ gate, state, cases }) => {
    // What is accepted is never left to a count.
    const shown = state === 'tripped' ? firstOf(cases, MOST_EFFECT_OBJECTS) : cases;
    return [`  ${(state === 'tripped' ? red : yellow)(`${gate}: ${state}`)}`, ...shown.map((line) => `    ${line}`)];
  });
  return lines.length > 0 ? [bold('Gates'), ...lines] : [];
}

function firstOf(lines: readonly string[], most: number): readonly string[] {
  return lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} more`] : lines;
}

function problemBlock({ problem, targets, others }: SharedProblem, isFleet: boolean, colors: Colors): Block {
  const names = targets.map((target) => `[${targetText(target)}]`);
  const paint = isError(problem) ? colors.red : colors.yellow;
  return [
    paint(colors.bold(problemHeading(problem))),
    ...byKind(others).flatMap((list) => wrapped({ ...list, label: `Also ${list.label}` }, '  ')),
    ...(isFleet && names.length > 0 ? [`  In ${someOf(names, 5)}`] : []),
    ...problemBody(problem).map((line) => `  ${line}`),
  ];
}
