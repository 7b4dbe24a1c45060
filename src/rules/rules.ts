import type { Json, Place } from '../objects/json.js';
import type { KubeObject, Ref } from '../objects/object.js';
import type { Sides } from '../objects/sides.js';
import type { Change, Problem } from '../plan/types.js';

/** The user's rules, ready to run. They act on masked states, after the dry runs: they cannot alter a request or unmask. */
export interface Rules {
  /** Places in this object that are secret besides the usual ones. */
  secretPlaces(object: KubeObject): readonly Place[];
  /** One result for each pair, in order; null leaves the object out. */
  filter(pairs: readonly RuledPair[]): Promise<readonly (Sides | null)[]>;
  /** The view filters. Drift has no action. */
  shows(object: Ref & Partial<Pick<Change, 'action'>>): boolean;
  /** A warning for each rule that has matched nothing so far, in any target. */
  unmatched(): readonly Problem[];
}

export interface RuledPair extends Sides {
  readonly ref: Ref;
  /** The field manager that the deploying tool writes as. */
  readonly manager: string;
  /** Each side's `metadata.managedFields`; empty where there are none. */
  readonly managedFields: { readonly before: readonly Json[]; readonly after: readonly Json[] };
}
