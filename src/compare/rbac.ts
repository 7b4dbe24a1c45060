import { equal, listAt, own, stringAt, type Json } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';

/** Whether a role allows something new, or a binding gives its role to someone new. */
export function widensRbac(kind: string, before: KubeObject | null, after: KubeObject | null): boolean {
  if (!after || !kind.endsWith('.rbac.authorization.k8s.io')) return false;
  if (kind.includes('Binding')) {
    const subjects = (binding: Json): string[] =>
      listAt(binding, 'subjects').map((subject) =>
        ['kind', 'namespace', 'name'].map((field) => stringAt(subject, field)).join('/'),
      );
    const isSameRole = ['kind', 'name'].every(
      (field) => stringAt(before, 'roleRef', field) === stringAt(after, 'roleRef', field),
    );
    const bound = isSameRole ? subjects(before) : [];
    return subjects(after).some((subject) => !bound.includes(subject));
  }
  const selectors = (role: Json): readonly Json[] => listAt(role, 'aggregationRule', 'clusterRoleSelectors');
  if (selectors(after).some((selector) => !selectors(before).some((old) => equal(old, selector)))) return true;
  if (before && aggregations(after).some((label) => !aggregations(before).includes(label))) return true;
  const held = listAt(before, 'rules');
  const changed = listAt(after, 'rules').filter((rule) => !held.some((old) => equal(old, rule)));
  return changed.flatMap(grantsOf).some((grant) => !held.some((rule) => covers(rule, grant)));
}

/** Labels that hand a role's rules to everyone who holds another role. */
function aggregations(role: KubeObject): string[] {
  return Object.keys(role.metadata.labels ?? {}).filter((label) => label.includes('aggregate-to-'));
}

type Grant = Readonly<Record<string, string>>;
const FIELDS = ['verbs', 'apiGroups', 'resources', 'resourceNames', 'nonResourceURLs'];

function grantsOf(rule: Json): Grant[] {
  return FIELDS.filter((field) => listAt(rule, field).length > 0).reduce<Grant[]>(
    (grants, field) =>
      grants.flatMap((grant) => listAt(rule, field).map((word) => ({ ...grant, [field]: String(word) }))),
    [{}],
  );
}

function covers(rule: Json, grant: Grant): boolean {
  return FIELDS.every((field) => {
    const allowed = listAt(own(rule, field)).map(String);
    const word = grant[field];
    if (field === 'resourceNames') return allowed.length === 0 || (word !== undefined && allowed.includes(word));
    return (
      word === undefined ||
      allowed.some((pattern) => (pattern.endsWith('*') ? word.startsWith(pattern.slice(0, -1)) : pattern === word))
    );
  });
}
