// An Application's cluster and project, and the errors that cost only that Application.
import type { Destination } from '../../../gitops/destination.js';
import { intentOfError, missingDependency } from '../../../gitops/failure.js';
import type { Intent } from '../../../intent/step.js';
import { refOf, type KubeObject } from '../../../objects/object.js';
import { problemOf } from '../../../plan/problems.js';
import { nameOfCluster } from '../clusters.js';
import { idOf } from '../model/kinds.js';
import type { Placement } from '../model/project.js';
import { registrationOf, registrationsIn, type Registration } from '../model/registrations.js';
import type { Scope, Unit } from '../model/scope.js';
import { applicationSpecOf, projectSpecOf } from '../model/specs.js';
import type { World } from '../model/world.js';

export type UnitParts = Omit<Unit, 'id' | 'object' | 'isRemoved' | 'destination'>;

export function clusterOf(application: KubeObject, secrets: Iterable<KubeObject>, scope: Scope): Registration {
  return registrationOf(applicationSpecOf(application).destination, registrationsIn(secrets), scope.canReadSecrets);
}

export function placementOf(application: KubeObject, cluster: Registration, world: World): Placement {
  const { project: name } = applicationSpecOf(application);
  const project = world.project(name);
  if (!project) throw missingDependency(`there will be no AppProject ${name}`, 'Add it, or name another.');
  return { name, project: projectSpecOf(project), cluster };
}

export async function unitOn(
  object: KubeObject,
  secrets: Iterable<KubeObject>,
  scope: Scope,
  decide: (destination: Destination, cluster: Registration) => Promise<UnitParts>,
): Promise<Unit> {
  const blank = { id: idOf(object), object, isRemoved: false };
  let destination: Unit['destination'] = scope.home;
  try {
    const cluster = clusterOf(object, secrets, scope);
    destination = nameOfCluster(cluster);
    destination = await scope.open(cluster);
    return { ...blank, destination, ...(await decide(destination, cluster)) };
  } catch (error) {
    return { ...blank, destination, intent: intentOfError(error, refOf(object), scope.host) };
  }
}

/** For an Application that Argo CD does nothing for. */
export function forbidden(application: KubeObject, fault: string): Intent {
  const details = { object: refOf(application), hint: 'Allow it in the AppProject.' };
  return { steps: [], problems: [problemOf('project-forbids', fault, details)] };
}
