import { groupBy, type Group } from '../../objects/grouping.js';
import { stringifyJson } from '../../objects/json-text.js';
import type { Ref } from '../../objects/object.js';
import { compareNaturally } from '../../objects/natural-order.js';
import { counted } from '../../objects/text.js';
import { isError } from '../../plan/problems.js';
import type { Change, Problem, Target } from '../../plan/types.js';
import { visible } from '../visible.js';
import { byClusterName } from '../where.js';
import { caveatTexts, countedKind, nameText, refText } from '../wording.js';
import { isBreaking } from './breaks.js';
import type { Section, ShownChange } from './sections.js';

/** Many objects in little room: a label such as `ConfigMap in shop`, and the names under it. */
export interface NameList {
  readonly label: string;
  readonly names: readonly string[];
}

export function byKind<T extends Ref>(refs: readonly T[], remark: (ref: T) => string = () => ''): NameList[] {
  const labelOf = (ref: T): string =>
    visible(`${ref.kind}${ref.namespace ? ` in ${ref.namespace}` : ''}`) + remark(ref);
  return groupBy(refs, labelOf).map((same) => ({
    label: labelOf(same[0]),
    names: same.map(nameText).sort(compareNaturally),
  }));
}

export function byKindAndAction(changes: readonly Change[]): NameList[] {
  return byKind(changes, ({ action }) => `, ${action}`);
}

function caveatRemark(change: Change): string {
  const caveats = caveatTexts(change);
  return caveats.length > 0 ? ` (${caveats.join(', ')})` : '';
}

export function memberLists(members: readonly Change[]): NameList[] {
  return byKind(members, caveatRemark);
}

/** Objects in which nothing changes but version labels. */
export function onlyRelabelled({ routine }: Section): Change[] {
  const relabelled = routine.filter(({ shared }) => shared.every(({ family }) => family === 'versions'));
  return relabelled.map(({ change }) => change);
}

/** `6 ServiceAccounts`, `2 Secrets (not reached)`; the commonest kind first. */
export function kindCounts(changes: readonly Change[]): string[] {
  return groupBy(changes, (change) => change.kind + caveatRemark(change))
    .sort((a, b) => b.length - a.length)
    .map((same) => countedKind(same.length, same[0].kind) + caveatRemark(same[0]));
}

export function usualTitle({ changes }: NonNullable<Section['usual']>, model: string): string {
  return `${counted(changes.length, 'object changes', 'objects change')} as in ${model} below`;
}

export function relabelledTitle(relabelled: readonly Change[]): string {
  return `Nothing else changes in ${counted(relabelled.length, 'object')}`;
}

export function copiesTitle(copies: Group<ShownChange>): string {
  const [{ like, change }] = copies;
  return `${copies.length} more, just like ${refText(like?.model ?? change)} above`;
}

/** What an object's own rows leave out. Version labels alone go without saying. */
export function remarkOn({ shared, rows, like }: ShownChange): string | undefined {
  if (like) return `like ${refText(like.model)} above${like.rows.length > 0 ? ', except for:' : ''}`;
  const names = [...new Set(shared.map(({ name }) => name))].join('; ');
  if (rows.length === 0) return names ? `only what is shown above: ${names}` : undefined;
  return shared.some(({ family }) => family !== 'versions') ? `also what is shown above: ${names}` : undefined;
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
  const all = targets
    .toSorted(byClusterName)
    .flatMap((target) =>
      target.problems.filter((problem) => !isBreaking(problem)).map((problem) => ({ problem, target })),
    );
  const numbers = new Map(targets.map((target, index) => [target, index]));
  const acrossTargets = groupBy(all, ({ problem }) => stringifyJson(problem)).map((same) => ({
    problem: same[0].problem,
    targets: same[0].problem.runWide ? [] : [...new Set(same.map(({ target }) => target))],
  }));
  const keyOfAnyObject = ({ problem, targets: holders }: Omit<SharedProblem, 'others'>): string => {
    const where = holders.map((target) => numbers.get(target));
    return stringifyJson([{ ...problem, object: problem.object !== undefined }, where]);
  };
  return groupBy(acrossTargets, keyOfAnyObject)
    .map(([first, ...rest]) => ({ ...first, others: rest.flatMap(({ problem }) => problem.object ?? []) }))
    .sort((a, b) => Number(isError(b.problem)) - Number(isError(a.problem)));
}

/** The unverified objects that have no lines of their own to say so, by reason. */
export function unverifiedElsewhere(section: Section): { readonly reason: string; readonly lists: NameList[] }[] {
  const { targets, shownChanges } = section;
  const shown = new Set(shownChanges.map(({ change }) => change));
  const unverified = targets[0].changes.filter((change) => change.unverified !== undefined && !shown.has(change));
  return groupBy(unverified, (change) => change.unverified).map((same) => ({
    reason: visible(same[0].unverified ?? ''),
    lists: byKind(same),
  }));
}
