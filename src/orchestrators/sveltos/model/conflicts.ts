import type { Ref } from '../../../objects/object.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';

/** Who holds an object or a release. */
export interface Holder {
  /** `ClusterProfile/name` */
  readonly profile: string;
  readonly tier: number;
  /** The ConfigMap or other source; absent for a release. */
  readonly reference?: { readonly label: string; readonly tier: number };
}

/**
 * What the profiles planned so far will hold in one cluster, by object key or "namespace/release". Profiles are
 * planned in the order of their tiers and add to it, so two that are both new still meet.
 */
export type Claims = Map<string, Holder>;

/** Why the newcomer may not have what `holder` has; undefined if it may. `what` names that in the message. */
export function conflictOver(
  what: string,
  holder: Holder | undefined,
  newcomer: Holder,
  object?: Ref,
): Problem | undefined {
  const conflict = (message: string, hint: string): Problem =>
    problemOf('profile-conflict', `${what} ${message}`, { object, hint });
  if (!holder || newcomer.tier < holder.tier) return undefined;
  if (holder.profile !== newcomer.profile) {
    return conflict(
      `is managed by ${holder.profile}, at tier ${holder.tier}`,
      `Give ${newcomer.profile} a tier below ${holder.tier} to take it over, or remove it from one of the two.`,
    );
  }
  const held = holder.reference;
  const wanted = newcomer.reference;
  if (!held || !wanted || held.label === wanted.label || wanted.tier < held.tier) return undefined;
  return conflict(
    `was deployed from ${held.label}, and now comes from ${wanted.label}`,
    `Give the new reference a tier below ${held.tier}.`,
  );
}
