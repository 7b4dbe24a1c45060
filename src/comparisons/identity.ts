// Whether a plan is for this cluster. Pure.
import { KplanError } from '../objects/errors.js';
import type { Target } from '../plan/types.js';

type Identified = Pick<Target, 'cluster' | 'identity'> & { readonly changes: readonly { readonly uid?: string }[] };

/** Undefined where either does not say which cluster it is for. */
export function isSameCluster(one: Identified, other: Identified): boolean | undefined {
  if (!one.identity || !other.identity) return undefined;
  if (one.identity.uid && other.identity.uid) return one.identity.uid === other.identity.uid;
  // One cluster may be reached at several addresses, but no other holds the same objects.
  const uids = new Set(one.changes.map(({ uid }) => uid));
  return one.identity.server === other.identity.server || other.changes.some(({ uid }) => uid && uids.has(uid));
}

export const NO_IDENTITY = 'the plan does not say which cluster it was made for, beyond the name of its context';

export function anotherCluster(planned: readonly Identified[], found: Identified): KplanError {
  const describe = ({ cluster, identity }: Identified): string =>
    (cluster ?? 'no cluster') + (identity ? ` (${identity.server})` : '');
  const names = [...new Set(planned.map(describe))];
  const madeFor = names.length > 3 ? `${names.length} other clusters` : names.join(', ');
  return new KplanError(
    'another-cluster',
    `the plan is for another cluster: it was made for ${madeFor}, and this is ${describe(found)}`,
    {
      hint: 'Choose the context that leads to that cluster, or make a plan for this one.',
    },
  );
}
