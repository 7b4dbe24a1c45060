// What will stop working. It leads the summary in every format.
import { firstOfEach, groupBy } from '../../objects/grouping.js';
import { stringifyJson } from '../../objects/json-text.js';
import { keyOf, type Ref } from '../../objects/object.js';
import { isError } from '../../plan/problems.js';
import type { Problem, Target } from '../../plan/types.js';
import { visible, visibleLines } from '../visible.js';
import { byClusterName } from '../where.js';
import { refText, someOf, targetText } from '../wording.js';

export const BREAKS_TITLE = 'Will break';

/** One object, with all that stops it. */
export interface Break {
  readonly object: Ref;
  /** `its new pods cannot start` */
  readonly when: string;
  readonly failsCommand: boolean;
  /** Each cause, with its field and its way out. */
  readonly lines: readonly string[];
  readonly targets: readonly Target[];
}

type Breaking = Problem & { readonly object: Ref };

export function isBreaking(problem: Problem): problem is Breaking {
  return problem.breaks !== undefined && problem.object !== undefined;
}

const AT_ONCE: ReadonlyMap<string, string> = new Map([
  ['missing-backend', 'its requests will fail'],
  ['missing-scale-target', 'it stops scaling'],
  ['no-endpoints', 'its traffic stops'],
  ['pod-refused', 'its new pods cannot be made'],
  ['pods-exceed-quota', 'not all of its new pods can be made'],
  ['pod-unschedulable', 'its new pods cannot be scheduled'],
]);
const OTHERS_THAN_WORKLOADS: ReadonlyMap<string, string> = new Map([
  ['Pod', 'it cannot start'],
  ['PersistentVolumeClaim', 'it cannot be bound'],
]);

function whenText({ breaks, code, object }: Breaking): string {
  if (breaks !== 'now') return object.kind === 'CronJob' ? 'at its next run' : 'when a pod is next made';
  return OTHERS_THAN_WORKLOADS.get(object.kind) ?? AT_ONCE.get(code) ?? 'its new pods cannot start';
}

function linesOf(problems: readonly Breaking[]): string[] {
  const causes = problems.flatMap(({ message, code, path }) => [
    ...visibleLines(message),
    visible(`  [${code}]${path ? ` at ${path}` : ''}`),
  ]);
  const hints = new Set(problems.flatMap(({ hint }) => hint ?? []));
  return [...causes, ...[...hints].flatMap((hint) => visibleLines(`Hint: ${hint}`))];
}

/** Each once, however many targets have it. What fails the command comes first, then what breaks at once. */
export function breaksIn(targets: readonly Target[]): Break[] {
  const all = targets.toSorted(byClusterName).flatMap((target) =>
    groupBy(target.problems.filter(isBreaking), ({ object }) => keyOf(object)).map((problems) => ({
      problems,
      target,
    })),
  );
  const urgency = (problems: readonly Breaking[]): number =>
    Number(problems.some(isError)) + Number(problems.some(({ breaks }) => breaks === 'now'));
  return groupBy(all, ({ problems }) => stringifyJson(problems))
    .sort(([a], [b]) => urgency(b.problems) - urgency(a.problems))
    .map((same) => {
      const { problems } = same[0];
      const failsCommand = problems.some(isError);
      return {
        object: problems[0].object,
        when: whenText(problems[0]) + (failsCommand ? ', and the command waits for it' : ''),
        failsCommand,
        lines: linesOf(problems),
        targets: same.map(({ target }) => target),
      };
    });
}

/** `Deployment shop/web: its new pods cannot start` */
export function breakHeading({ object, when }: Break): string {
  return `${refText(object)}: ${when}`;
}

/** The lines under the heading, as plain text. */
export function breakBody({ lines, targets }: Break, isFleet: boolean): readonly string[] {
  const names = targets.map((target) => `[${targetText(target)}]`);
  return isFleet ? [`In ${someOf(names, 5)}`, ...lines] : lines;
}

/** How many objects break, with one in many clusters counted once. */
export function brokenCount(targets: readonly Target[]): number {
  const problems = targets.flatMap((target) => target.problems.filter(isBreaking));
  return firstOfEach(problems, ({ object }) => keyOf(object)).length;
}
