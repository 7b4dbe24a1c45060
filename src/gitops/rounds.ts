// A merge is followed in rounds, each on the controller's objects as the last one left them. This finds out why the rounds
// go in a circle. Pure.
import { joinIntents } from '../intent/join.js';
import type { Intent } from '../intent/step.js';
import { KplanError } from '../objects/errors.js';
import { equal } from '../objects/json.js';
import { LIMITS } from '../objects/limits.js';
import type { KubeObject } from '../objects/object.js';
import { firstAndCount } from '../objects/text.js';
import type { Problem } from '../plan/types.js';

/** By id. Null for a deletion. */
export type Results = ReadonlyMap<string, KubeObject | null>;

interface AnyUnit {
  readonly id: string;
  readonly intent: Intent;
}

export interface Round<Unit> {
  /** What it took to have been written. */
  readonly given: Results;
  readonly units: readonly Unit[];
}

interface Conduct<Unit> {
  /** Whether it writes its own spec, or something else that the controller reads to act for it. */
  readonly managesItself: (unit: Unit) => boolean;
  /** Whether the `later` version does nothing, without wanting to undo the `first`. */
  readonly isStopped: (later: Unit, first: Unit) => boolean;
}

export function areAlike(one: Results, other: Results): boolean {
  return one.size === other.size && idsThatDiffer(one, other).length === 0;
}

function idsThatDiffer(one: Results, other: Results): string[] {
  return [...new Set([...one.keys(), ...other.keys()])].filter((id) => !equal(one.get(id), other.get(id)));
}

/**
 * A unit may manage its own spec, source or project, and so stop itself. Stopped, it writes nothing, and the `next` round
 * is an earlier one over again. In truth it acts once. This gives each such unit, with the problems that it has afterwards.
 */
export function lockOutsIn<Unit extends AnyUnit>(
  rounds: readonly Round<Unit>[],
  next: Results,
  { managesItself, isStopped }: Conduct<Unit>,
): Unit[] {
  const start = rounds.findLastIndex(({ given }) => areAlike(given, next));
  const [first, ...later] = start < 0 ? [] : rounds.slice(start);
  return (first?.units ?? []).filter(managesItself).flatMap((unit) => {
    const versions = later.map(({ units }) => units.find(({ id }) => id === unit.id));
    const stopped = versions.filter((version) => !version || isStopped(version, unit));
    if (stopped.length === 0) return [];
    const afterwards = stopped.find((version) => version !== undefined)?.intent ?? { steps: [] };
    const problems = afterwards.problems?.map(asAfterMerge);
    return [{ ...unit, intent: joinIntents([unit.intent, { ...afterwards, steps: [], problems }]) }];
  });
}

/** For a problem that a unit brings on itself. */
export function asAfterMerge(problem: Problem): Problem {
  return { ...problem, message: `once it has applied this merge, ${problem.message}` };
}

export function unsettled(controller: string, rounds: readonly Round<unknown>[]): KplanError {
  const [one = new Map(), other = new Map()] = rounds.slice(-2).map(({ given }) => given);
  const restless = firstAndCount(idsThatDiffer(one, other), 3);
  return new KplanError(
    'limit-exceeded',
    `${controller} would still be changing ${restless} after the limit of ${LIMITS.mergeRounds} rounds`,
    { hint: 'If the merge points it at another branch or folder, check that this does not point it back.' },
  );
}
