import { summarize } from '../plan/summary.js';
import type { Plan, Target } from '../plan/types.js';
import { verdictOf } from './verdict.js';
import { problemBody, problemHeading, targetText } from './wording.js';

/**
 * For formats that are data: `#` comments with the problems and the verdict. Empty when the data tells the whole
 * story, so that no output still means nothing to do.
 */
export function noticeLines(plan: Plan): string[] {
  const { errors, warnings, incomplete, unverified, hiddenObjects, hiddenFields } = summarize(plan.targets);
  if (errors + warnings + incomplete + unverified + hiddenObjects + hiddenFields === 0) return [];
  return [...problemLines(plan), verdictOf(plan).line].map((line) => `# ${line}`);
}

export function problemLines({ targets }: Plan): string[] {
  const prefix = (target: Target): string => (targets.length > 1 ? `${targetText(target)}: ` : '');
  return targets.flatMap((target) => [
    ...(target.complete ? [] : [`${prefix(target)}Incomplete: not everything could be planned`]),
    ...target.problems.flatMap((problem) => [
      prefix(target) + problemHeading(problem),
      ...problemBody(problem).map((line) => `  ${line}`),
    ]),
  ]);
}

/** Lines as output: each one ended, and nothing at all for none. */
export function joinLines(lines: readonly string[]): string {
  return lines.length > 0 ? `${lines.join('\n')}\n` : '';
}
