// What Kustomizations and HelmReleases have in common: a destination, an account, and errors that cost only themselves.
import { rightsOf } from '../../../gitops/accounts.js';
import type { Destination } from '../../../gitops/destination.js';
import { intentOfError } from '../../../gitops/failure.js';
import type { Step } from '../../../intent/step.js';
import { refOf, type KubeObject } from '../../../objects/object.js';
import { problemOf } from '../../../plan/problems.js';
import { flagValues, type Controller } from './installation.js';
import type { Scope, Unit } from './scope.js';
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

async function asAccount(unit: Unit, user: string, scope: Scope): Promise<Unit> {
  const { destination, intent, prunes } = unit;
  const { denied, unchecked } = await rightsOf(user, [...intent.steps, ...prunes], destination, scope);
  return { ...unit, intent: { ...intent, unchecked: [...(intent.unchecked ?? []), ...unchecked] }, denied };
}
