// A Pod in a namespace whose Pod Security level an earlier step sets. The server's own exemptions cannot be read, so a
// breach of the new level is only a warning.
import { namespaceRef } from '../../cluster/well-known.js';
import { equal, own } from '../../objects/json.js';
import { groupKindOf } from '../../objects/object.js';
import { asWarning, problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { isCreation } from '../context.js';
import { isRefused, withoutRefusals, withProblems, type Judged } from '../prediction.js';
import type { View } from '../view.js';
import { changedEarlier } from '../written.js';
import { podSecurityBreaches } from './pod-standards.js';

const ENFORCE = 'pod-security.kubernetes.io/enforce';
const LEVELS = ['privileged', 'baseline', 'restricted'];

export async function withPodSecurity(judged: Judged, view: View): Promise<Judged> {
  const { step, predicted } = judged;
  if (groupKindOf(step.ref) !== 'Pod' || !predicted) return judged;
  // An update is checked only where it changes an image.
  if (!isCreation(judged) && equal(own(step.live, 'spec'), predicted.spec)) return judged;
  const namespace = await view.written(namespaceRef(step.ref.namespace ?? ''));
  if (!namespace) return judged;
  const was = namespace.stored?.metadata.labels;
  const is = namespace.object?.metadata.labels;
  if ([ENFORCE, `${ENFORCE}-version`].every((label) => was?.[label] === is?.[label])) return judged;

  const level = is?.[ENFORCE] ?? 'privileged';
  const isViolation = ({ message }: Problem): boolean => message.includes('violates PodSecurity');
  const isStricter = LEVELS.indexOf(level) > LEVELS.indexOf(was?.[ENFORCE] ?? 'privileged');
  // What today's level refuses, a stricter one refuses too.
  if (isStricter && namespace.stored && isRefused(judged) && judged.problems.some(isViolation)) return judged;
  const lifted = withoutRefusals(judged, changedEarlier(namespace.ref), isViolation);
  const breaches = podSecurityBreaches(predicted.spec, level);
  if (breaches.length === 0) return lifted;
  const message = `the namespace will enforce the Pod Security level ${level}, which forbids: ${breaches.join(', ')}`;
  const hint = 'Unless the server exempts the namespace or the deployer, the Pod is refused.';
  return withProblems(lifted, [asWarning(problemOf('admission-denied', message, { object: step.ref, hint }))]);
}
