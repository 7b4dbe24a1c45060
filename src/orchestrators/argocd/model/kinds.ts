// Argo CD's kinds, and the annotations that it reads on any object. Pure.
import { describeRef, groupOf, refOf, type KubeObject, type Ref } from '../../../objects/object.js';

export const GROUP = 'argoproj.io';
export const ARGO_KINDS = ['Application', 'ApplicationSet', 'AppProject'];
export const PREFIX = 'argocd.argoproj.io/';
export const SECRET_TYPE = `${PREFIX}secret-type`;
export const RESOURCES_FINALIZER = 'resources-finalizer.argocd.argoproj.io';
export const HOOK_FINALIZERS = /^(pre|post)-delete-finalizer\.argocd\.argoproj\.io/;

/** `Application argocd/shop` */
export function idOf(object: KubeObject): string {
  return describeRef(refOf(object));
}

export function isArgoKind({ apiVersion, kind }: Pick<Ref, 'apiVersion' | 'kind'>): boolean {
  return groupOf(apiVersion) === GROUP && ARGO_KINDS.includes(kind);
}

/** The words of an annotation that is a comma list. */
export function wordsIn(object: KubeObject | null, annotation: string): string[] {
  const text = object?.metadata.annotations?.[annotation] ?? '';
  return text.split(',').flatMap((word) => word.trim() || []);
}

export function syncOptionsOf(object: KubeObject | null): string[] {
  return wordsIn(object, `${PREFIX}sync-options`);
}

export function compareOptionsOf(object: KubeObject | null): string[] {
  return wordsIn(object, `${PREFIX}compare-options`);
}

/** Of `Prune=confirm`, `confirm`. The first that is given counts. */
export function optionValue(options: readonly string[], name: string): string | undefined {
  return options.find((option) => option.startsWith(`${name}=`))?.slice(name.length + 1);
}
