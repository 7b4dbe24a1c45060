// The labels and annotations by which kapp knows its objects.
import { createHash } from 'node:crypto';
import { KplanError } from '../../objects/errors.js';
import { entriesOf, isEmpty, isObject, mapChildren, omit, own, removeIn, type Json } from '../../objects/json.js';
import { describeRef, groupOf, refOf, withAnnotations, type KubeObject } from '../../objects/object.js';

export const PREFIX = 'kapp.k14s.io/';
export const APP_LABEL = `${PREFIX}app`;
export const ASSOCIATION_LABEL = `${PREFIX}association`;
const IDENTITY = `${PREFIX}identity`;

/** The value of `kapp.k14s.io/<name>`. A manifest may give null, which counts as empty. */
export function annotationOf({ metadata }: KubeObject, name: string): string | undefined {
  const value = own(metadata.annotations, PREFIX + name);
  return value === undefined ? undefined : String(value ?? '');
}

/** Every annotation named `kapp.k14s.io/<name>` or `kapp.k14s.io/<name>.<anything>`. */
export function annotationFamily({ metadata }: KubeObject, name: string): [string, string][] {
  const family = entriesOf(metadata.annotations).filter(([key]) => `${key}.`.startsWith(`${PREFIX}${name}.`));
  return family.map(([key, value]) => [key, String(value ?? '')]);
}

/** For one of kapp's annotations that cannot be read. */
export function invalidAnnotation(object: KubeObject, fault: string, hint: string): KplanError {
  return new KplanError('invalid-manifest', `${describeRef(refOf(object))}: ${fault}`, { hint });
}

/** `shop/apps/Deployment/web` */
export function kappKey({ apiVersion, kind, metadata }: KubeObject, name = metadata.name): string {
  return [metadata.namespace ?? '', groupOf(apiVersion), kind, name].join('/');
}

export function md5(text: string): string {
  return createHash('md5').update(text).digest('hex');
}

export function associationOf(object: KubeObject): string {
  return `v1.${md5(kappKey(object))}`;
}

function identityOf(object: KubeObject): string {
  return `v1;${kappKey(object)};${object.apiVersion}`;
}

export function withIdentity(object: KubeObject): KubeObject {
  return withAnnotations(object, { [IDENTITY]: identityOf(object) });
}

/** As kapp sees a labelled object: its identity is hidden unless it was deployed at another apiVersion. */
export function withoutIdentity(object: KubeObject): KubeObject {
  if (annotationOf(object, 'identity') !== identityOf(object)) return object;
  return removeIn(object, ['metadata', 'annotations', IDENTITY]);
}

/** A labelled object that kapp did not write, such as a Deployment's Pod. */
export function isTransient(object: KubeObject): boolean {
  return !annotationOf(object, 'identity')?.startsWith(`v1;${kappKey(object)};`);
}

/** The object as its file has it: without kapp's two labels, or the maps that were made only to hold them. */
export function withoutKappLabels(object: KubeObject): KubeObject {
  const strip = (value: Json): Json => {
    const inner = mapChildren(value, strip);
    if (!isObject(inner)) return inner;
    const emptied = ['labels', 'metadata'].filter((key) => inner[key] !== own(value, key) && isEmpty(inner[key]));
    const gone = [APP_LABEL, ASSOCIATION_LABEL, ...emptied];
    return gone.some((key) => key in inner) ? omit(inner, gone) : inner;
  };
  return strip(object) as KubeObject;
}
