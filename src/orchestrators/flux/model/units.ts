// What Kustomizations and HelmReleases have in common: a destination, an account, and errors that cost only themselves.
import { accessReviews, describeAccess, type Access, type AccessReviews, type Verb } from '../../../cluster/access.js';
import type { Intent, Step, Write } from '../../../intent/step.js';
import { keyOf, refOf, type KubeObject } from '../../../objects/object.js';
import { problemOf } from '../../../plan/problems.js';
import { intentOfError } from './failure.js';
import { flagValues, type Controller } from './installation.js';
import type { Destination, Scope, Unit } from './scope.js';
import { commonSpecOf } from './specs.js';
import { idOf } from './world.js';

export type UnitParts = Pick<Unit, 'intent'> & Partial<Pick<Unit, 'prunes' | 'inputs' | 'isRemoved'>>;

export async function unitOf(
  object: KubeObject,
  controller: Controller,
  scope: Scope,
  decide: (destination: Destination) => Promise<UnitParts>,
): Promise<Unit> {
  const id = idOf(object);
  const blank = { id, object, isRemoved: false, prunes: [], inputs: [] };
  try {
    const spec = commonSpecOf(object);
    const destination = await scope.destinationOf(object, spec);
    const parts = { ...blank, ...(await decide(destination)) };
    const account = spec.serviceAccountName ?? flagValues(controller, 'default-service-account').at(-1);
    const named = (steps: readonly Step[]): Step[] => steps.map((step) => ({ ...step, unit: id }));
    const recoveries = parts.intent.recoveries?.map((one) => ({
      ...one,
      steps: async (created: Parameters<typeof one.steps>[0]) => named(await one.steps(created)),
    }));
    const unit = {
      ...parts,
      destination,
      intent: { ...parts.intent, steps: named(parts.intent.steps), recoveries },
      prunes: named(parts.prunes),
    };
    return account
      ? await asAccount(unit, `system:serviceaccount:${object.metadata.namespace}:${account}`, scope)
      : unit;
  } catch (error) {
    return { ...blank, destination: scope.home, intent: intentOfError(error, refOf(object), scope.host) };
  }
}

export function suspendedUnit(object: KubeObject): UnitParts {
  const hint = `Resume it with: flux resume ${object.kind.toLowerCase()} ${object.metadata.name} -n ${object.metadata.namespace}`;
  const warning = problemOf('suspended', 'it is suspended, so Flux does nothing for it', {
    object: refOf(object),
    hint,
  });
  return { intent: { steps: [], problems: [warning] } };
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

/**
 * Flux acts as that account. The dry runs stay the user's own, since the account's rights may come with this very merge.
 */
async function asAccount(unit: Unit, user: string, scope: Scope): Promise<Unit> {
  const { destination } = unit;
  const review: AccessReviews = await scope.once(['reviews', destination.name, user], async () =>
    accessReviews(destination.as(user)),
  );
  let isUnanswered = false;
  const denied = new Map<string, string>();
  const check = async (step: Step): Promise<void> => {
    const needs = accessOf(step);
    const answers = await Promise.all(needs.map(review));
    isUnanswered ||= answers.includes(undefined);
    const lacking = needs[answers.indexOf(false)];
    if (lacking) denied.set(keyOf(step.ref), `${user} may not ${describeAccess(lacking)}`);
  };
  await Promise.all([...unit.intent.steps, ...unit.prunes].map(check));
  const unanswered = {
    what: `what ${user} may do`,
    reason: 'no permission to impersonate it',
    gates: ['permission-denied'],
  };
  const intent: Intent = {
    ...unit.intent,
    unchecked: [...(unit.intent.unchecked ?? []), ...(isUnanswered ? [unanswered] : [])],
  };
  return { ...unit, intent, denied };
}
