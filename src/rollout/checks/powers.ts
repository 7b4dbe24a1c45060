// What the command's own roles allow its workloads to do.
import { listAt, stringAt, type Json } from '../../objects/json.js';
import { keyOf, keyOfObject, type KubeObject } from '../../objects/object.js';
import { BINDINGS, isOneOf, JOB, POD, refTo, ROLES, SERVICE_ACCOUNT } from '../kinds.js';
import type { Scene } from '../scene.js';
import type { Workload } from '../workload.js';

const WRITING = ['create', 'update', 'patch'];
const POD_SOURCES = ['pods', 'deployments', 'statefulsets', 'daemonsets', 'jobs'];

/** Whether any role of the command allows a write to this resource. */
export function grantsWriting(resource: string, scene: Scene): boolean {
  return rolesIn(scene).some((role) => allows(role, WRITING, [resource]));
}

/** One that is bound to such a role is the likeliest. Any other with an account may have it from elsewhere. */
export function writerAmong(workloads: readonly Workload[], resource: string, scene: Scene): Workload | undefined {
  const named = workloads.filter((workload) => accountOf(workload) !== 'default');
  const bound = named.find((workload) => rolesOf(workload, scene).some((role) => allows(role, WRITING, [resource])));
  if (bound) return bound;
  return grantsWriting(resource, scene) ? named[0] : named.find((workload) => isStrangersJob(workload, scene));
}

/** An operator that starts pods of its own accord, with no custom resource in the command to show it. */
export function podMakerAmong(workloads: readonly Workload[], scene: Scene): Workload | undefined {
  return workloads.find((workload) => rolesOf(workload, scene).some((role) => allows(role, ['create'], POD_SOURCES)));
}

/** It runs once, under an account that the command does not make. */
function isStrangersJob(workload: Workload, { deployed }: Scene): boolean {
  const account = keyOf(refTo(SERVICE_ACCOUNT, accountOf(workload), workload.pod.namespace));
  return isOneOf(workload.ref, JOB, POD) && !deployed.some((object) => keyOfObject(object) === account);
}

function accountOf({ pod }: Workload): string {
  return stringAt(pod.spec, 'serviceAccountName') ?? 'default';
}

function rolesIn({ deployed }: Scene): KubeObject[] {
  return deployed.filter((object) => isOneOf(object, ...ROLES));
}

function rolesOf(workload: Workload, scene: Scene): KubeObject[] {
  const bindings = scene.deployed.filter((object) => isOneOf(object, ...BINDINGS) && bindsTo(object, workload));
  return rolesIn(scene).filter((role) => bindings.some((binding) => refersTo(binding, role)));
}

function bindsTo(binding: KubeObject, workload: Workload): boolean {
  return listAt(binding, 'subjects').some(
    (subject) =>
      stringAt(subject, 'kind') === SERVICE_ACCOUNT.kind &&
      stringAt(subject, 'name') === accountOf(workload) &&
      (stringAt(subject, 'namespace') ?? binding.metadata.namespace) === workload.pod.namespace,
  );
}

function refersTo({ roleRef, metadata }: KubeObject, role: KubeObject): boolean {
  const isInReach = !role.metadata.namespace || role.metadata.namespace === metadata.namespace;
  return isInReach && stringAt(roleRef, 'kind') === role.kind && stringAt(roleRef, 'name') === role.metadata.name;
}

function allows(role: KubeObject, verbs: readonly string[], resources: readonly string[]): boolean {
  const names = (rule: Json, field: string, words: readonly string[]): boolean =>
    listAt(rule, field).some((word) => word === '*' || words.includes(String(word)));
  return listAt(role, 'rules').some((rule) => names(rule, 'resources', resources) && names(rule, 'verbs', verbs));
}
