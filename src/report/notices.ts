import { hookChanges, summarize } from '../plan/summary.js';
import type { Plan, Target } from '../plan/types.js';
import { breakBody, breakHeading, breaksIn, BREAKS_TITLE, isBreaking } from './outline/breaks.js';
import { gateLists, uncheckedLines } from './outline/gates.js';
import { verdictOf } from './verdict.js';
import { problemBody, problemHeading, targetText } from './wording.js';

/**
 * For formats that are data: `#` comments with the problems and the verdict. Empty when the data tells the whole
 * story, so that no output still means nothing to do.
 */
export function noticeLines(plan: Plan): string[] {
  const { unverified, hiddenObjects, hiddenFields } = summarize(plan.targets);
  const lines = problemLines(plan);
  const hidesChanges = hiddenObjects + hiddenFields > 0 || plan.targets.some(({ hooks }) => hooks.some(hookChanges));
  if (lines.length + unverified === 0 && !hidesChanges) return [];
  return [...lines, verdictOf(plan).line].map((line) => `# ${line}`);
}

/** What breaks, other problems, what went unchecked, and gates. */
export function problemLines(plan: Plan): string[] {
  const { targets } = plan;
  const prefix = (target: Target): string => (targets.length > 1 ? `${targetText(target)}: ` : '');
  const problems = targets.flatMap((target) => [
    ...(target.complete ? [] : [`${prefix(target)}Incomplete: not everything could be planned`]),
    ...target.problems
      .filter((problem) => !isBreaking(problem))
      .flatMap((problem) => [
        (problem.runWide ? '' : prefix(target)) + problemHeading(problem),
        ...problemBody(problem).map((line) => `  ${line}`),
      ]),
  ]);
  const breaks = breaksIn(targets).flatMap((one) => [
    `${BREAKS_TITLE}: ${breakHeading(one)}`,
    ...breakBody(one, targets.length > 1).map((line) => `  ${line}`),
  ]);
  return [
    ...breaks,
    ...problems,
    ...uncheckedLines(plan).map((line) => `Not checked: ${line}`),
    ...gateLists(plan).flatMap(({ gate, state, cases }) => [
      `Gate ${gate}: ${state}`,
      ...cases.map((line) => `  ${line}`),
    ]),
  ];
}

/** Lines as output: each one ended, and nothing at all for none. */
export function joinLines(lines: readonly string[]): string {
  return lines.length > 0 ? `${lines.join('\n')}\n` : '';
}
