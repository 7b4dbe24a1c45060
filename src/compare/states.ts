import { holds, readOwners } from '../merge/ownership.js';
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
  /** The tool takes the object as it finds it, and has never deployed it. So nothing about it can have drifted. */
  readonly isFoundInPlace: boolean;
  /** Pointers into `after`. */
  readonly unknown: readonly string[];
}

export interface Owners {
  /** Some manager of the place; one other than the tool, if there is such. */
  readonly any: string | undefined;
  readonly foreign: string | undefined;
}

/** The managers under which one tool writes, depending on its verb and method. */
const KUBECTL_APPLIERS = [
  'kubectl',
  'kubectl-client-side-apply',
  'kubectl-create',
  'kubectl-replace',
  'kubectl-last-applied',
];

/** Sveltos's two. It also takes over releases from the helm command, whose fields are then no one's edits. */
const SVELTOS_APPLIERS = ['manager', 'application/apply-patch'];

export function ownersOf({ before, managedFields, manager }: States, keys: Place | undefined): Owners {
  const holders = keys
    ? readOwners(managedFields).filter((owner) => owner.subresource !== 'status' && holds(owner, before, keys))
    : [];
  const foreign = holders.find((owner) => isForeign(owner, manager))?.manager;
  return { any: foreign ?? holders[0]?.manager, foreign };
}

export function isForeign(
  owner: { readonly manager: string; readonly subresource: string | undefined },
  manager: string,
): boolean {
  // `kubectl scale` writes as "kubectl" too, but through a subresource.
  if (owner.subresource) return owner.subresource !== 'status';
  const isKubectl = KUBECTL_APPLIERS.includes(manager) && KUBECTL_APPLIERS.includes(owner.manager);
  const isSveltos = SVELTOS_APPLIERS.includes(manager) && [...SVELTOS_APPLIERS, 'helm'].includes(owner.manager);
  return owner.manager !== manager && owner.manager !== 'before-first-apply' && !isKubectl && !isSveltos;
}
