// A controller may act as a service account. The dry runs stay the user's own, since that account's rights may come with
// this very merge.
import { accessReviews, describeAccess, type Access, type Verb } from '../cluster/access.js';
import type { Step, Write } from '../intent/step.js';
import { satisfies } from '../objects/counterpart.js';
import { keyOf } from '../objects/object.js';
import { asWarning, problemOf } from '../plan/problems.js';
import type { Problem, Unchecked } from '../plan/types.js';
import type { Destination } from './destination.js';
import type { RunOnCluster } from './run.js';

export interface Rights {
  /** What the account may not do now, by the object's key. */
  readonly denied: ReadonlyMap<string, string>;
  readonly unchecked: readonly Unchecked[];
}

export async function rightsOf(
  user: string,
  steps: readonly Step[],
  destination: Destination,
  { once }: RunOnCluster,
): Promise<Rights> {
  const review = await once(['reviews', destination.name, user], async () => accessReviews(destination.as(user)));
  let isUnanswered = false;
  const denied = new Map<string, string>();
  const check = async (step: Step): Promise<void> => {
    const needs = accessOf(step);
    const answers = await Promise.all(needs.map(review));
    isUnanswered ||= answers.includes(undefined);
    const lacking = needs[answers.indexOf(false)];
    if (lacking) denied.set(keyOf(step.ref), `${user} may not ${describeAccess(lacking)}`);
  };
  await Promise.all(steps.map(check));
  const unanswered = {
    what: `what ${user} may do`,
    reason: 'no permission to impersonate it',
    gates: ['permission-denied'],
  };
  return { denied, unchecked: isUnanswered ? [unanswered] : [] };
}

function accessOf({ write, type, ref, live }: Step): Access[] {
  if (!type || write.mechanism === 'none' || write.mechanism === 'refuse') return [];
  const verbs: Partial<Record<Write['mechanism'], Verb[]>> = {
    create: ['create'],
    delete: ['delete'],
    replace: ['update'],
    apply: live ? ['patch'] : ['patch', 'create'],
  };
  const needed = verbs[write.mechanism] ?? ['patch'];
  return needed.map((verb) => ({
    verb,
    type,
    namespace: ref.namespace,
    name: verb === 'create' ? undefined : ref.name,
  }));
}

export function grantsAnew({ ref, submitted, live }: Step): boolean {
  const isOfRights = ref.apiVersion.startsWith('rbac.authorization.k8s.io/');
  return isOfRights && submitted !== null && !satisfies(live, submitted);
}

/** Only a warning where the merge also changes rights. */
export function denialOf({ ref }: Step, denial: string, changesRights: boolean): Problem {
  const message = changesRights ? `${denial}, unless this merge grants that` : denial;
  const problem = problemOf('permission-denied', message, { object: ref });
  return changesRights ? asWarning(problem) : problem;
}
