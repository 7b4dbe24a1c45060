import { keyOf, refOf, type KubeObject } from '../objects/object.js';
import { findAll } from '../objects/path.js';
import type { Sides } from '../objects/sides.js';
import { matchesGlob } from '../objects/text.js';
import { problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import { filtered } from './filters.js';
import { tidied, withIdentityOf, withoutPlaces } from './hiding.js';
import { onlyOwned, ownersIn, withoutManager } from './managers.js';
import { isInScope, isKind, type Jq, type Rule, type RuleSet, type View } from './rule.js';
import type { RuledPair, Rules } from './rules.js';

type Shown = Parameters<Rules['shows']>[0];

/** Rules that go by owners run first, while the objects are still what `managedFields` describes; then the rest in order. */
export function rulesFrom({ rules, view }: RuleSet, jq: Jq): Rules {
  const goesByOwner = ({ type }: Rule): boolean => type === 'only-owned' || type === 'ignore-manager';
  const ordered = [...rules.filter(goesByOwner), ...rules.filter((rule) => !goesByOwner(rule))];
  const masks = rules.flatMap((rule) => (rule.type === 'mask' ? [{ rule, members: new Set<string>() }] : []));
  const viewTests = testsOf(view);
  const matched = new Set<unknown>();

  const run = async (rule: Rule, pairs: readonly RuledPair[], current: readonly Sides[]): Promise<(Sides | null)[]> => {
    if (rule.type !== 'filter') {
      return pairs.map((pair, index) => {
        const sides = current[index] ?? pair;
        if (touches(rule, pair)) matched.add(rule);
        return applied(rule, pair, sides);
      });
    }
    const results = await filtered(rule, current, jq);
    // A `select` that keeps everything has matched everything; one that keeps nothing has most likely a slip in it.
    const selects = /\bselect\s*\(/.test(rule.program) && !/^\s*del\s*\(/.test(rule.program);
    const isMatch = (sides: Sides | null, index: number): boolean => sides !== (selects ? null : current[index]);
    if (results.some(isMatch)) matched.add(rule);
    return results;
  };

  return {
    secretPlaces: (object) =>
      masks.flatMap(({ rule, members }) => {
        // A label may be on one state only, and the others hold the same secret.
        const ref = refOf(object);
        if (isInScope(rule.scope, ref, [object])) members.add(keyOf(ref));
        return members.has(keyOf(ref)) ? findAll(object, rule.path) : [];
      }),

    async filter(pairs) {
      const kept = new Map<RuledPair, Sides>(pairs.map((pair) => [pair, { before: pair.before, after: pair.after }]));
      for (const rule of ordered) {
        const inScope = [...kept.keys()].filter((pair) => isInScope(rule.scope, pair.ref, [pair.before, pair.after]));
        const current = inScope.map((pair) => kept.get(pair) ?? pair);
        const results = await run(rule, inScope, current);
        inScope.forEach((pair, index) => {
          const sides = results[index];
          if (sides) kept.set(pair, sides);
          else kept.delete(pair);
        });
      }
      return pairs.map((pair) => {
        const sides = kept.get(pair);
        return sides ? tidied(sides, pair) : null;
      });
    },

    shows(object) {
      const passed = viewTests.map((tests) => tests.filter(({ fits }) => fits(object)));
      for (const test of passed.flat()) matched.add(test);
      return passed.every((tests) => tests.length > 0);
    },

    unmatched: () =>
      [...rules, ...viewTests.flat()].flatMap((item) => (matched.has(item) || !item.label ? [] : warning(item.label))),
  };
}

function applied(rule: Exclude<Rule, { type: 'filter' }>, pair: RuledPair, sides: Sides): Sides {
  if (rule.type === 'only-owned') return onlyOwned(pair, sides);
  if (rule.type === 'ignore-manager') return withoutManager(pair, sides, rule.manager);
  if (rule.type === 'mask') return sides;
  const without = (side: KubeObject | null): KubeObject | null =>
    withIdentityOf(side, withoutPlaces(side, findAll(side, rule.path)));
  return { before: without(sides.before), after: without(sides.after) };
}

/** Whether a rule found what it names, whether or not that differs this time. */
function touches(rule: Exclude<Rule, { type: 'filter' }>, pair: RuledPair): boolean {
  if (rule.type === 'only-owned') return true;
  const finds = (side: keyof Sides): boolean =>
    (rule.type === 'ignore-manager' ? ownersIn(pair, side, rule.manager) : findAll(pair[side], rule.path)).length > 0;
  return finds('before') || finds('after');
}

interface ViewTest {
  /** Absent where finding nothing deserves no warning. */
  readonly label?: string;
  readonly fits: (object: Shown) => boolean;
}

function testsOf({ kinds = [], namespaces = [], names = [], actions = [] }: View): ViewTest[][] {
  const tests = (
    noun: string,
    patterns: readonly string[],
    fits: (pattern: string, object: Shown) => boolean,
  ): ViewTest[] =>
    patterns.map((pattern) => ({ label: `the ${noun} filter ${pattern}`, fits: (object) => fits(pattern, object) }));
  return [
    tests('kind', kinds, isKind),
    tests('namespace', namespaces, (pattern, { namespace = '' }) => matchesGlob(pattern, namespace)),
    tests('name', names, (pattern, { name }) => matchesGlob(pattern, name)),
    // It is no slip to ask for deletions where there are none, so these have no label.
    actions.map((action): ViewTest => ({ fits: (object) => object.action === action })),
  ].filter(({ length }) => length > 0);
}

function warning(label: string): Problem {
  return problemOf('rule-unmatched', `${label} matched nothing`, {
    hint: 'Check its spelling, or remove it if it is no longer needed.',
  });
}
