// Whether a refusal of kplan's trial pod will also meet the controller's real one.
import type { Status } from '../../cluster/cluster.js';
import { namespaceRef } from '../../cluster/well-known.js';
import { isBuiltIn } from '../../merge/built-in.js';
import { stringifyJson } from '../../objects/json-text.js';
import { listAt, own, stringAt, type Json } from '../../objects/json.js';
import { groupOf } from '../../objects/object.js';
import { ADMISSION, guardsIn } from '../../predict/admission/coverage.js';
import { isDenial } from '../../predict/refusals.js';
import { isOneOf, refTo, VALIDATING_POLICY, WEBHOOKS } from '../kinds.js';
import { changesOf, differsAt, gathered, type Scene, type Transition } from '../scene.js';
import type { Workload } from '../workload.js';
import { needsOf } from './needs.js';

/** `unproven`: kplan cannot see all that the refusal rests on, so pods that run in spite of it are believed. */
export type Standing = 'holds' | 'unproven' | 'lapses';

const ASKS_WHO = /\buserInfo\b|\bauthorizer\b/;
const SPEAKS_OF_WHO =
  /userInfo|system:serviceaccount|\b(user|username|group|requester) "|security context constraint|\bcontrollers?\b|directly/i;

export async function holdsForController(refusal: Status, workload: Workload, scene: Scene): Promise<Standing> {
  const { message } = refusal;
  const words = new Set(message.split(/[^\w.:-]+/));
  const namespace = scene.changeTo(namespaceRef(workload.pod.namespace));
  if (namespace && differsAt(namespace, 'metadata')) return 'lapses';
  if (scene.changes.some((change) => altersAdmission(change, words))) return 'lapses';

  const policy = /ValidatingAdmissionPolicy '([^']+)'/.exec(message)?.[1];
  if (policy) return standingOfPolicy(policy, scene);
  if (SPEAKS_OF_WHO.test(message)) return 'lapses';
  const webhook = /admission webhook "([^"]+)"/.exec(message)?.[1];
  if (webhook && isDenial(refusal)) return standingOfWebhook(webhook, words, workload, scene);
  // The metadata is partly of kplan's own making.
  return refusal.causes.some(({ field }) => /^metadata\.(name|generateName|owner)/.test(field)) ? 'lapses' : 'unproven';
}

/** It is the refusing guard, or its binding, or a mutation that may supply what the pod is refused for. */
function altersAdmission({ ref, before, after }: Transition, words: ReadonlySet<string>): boolean {
  if (groupOf(ref.apiVersion) !== ADMISSION) return false;
  const names = [ref.name, ...[before, after].flatMap(guardsIn).map(({ name }) => name)];
  return ref.kind.startsWith('Mutating') || names.some((name) => words.has(name));
}

function asksWho(settings: Json | undefined): boolean {
  return ASKS_WHO.test(stringifyJson(settings ?? null));
}

async function standingOfPolicy(name: string, scene: Scene): Promise<Standing> {
  const policy = await scene.before.get(refTo(VALIDATING_POLICY, name));
  if (!policy || asksWho(policy.spec)) return 'lapses';
  const parameters = own(policy.spec, 'paramKind');
  const kind = { apiVersion: stringAt(parameters, 'apiVersion') ?? '', kind: stringAt(parameters, 'kind') ?? '' };
  return changesOf(scene, kind).length > 0 ? 'lapses' : 'holds';
}

/** A webhook may look at anything: at what the pod names, or at a policy engine's own resources. */
async function standingOfWebhook(
  name: string,
  words: ReadonlySet<string>,
  workload: Workload,
  scene: Scene,
): Promise<Standing> {
  const namesNewObject = needsOf(workload).some(({ ref }) => scene.changeTo(ref)?.before === null);
  const isConsulted = ({ ref }: Transition): boolean =>
    !isOneOf(ref, workload.ref) &&
    ((words.has(ref.name) && ref.name !== workload.ref.name) ||
      (!isBuiltIn(ref.apiVersion) && /kyverno|gatekeeper|polic/.test(ref.apiVersion)));
  if (namesNewObject || scene.changes.some(isConsulted)) return 'lapses';
  const configurations = await gathered(WEBHOOKS, (kind) => scene.before.list(kind));
  const webhook = configurations.flatMap((one) => listAt(one, 'webhooks')).find((one) => own(one, 'name') === name);
  return asksWho(own(webhook, 'matchConditions')) ? 'lapses' : 'unproven';
}
