import { equal, listAt, own, stringAt, type Json } from './json.js';
import type { KubeObject } from './object.js';

/** What a role or a binding allows that it did not. */
export interface Widening {
  /** Those whom a binding newly gives its role. */
  readonly subjects: readonly Json[];
  /** Selectors by which a role newly takes in other roles. */
  readonly selectors: readonly Json[];
  /** Labels by which a role newly joins other roles. */
  readonly aggregations: readonly string[];
  readonly grants: readonly Grant[];
}

export function wideningOf(before: KubeObject | null, after: KubeObject): Widening {
  const isSameRole = ['kind', 'name'].every(
    (field) => stringAt(before, 'roleRef', field) === stringAt(after, 'roleRef', field),
  );
  const identify = (subject: Json): string =>
    ['kind', 'namespace', 'name'].map((field) => stringAt(subject, field)).join('/');
  const bound = isSameRole ? listAt(before, 'subjects').map(identify) : [];
  const selectors = (role: Json): readonly Json[] => listAt(role, 'aggregationRule', 'clusterRoleSelectors');
  const held = listAt(before, 'rules');
  const changed = listAt(after, 'rules').filter((rule) => !held.some((old) => equal(old, rule)));
  const isNewLabel = (label: string): boolean => before !== null && !aggregations(before).includes(label);
  return {
    subjects: listAt(after, 'subjects').filter((subject) => !bound.includes(identify(subject))),
    selectors: selectors(after).filter((selector) => !selectors(before).some((old) => equal(old, selector))),
    aggregations: after.kind.includes('Binding') ? [] : aggregations(after).filter(isNewLabel),
    grants: changed.flatMap(grantsOf).filter((grant) => !held.some((rule) => covers(rule, grant))),
  };
}

/** Whether a role allows something new, or a binding gives its role to someone new. */
export function widensRbac(kind: string, before: KubeObject | null, after: KubeObject | null): boolean {
  if (!after || !kind.endsWith('.rbac.authorization.k8s.io')) return false;
  return Object.values(wideningOf(before, after)).some((news) => news.length > 0);
}

/** Labels that hand a role's rules to everyone who holds another role. */
function aggregations(role: KubeObject): string[] {
  return Object.keys(role.metadata.labels ?? {}).filter((label) => label.includes('aggregate-to-'));
}

/** One word from each list of a rule, by the list's name. */
export type Grant = Readonly<Record<string, string>>;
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
    return word === undefined || allowed.some((pattern) => allows(pattern, word));
  });
}

function allows(pattern: string, word: string): boolean {
  return pattern.endsWith('*') ? word.startsWith(pattern.slice(0, -1)) : pattern === word;
}
