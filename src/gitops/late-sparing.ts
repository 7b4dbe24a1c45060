// One merge may turn a unit's pruning off and take objects out of it. The new spec can then come too late to spare them:
// always if the unit applies that spec itself, and by chance if a parent does. Pure.
import type { Step } from '../intent/step.js';
import { keyOf } from '../objects/object.js';
import { problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';

/** Those of the steps that spare an object which the `first` steps, under the live spec, delete. */
export function sparedTooLate(steps: readonly Step[], first: readonly Step[]): Step[] {
  const deleted = new Set(first.filter(deletes).map(({ ref }) => keyOf(ref)));
  return steps.filter(({ orphan, ref }) => orphan && deleted.has(keyOf(ref)));
}

/** The steps, with those deletions in place of what would spare their objects. */
export function withFirstDeletions(steps: readonly Step[], first: readonly Step[]): Step[] {
  const deletions = new Map(first.filter(deletes).map((step) => [keyOf(step.ref), step]));
  return steps.map((step) => (step.orphan ? (deletions.get(keyOf(step.ref)) ?? step) : step));
}

export function mayBePruned({ ref }: Step, unit: string): Problem {
  return problemOf('may-be-pruned', `it is deleted if ${unit} acts on this merge before it has its new spec`, {
    object: ref,
    hint: 'Turn pruning off in a merge of its own first.',
  });
}

function deletes({ write }: Step): boolean {
  return write.mechanism === 'delete';
}
