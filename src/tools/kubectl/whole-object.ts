// kubectl create and kubectl replace: each sends the manifest as it stands.
import { isOn, valueOf, type Arguments } from '../../flags/flags.js';
import { duplicateWarnings } from '../../intent/resolve.js';
import { isSent, type Decision, type Intent, type Step } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { firstOfEach } from '../../objects/grouping.js';
import type { Manifest } from '../../objects/manifests.js';
import { groupKindOf, isTerminating, keyOf, LAST_APPLIED, type KubeObject } from '../../objects/object.js';
import { validationOf } from './flags.js';
import { withLastApplied } from './last-applied.js';
import { baseStep, deletion, observe, refusing, type InputObject } from './observe.js';

/** The server creates an object of these kinds where a replacement finds none. */
const CREATED_BY_PUT = [
  'Service',
  'Endpoints',
  'LimitRange',
  'Lease.coordination.k8s.io',
  'RuntimeClass.node.k8s.io',
  ...['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'].map((kind) => `${kind}.rbac.authorization.k8s.io`),
];

export async function wholeObjectIntent(
  verb: 'create' | 'replace',
  manifests: readonly Manifest[],
  args: Arguments,
  session: Session,
): Promise<Intent> {
  const objects = await observe(manifests, session, validationOf(args));
  const steps = objects.map((item) => wholeObjectStep(verb, item, args));
  if (verb === 'create') return { steps };
  return { steps: isOn(args, 'force') ? deletingFirst(steps) : steps, problems: duplicateWarnings(objects) };
}

/** `replace --force` deletes every object, waits for them to go, and only then creates any. */
function deletingFirst(steps: readonly Step[]): Step[] {
  const sent = steps.filter((step) => isSent(step) && !step.blocked);
  const deletions = firstOfEach(sent, ({ ref }) => keyOf(ref)).flatMap(({ live, type, source = '' }) =>
    live ? [deletion(live, type, source)] : [],
  );
  const decideOver = (live: KubeObject | null): Decision => ({
    write: { mechanism: live && isTerminating(live) ? 'recreate' : 'create' },
  });
  return [
    ...deletions,
    ...steps.map((step): Step => (isSent(step) ? { ...step, decideOver, needsSuccess: 'of-deletions' } : step)),
  ];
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
  if (mechanism === 'replace' && !live && !CREATED_BY_PUT.includes(groupKindOf(item.ref))) {
    return refusing(step, 'not-found', 'it does not exist', 'Create or apply it instead.');
  }
  if (mechanism === 'create' && live) {
    return refusing({ ...step, live: null }, 'already-exists', 'it already exists', 'Apply or replace it instead.');
  }
  return { ...step, write: { mechanism } };
}
