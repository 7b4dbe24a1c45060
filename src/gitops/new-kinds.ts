// Objects of a kind that the merge itself defines. Pure.
import type { Step } from '../intent/step.js';
import { stringAt } from '../objects/json.js';
import type { Manifest } from '../objects/manifests.js';
import { refOf, withNamespace } from '../objects/object.js';

export function isClusterWide({ object }: Manifest): boolean {
  return stringAt(object, 'spec', 'scope') === 'Cluster';
}

/** An unknown kind has been taken for namespaced. */
export function withScopeDefinedBy(definition: Manifest, step: Step): Step {
  if (!step.submitted || !isClusterWide(definition)) return step;
  const submitted = withNamespace(step.submitted, undefined);
  const desired = step.desired && withNamespace(step.desired, undefined);
  return { ...step, ref: refOf(submitted), desired, submitted, decideOver: undefined };
}
