// What failures keep Flux from. They are known only once a plan has been predicted, which is then made again with them. Pure.
import { asAfterMerge } from '../../../gitops/rounds.js';
import type { Step } from '../../../intent/step.js';
import { groupBy } from '../../../objects/grouping.js';
import { describeRef, keyOf, refOf } from '../../../objects/object.js';
import { isError, problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';
import type { Stage } from '../../../planner/target.js';
import { isRefused } from '../../../predict/prediction.js';
import { stageOf } from '../kustomization/stages.js';
import type { Scope, Unit } from '../model/scope.js';
import { blockersIn, type Troubles } from './readiness.js';
import { appliesItself } from './self-managed.js';

const BEFORE_ALL_STAGES = 0;
const AFTER_ALL_STAGES = Infinity;

export interface Setback {
  /** The first stage that is not applied. */
  readonly stage: number;
  /** The keys of the objects that are refused. */
  readonly refused: readonly string[];
  /** The keys of those in that stage which `force` deletes during the dry runs. */
  readonly forced: readonly string[];
  readonly problem?: Problem;
}

/** By the id of the unit. */
export type Setbacks = ReadonlyMap<string, Setback>;

export interface Outcome extends Omit<Troubles, 'failed'> {
  readonly stages: readonly Stage[];
  /** Those that this outcome was predicted with. */
  readonly earlier: Setbacks;
}

export function setbacksOf(outcome: Outcome, { installation }: Scope): Setbacks {
  const { units, stages, earlier, world } = outcome;
  const byUnit = groupBy(
    stages.flatMap(({ failed }) => failed),
    ({ step }) => step.unit,
  );
  const failures = new Map(byUnit.map((group) => [group[0].step.unit, group]));
  const isOwnError = (unit: Unit, problem: Problem): boolean =>
    isError(problem) && problem !== earlier.get(unit.id)?.problem;
  const failing = units.filter(
    (unit) =>
      failures.has(unit.id) ||
      (!unit.intent.incomplete && unit.intent.problems?.some((problem) => isOwnError(unit, problem))),
  );
  const blockerOf = blockersIn({ ...outcome, failed: new Set(failing.map(({ id }) => id)) });
  const stageIn = (step: Step): number => stageOf(step.ref, installation.kustomize);

  /** One that applies its own spec does so under the live one. */
  const blocksItself = (unit: Unit): boolean => {
    const live = world.live(unit.object);
    return live !== undefined && !blockerOf(live) && appliesItself(unit);
  };
  const setbackOf = (unit: Unit): Setback | undefined => {
    const blocker = unit.isRemoved ? undefined : blockerOf(unit.object);
    if (!blocker) return refusalOf(unit);
    if (!blocksItself(unit)) return { stage: BEFORE_ALL_STAGES, refused: [], forced: [], problem: blocker };
    return refusalOf(unit) ?? { stage: AFTER_ALL_STAGES, refused: [], forced: [], problem: asAfterMerge(blocker) };
  };
  const refusalOf = ({ id, object }: Unit): Setback | undefined => {
    const refusals = (failures.get(id) ?? []).filter(isRefused).map(({ step }) => step);
    const writes = refusals.filter(({ submitted }) => submitted);
    if (object.kind !== 'Kustomization' || writes.length === 0) {
      return refusals.length > 0
        ? { stage: AFTER_ALL_STAGES, refused: refusals.map(({ ref }) => keyOf(ref)), forced: [] }
        : undefined;
    }
    const stage = Math.min(...writes.map(stageIn));
    const refused = writes.filter((step) => stageIn(step) === stage);
    // The dry runs are made side by side, so a forced deletion may come before the refusal or not.
    const remade = stages
      .flatMap(({ applied }) => applied)
      .filter(({ step, recreated }) => recreated && step.unit === id && stageIn(step) === stage);
    const last = earlier.get(id);
    const carried = last?.stage === stage ? last.forced : [];
    const message = `${describeRef(refused[0]?.ref ?? refOf(object))} is refused, so Flux applies nothing of that stage or after it, and prunes nothing`;
    return {
      stage,
      refused: refused.map(({ ref }) => keyOf(ref)),
      forced: [...new Set([...carried, ...remade.map(({ step }) => keyOf(step.ref))])],
      problem: problemOf('reconciliation-stops', message, { object: refOf(object) }),
    };
  };
  return new Map(
    units.flatMap((unit) => {
      const setback = setbackOf(unit);
      return setback ? [[unit.id, setback] as const] : [];
    }),
  );
}

export function withSetback(unit: Unit, setback: Setback | undefined, { installation }: Scope): Unit {
  if (!setback) return unit;
  const { stage, refused, forced, problem } = setback;
  const problems = [...(unit.intent.problems ?? []), ...(problem ? [problem] : [])];
  if (stage === AFTER_ALL_STAGES) return { ...unit, intent: { ...unit.intent, problems } };
  const block = (step: Step): Step => ({ ...step, blocked: true });
  const steps = unit.intent.steps.flatMap((step): Step[] => {
    const key = keyOf(step.ref);
    if (stageOf(step.ref, installation.kustomize) < stage || refused.includes(key)) return [step];
    return forced.includes(key) ? [asDeletion(step), block(step)] : [block(step)];
  });
  return { ...unit, intent: { ...unit.intent, steps, problems }, prunes: unit.prunes.map(block) };
}

function asDeletion(step: Step): Step {
  const write = { mechanism: 'delete' } as const;
  return { ...step, desired: null, submitted: null, write, decideOver: undefined, wait: undefined };
}
