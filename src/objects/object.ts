import { equal, isEmpty, omit, type JsonObject } from './json.js';

export type StringMap = Readonly<Record<string, string>>;

export interface Metadata extends JsonObject {
  /** Empty only for an object that asks the server to generate its name. */
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: StringMap;
  readonly annotations?: StringMap;
  readonly resourceVersion?: string;
  readonly uid?: string;
}

export interface KubeObject extends JsonObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Metadata;
}

export interface Ref {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

export interface GroupKind {
  readonly group: string;
  readonly kind: string;
}

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
/** Annotations in which deploy tools keep their copy of an object, or their notes on it. They are records, never changes. */
const RECORD_ANNOTATIONS = [
  LAST_APPLIED,
  'kapp.k14s.io/original',
  'kapp.k14s.io/original-diff-md5',
  'projectsveltos.io/hash',
  'projectsveltos.io/clustersummary',
];
const BOOKKEEPING = ['resourceVersion', 'generation', 'uid', 'creationTimestamp', 'managedFields', 'selfLink'];

/** By the rules of English. Only discovery can tell a kind's real one. */
export function likelyPluralOf(kind: string): string {
  return `${kind.replace(/(?<![aeiou])y$/, 'ie').replace(/(s|x|ch|sh)$/, '$1e')}s`;
}

/** Empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

export function versionOf(apiVersion: string): string {
  return apiVersion.slice(apiVersion.indexOf('/') + 1);
}

/** `Deployment.apps`, or `Service` for the core group. */
export function groupKindOf({ apiVersion, kind }: Pick<Ref, 'apiVersion' | 'kind'>): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

export function refOf({ apiVersion, kind, metadata: { namespace, name } }: KubeObject): Ref {
  return namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
}

/** An object's identity. The version is no part of it: `autoscaling/v1` and `v2` show one object. */
export function keyOf(ref: Ref): string {
  return `${groupKindOf(ref)} ${ref.namespace ?? ''}/${ref.name}`;
}

/** Tells apart the API versions of one object, which `keyOf` does not. */
export function versionedKeyOf(ref: Ref): string {
  return `${ref.apiVersion} ${keyOf(ref)}`;
}

/** Whether the object leaves its name to the server, with `generateName`. */
export function hasGeneratedName({ name }: Ref): boolean {
  return name === '';
}

export function keyOfObject(object: KubeObject): string {
  return keyOf(refOf(object));
}

/** For people: `Deployment shop/web`. */
export function describeRef({ kind, namespace, name }: Ref): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

export function withMetadata(object: KubeObject, metadata: Partial<Metadata>): KubeObject {
  return { ...object, metadata: { ...object.metadata, ...metadata } };
}

export function withLabels(object: KubeObject, labels: StringMap): KubeObject {
  return withMetadata(object, { labels: { ...object.metadata.labels, ...labels } });
}

export function withAnnotations(object: KubeObject, annotations: StringMap): KubeObject {
  return withMetadata(object, { annotations: { ...object.metadata.annotations, ...annotations } });
}

/** With `undefined`, the object loses its namespace. */
export function withNamespace(object: KubeObject, namespace: string | undefined): KubeObject {
  if (object.metadata.namespace === namespace) return object;
  return namespace
    ? withMetadata(object, { namespace })
    : { ...object, metadata: omit(object.metadata, ['namespace']) };
}

export function withoutRecords(object: KubeObject): KubeObject {
  if (!object.metadata.annotations) return object;
  const annotations = omit(object.metadata.annotations, RECORD_ANNOTATIONS);
  if (!isEmpty(annotations)) return withMetadata(object, { annotations });
  return { ...object, metadata: omit(object.metadata, ['annotations']) };
}

/** The object without `status`, the server's bookkeeping and the tools' records: the part that a plan compares. */
export function contentOf(object: KubeObject): KubeObject {
  return withoutRecords({ ...omit(object, ['status']), metadata: omit(object.metadata, BOOKKEEPING) });
}

export function hasSameContent(a: KubeObject, b: KubeObject): boolean {
  return equal(contentOf(a), contentOf(b));
}

/** Whether it has been deleted, and only waits for its finalizers or its grace period. */
export function isTerminating({ metadata }: KubeObject): boolean {
  return Boolean(metadata.deletionTimestamp);
}
