// What concerns the whole run. Programs read problems from targets, so it is kept in the first.
import { emptyTarget } from './empty-target.js';
import type { Problem, Target, Unchecked } from './types.js';

interface RunWide {
  readonly problems: readonly Problem[];
  readonly unchecked: readonly Unchecked[];
}

const PLACEHOLDER: Target = { ...emptyTarget({ cluster: null }), placeholder: true };

export function withRunWide<T extends Target>(targets: readonly T[], found: Partial<RunWide>): (T | Target)[] {
  const { problems = [], unchecked = [] } = found;
  if (problems.length + unchecked.length === 0) return [...targets];
  const [first = PLACEHOLDER, ...rest] = targets;
  const marked = <U>(items: readonly U[]): U[] => items.map((item) => ({ ...item, runWide: true }));
  const holder = {
    ...first,
    problems: [...first.problems, ...marked(problems)],
    ...(unchecked.length > 0 && { unchecked: [...(first.unchecked ?? []), ...marked(unchecked)] }),
  };
  return [holder, ...rest];
}

/** The reverse: the real targets, each with only what is its own. */
export function apartFromRunWide(all: readonly Target[]): RunWide & { readonly targets: readonly Target[] } {
  const isRunWide = ({ runWide }: Problem | Unchecked): boolean => runWide === true;
  const own = (target: Target): Target => {
    const { problems, unchecked = [] } = target;
    if (!problems.some(isRunWide) && !unchecked.some(isRunWide)) return target;
    const left = unchecked.filter((item) => !isRunWide(item));
    return {
      ...target,
      problems: problems.filter((item) => !isRunWide(item)),
      unchecked: left.length > 0 ? left : undefined,
    };
  };
  return {
    targets: all.filter(({ placeholder }) => !placeholder).map(own),
    problems: all.flatMap(({ problems }) => problems.filter(isRunWide)),
    unchecked: all.flatMap(({ unchecked = [] }) => unchecked.filter(isRunWide)),
  };
}
