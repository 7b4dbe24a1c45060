// Earlier steps that change what the deployer may do. An access review knows only today's roles.
import type { Access } from '../cluster/access.js';
import { unlessForbidden } from '../cluster/forbidden.js';
import { CLUSTER_ROLES, namespaceRef, ROLES } from '../cluster/well-known.js';
import type { Deployer } from '../intent/deployer.js';
import { listAt, stringAt, type Json } from '../objects/json.js';
import { describeRef, groupOf, type KubeObject, type Ref } from '../objects/object.js';
import type { StepContext } from './context.js';
import { unconfirmed, type Judged } from './prediction.js';
import type { View } from './view.js';
import { lasting, type Written } from './written.js';

const RBAC = 'rbac.authorization.k8s.io';
const ROLE_KINDS = [`Role.${RBAC}`, `ClusterRole.${RBAC}`];
const BINDING_KINDS = [`RoleBinding.${RBAC}`, `ClusterRoleBinding.${RBAC}`];

/** The earlier object that may give the deployer this access. Without an access, any that may give it more. */
export async function grantorOf(
  access: Access | undefined,
  { view }: StepContext,
  deployer: Deployer,
): Promise<Ref | undefined> {
  const isInScope = ({ ref }: Written): boolean => !ref.namespace || !access || ref.namespace === access.namespace;
  const grants = (role: KubeObject | null): boolean => role !== null && (!access || allows(role, access));

  const roles = (await view.changed(...ROLE_KINDS)).filter(isInScope);
  const widened = roles.find(({ stored, object }) => stored && grants(object) && !(access && grants(stored)));
  if (widened) return widened.ref;

  for (const written of (await view.changed(...BINDING_KINDS)).filter(isInScope)) {
    const binding = lasting(written);
    if (!binding || !mayBind(binding, deployer)) continue;
    const role = await unlessForbidden(roleOf(binding, view));
    if (role === undefined || grants(role)) return written.ref;
  }
  // Platforms such as OpenShift give whoever creates a namespace a role in it.
  const namespace = await view.written(namespaceRef(access?.namespace ?? ''));
  return namespace && !namespace.stored ? namespace.ref : undefined;
}

/** Marks a step that follows the removal of one of the deployer's own bindings. */
export async function withRevocations(judged: Judged, view: View, deployer: Deployer): Promise<Judged> {
  const { step } = judged;
  if (deployer.user === undefined || step.write.mechanism === 'none') return judged;
  const revoked = (await view.changed(...BINDING_KINDS)).find((written) => {
    const isInScope = !written.ref.namespace || written.ref.namespace === step.ref.namespace;
    return isInScope && mayBind(written.stored, deployer) && !mayBind(lasting(written), deployer);
  });
  return revoked
    ? unconfirmed(judged, `the deployer loses ${describeRef(revoked.ref)} earlier in this command`)
    : judged;
}

function roleOf(binding: KubeObject, view: View): Promise<KubeObject | null> {
  const name = stringAt(binding, 'roleRef', 'name') ?? '';
  if (stringAt(binding, 'roleRef', 'kind') === 'ClusterRole') return view.get(CLUSTER_ROLES, { name });
  return view.get(ROLES, { namespace: binding.metadata.namespace, name });
}

function allows(role: KubeObject, { verb, type }: Access): boolean {
  const wanted = { verbs: verb, apiGroups: groupOf(type.apiVersion), resources: type.resource };
  const isAllowedBy = (rule: Json): boolean =>
    Object.entries(wanted).every(([field, word]) => listAt(rule, field).some((item) => item === word || item === '*'));
  return role.aggregationRule !== undefined || listAt(role, 'rules').some(isAllowedBy);
}

/** Where the command does not name the deployer, any subject may be it. */
function mayBind(binding: KubeObject | null, { user, groups }: Deployer): boolean {
  return listAt(binding, 'subjects').some((subject) => {
    const name = stringAt(subject, 'name') ?? '';
    const kind = stringAt(subject, 'kind');
    if (user === undefined) return true;
    if (kind === 'Group') return groups.includes(name) || name.startsWith('system:');
    const namespace = stringAt(subject, 'namespace') ?? binding?.metadata.namespace;
    return user === (kind === 'ServiceAccount' ? `system:serviceaccount:${namespace}:${name}` : name);
  });
}
