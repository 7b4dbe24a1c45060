// A Kustomization acts on a merge under its live spec, until it has the new one. It may even apply that itself. Pure.
import { mayBePruned, sparedTooLate, withFirstDeletions } from '../../../gitops/late-sparing.js';
import type { Round } from '../../../gitops/rounds.js';
import type { Unit } from '../model/scope.js';
import { idOf } from '../model/world.js';

export function appliesItself({ id, intent }: Unit): boolean {
  return intent.steps.some(({ ref }) => idOf(ref) === id);
}

export function managesItself({ id, intent, prunes, inputs }: Unit): boolean {
  const own = [id, ...inputs];
  return [...intent.steps, ...prunes].some(({ ref }) => own.includes(idOf(ref)));
}

export function isStopped({ intent, prunes }: Unit): boolean {
  return intent.steps.length + prunes.length === 0;
}

/** The opening round is planned on the live specs. */
export function afterFirstRun(unit: Unit, [opening]: readonly Round<Unit>[]): Unit {
  const { id, intent, prunes, isRemoved } = unit;
  const first = opening?.units.find((one) => one.id === id);
  if (!first || isRemoved) return unit;
  if (appliesItself(first)) {
    return { ...unit, prunes: withFirstDeletions(prunes, first.prunes) };
  }
  const warnings = sparedTooLate(prunes, first.prunes).map((step) => mayBePruned(step, id));
  return { ...unit, intent: { ...intent, problems: [...(intent.problems ?? []), ...warnings] } };
}
