import { equal, listAt, own, type Json } from '../objects/json.js';
import { describeRef, groupOf } from '../objects/object.js';
import { counted } from '../objects/text.js';
import { problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import type { Prediction } from './prediction.js';

function rulesOf({ step, predicted }: Prediction): readonly Json[] {
  if (step.ref.kind === 'LimitRange') return [{ apiGroups: [''], resources: ['pods', 'persistentvolumeclaims'] }];
  if (groupOf(step.ref.apiVersion) !== 'admissionregistration.k8s.io') return [];
  const webhookRules = listAt(predicted, 'webhooks').flatMap((webhook) => listAt(webhook, 'rules'));
  return [...webhookRules, ...listAt(predicted, 'spec', 'matchConstraints', 'resourceRules')];
}

function isCovered({ step, action }: Prediction, rule: Json): boolean {
  const allows = (field: string, word: string | undefined): boolean =>
    listAt(rule, field).some((item) => item === word || item === '*' || item === '*/*');
  return (
    action !== 'unchanged' &&
    allows('apiGroups', groupOf(step.ref.apiVersion)) &&
    allows('resources', step.type?.resource)
  );
}

function changesAdmission({ action, step, predicted }: Prediction): boolean {
  const differs = (field: string): boolean => !equal(own(step.live, field), own(predicted, field));
  return action !== 'unchanged' && ['webhooks', 'spec'].some(differs);
}

/** Dry runs meet today's admission rules. Warns where the command itself changes those for its later objects. */
export function admissionChanges(predictions: readonly Prediction[]): Problem[] {
  return predictions.flatMap((prediction, index): Problem[] => {
    const rules = rulesOf(prediction);
    if (rules.length === 0 || !changesAdmission(prediction)) return [];
    const [first, ...others] = predictions
      .slice(index + 1)
      .filter((later) => rules.some((rule) => isCovered(later, rule)));
    if (!first) return [];
    const covered =
      describeRef(first.step.ref) + (others.length > 0 ? ` and ${counted(others.length, 'more object')}` : '');
    return [
      problemOf('admission-changes', `it may change or refuse ${covered}, written after it; no dry run can show that`, {
        object: prediction.step.ref,
        hint: 'To be sure, deploy it first, then plan the rest.',
      }),
    ];
  });
}
