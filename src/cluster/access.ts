// Asks whether the credentials may make a request. A SelfSubjectAccessReview stores nothing.
import { once } from '../objects/grouping.js';
import { own } from '../objects/json.js';
import { groupOf } from '../objects/object.js';
import type { Cluster, ResourceType } from './cluster.js';

export type Verb = 'create' | 'update' | 'patch' | 'delete';

export interface Access {
  readonly verb: Verb;
  readonly type: ResourceType;
  readonly namespace: string | undefined;
  /** Absent for any object of the kind. */
  readonly name?: string;
}

const REVIEWS: ResourceType = {
  apiVersion: 'authorization.k8s.io/v1',
  kind: 'SelfSubjectAccessReview',
  resource: 'selfsubjectaccessreviews',
  namespaced: false,
  verbs: ['create'],
};

/** Undefined where the server will not say. */
export type AccessReviews = (access: Access) => Promise<boolean | undefined>;

/** Each question is asked once. One about a named object is asked only where its whole kind is not allowed. */
export function accessReviews(cluster: Cluster): AccessReviews {
  const answers = new Map<string, Promise<boolean | undefined>>();
  const ask: AccessReviews = (access) =>
    once(answers, `${describeAccess(access)} ${access.name ?? ''}`, () => review(access, cluster));
  return async (access) => {
    const forAll = await ask({ ...access, name: undefined });
    return forAll === false && access.name ? ask(access) : forAll;
  };
}

/** `delete deployments.apps in shop`, in the words of an RBAC rule. */
export function describeAccess({ verb, type, namespace }: Access): string {
  const group = groupOf(type.apiVersion);
  return `${verb} ${type.resource}${group && `.${group}`}${namespace ? ` in ${namespace}` : ''}`;
}

async function review({ verb, type, namespace, name }: Access, cluster: Cluster): Promise<boolean | undefined> {
  const { apiVersion, kind } = REVIEWS;
  const resourceAttributes = { verb, group: groupOf(type.apiVersion), resource: type.resource, namespace, name };
  const body = { apiVersion, kind, metadata: {}, spec: { resourceAttributes } };
  const result = await cluster.dryRun({ type: REVIEWS, name: '', verb: 'create', body, fieldManager: 'kplan' });
  const status = result.accepted ? own(result.object, 'status') : undefined;
  if (own(status, 'allowed') === true) return true;
  return status === undefined || own(status, 'evaluationError') ? undefined : false;
}
