import { holds, readOwners, type Owner } from '../merge/ownership.js';
import type { Json, Place } from '../objects/json.js';
import type { KubeObject, Ref } from '../objects/object.js';

/** One object's states, unmasked, without status or bookkeeping, and with a Secret's `stringData` folded into `data`. */
export interface States {
  readonly ref: Ref;
  readonly previous: KubeObject | null;
  readonly desired: KubeObject | null;
  readonly submitted: KubeObject | null;
  /** The two that the plan compares: live and predicted, or in `source` mode previous and desired. */
  readonly before: KubeObject | null;
  readonly after: KubeObject | null;
  /** Of `before`. */
  readonly managedFields: readonly Json[];
  /** The field manager that the tool writes as. */
  readonly manager: string;
  /** Others whose fields are the tool's own. */
  readonly alliedManagers: readonly string[];
  /** The tool takes the object as it finds it, and has never deployed it. So nothing about it can have drifted. */
  readonly isFoundInPlace: boolean;
  /** Pointers into `after`. */
  readonly unknown: readonly string[];
}

interface Owners {
  /** Some manager of the place; one other than the tool, if there is such. */
  readonly any: string | undefined;
  readonly foreign: string | undefined;
}

export function ownersOf(states: States, keys: Place | undefined): Owners {
  const { before, managedFields } = states;
  const holders = keys
    ? readOwners(managedFields).filter((owner) => owner.subresource !== 'status' && holds(owner, before, keys))
    : [];
  const foreign = holders.find((owner) => isForeign(owner, states))?.manager;
  return { any: foreign ?? holders[0]?.manager, foreign };
}

/** Whether an owner is someone other than the tool. */
export function isForeign(owner: Owner, { manager, alliedManagers }: States): boolean {
  // `kubectl scale` writes as "kubectl" too, but through a subresource.
  if (owner.subresource) return owner.subresource !== 'status';
  return ![manager, ...alliedManagers, 'before-first-apply'].includes(owner.manager);
}
