// kubectl create and kubectl replace: each sends the manifest as it stands.
import { isOn, valueOf, type Arguments } from '../../flags/flags.js';
import { distinct } from '../../intent/resolve.js';
import type { Intent, Step } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import type { Manifest } from '../../objects/manifests.js';
import { LAST_APPLIED } from '../../objects/object.js';
import { validationOf } from './flags.js';
import { withLastApplied } from './last-applied.js';
import { baseStep, observe, refusing, type InputObject } from './observe.js';

export async function wholeObjectIntent(
  verb: 'create' | 'replace',
  manifests: readonly Manifest[],
  args: Arguments,
  session: Session,
): Promise<Intent> {
  const { objects, problems } = distinct(await observe(manifests, session), { createsAll: verb === 'create' });
  return { steps: objects.map((item) => wholeObjectStep(verb, item, args)), problems };
}

export function wholeObjectStep(verb: 'create' | 'replace', item: InputObject, args: Arguments): Step {
  const { object, live, refusal } = item;
  const mechanism = verb === 'replace' && isOn(args, 'force') ? 'recreate' : verb;
  const isRecorded = isOn(args, 'save-config') || object.metadata.annotations?.[LAST_APPLIED] !== undefined;
  const step = {
    ...baseStep(item, valueOf(args, 'field-manager') ?? `kubectl-${verb}`),
    submitted: isRecorded ? withLastApplied(object) : object,
    fieldValidation: validationOf(args),
  };
  if (refusal) return step;
  if (mechanism === 'replace' && !live) {
    return refusing(step, 'not-found', 'it does not exist', 'Create or apply it instead.');
  }
  if (mechanism === 'create' && live) {
    return refusing({ ...step, live: null }, 'already-exists', 'it already exists', 'Apply or replace it instead.');
  }
  return { ...step, write: { mechanism } };
}
