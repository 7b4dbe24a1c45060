import { groupBy } from '../../objects/grouping.js';
import { stringifyJson } from '../../objects/json-text.js';
import type { Ref } from '../../objects/object.js';
import { EFFECTS, type Change, type Effect, type Problem, type Target } from '../../plan/types.js';
import { visible } from '../visible.js';
import { caveatTexts, lostDataText, nameText, outcomeText, refText } from '../wording.js';
import { isBreaking } from './breaks.js';
import type { Section, ShownChange } from './outline.js';

/** Many objects in little room: a label such as `ConfigMap in shop`, and the names under it. */
export interface NameList {
  readonly label: string;
  readonly names: readonly string[];
}

export function byKind<T extends Ref>(refs: readonly T[], remark: (ref: T) => string = () => ''): NameList[] {
  const labelOf = (ref: T): string =>
    visible(`${ref.kind}${ref.namespace ? ` in ${ref.namespace}` : ''}`) + remark(ref);
  return groupBy(refs, labelOf).map((same) => ({ label: labelOf(same[0]), names: same.map(nameText) }));
}

export function byKindAndAction(changes: readonly Change[]): NameList[] {
  return byKind(changes, ({ action }) => `, ${action}`);
}

export function repeatsText(repeats: readonly number[]): string {
  return repeats.map((number) => `[${number}]`).join('');
}

export function routineLists(routine: readonly ShownChange[]): NameList[] {
  const remarks = new Map(
    routine.map(({ change, repeats }) => [change, ` ${[repeatsText(repeats), ...caveatTexts(change)].join(', ')}`]),
  );
  return byKind([...remarks.keys()], (change) => remarks.get(change) ?? '');
}

/** Each effect of the whole plan, the gravest first, with the objects that have it. */
export function effectLists(targets: readonly Target[]): { readonly effect: Effect; readonly objects: string[] }[] {
  const changes = targets.flatMap((target) => target.changes.filter(({ effects }) => effects.length > 0));
  const textOf = (change: Change, effect: Effect): string => {
    const lost = effect === 'loses-data' ? lostDataText(change) : '';
    const outcome = change.outcome === 'applied' ? '' : ` (${outcomeText(change.outcome)})`;
    return `${refText(change)}${lost && `: ${lost}`}${outcome}`;
  };
  const where = (count: number): string => (targets.length > 1 ? ` in ${count} of ${targets.length} targets` : '');
  return EFFECTS.map((effect) => ({
    effect,
    objects: groupBy(
      changes.filter(({ effects }) => effects.includes(effect)),
      (change) => textOf(change, effect),
    ).map((same) => textOf(same[0], effect) + where(same.length)),
  })).filter(({ objects }) => objects.length > 0);
}

export interface SharedProblem {
  readonly problem: Problem;
  /** None for a problem of the whole run. */
  readonly targets: readonly Target[];
  /** Further objects of which the very same is said. */
  readonly others: readonly Ref[];
}

/** Each problem once, however many targets and objects have it; errors first. What breaks has its own list. */
export function distinctProblems(targets: readonly Target[]): SharedProblem[] {
  const all = targets.flatMap((target) =>
    target.problems.filter((problem) => !isBreaking(problem)).map((problem) => ({ problem, target })),
  );
  const numbers = new Map(targets.map((target, index) => [target, index]));
  const acrossTargets = groupBy(all, ({ problem }) => stringifyJson(problem)).map((same) => ({
    problem: same[0].problem,
    targets: same[0].problem.runWide ? [] : [...new Set(same.map(({ target }) => target))],
  }));
  return groupBy(acrossTargets, (one) =>
    stringifyJson([{ ...one.problem, object: !one.problem.object }, one.targets.map((target) => numbers.get(target))]),
  )
    .map(([first, ...rest]) => ({ ...first, others: rest.flatMap(({ problem }) => problem.object ?? []) }))
    .sort((a, b) => Number(b.problem.severity === 'error') - Number(a.problem.severity === 'error'));
}

/** The unverified objects that have no lines of their own to say so, by reason. */
export function unverifiedElsewhere({
  targets,
  shownChanges,
}: Section): { readonly reason: string; readonly lists: NameList[] }[] {
  const shown = new Set(shownChanges.map(({ change }) => change));
  const unverified = targets[0].changes.filter((change) => change.unverified !== undefined && !shown.has(change));
  return groupBy(unverified, (change) => change.unverified).map((same) => ({
    reason: visible(same[0].unverified ?? ''),
    lists: byKind(same),
  }));
}
