import { KplanError } from '../objects/errors.js';
import { goPattern } from '../objects/go-pattern.js';
import { groupOf, versionOf, type KubeObject } from '../objects/object.js';
import { matchesSelector, parseSelector } from '../objects/selector.js';

type Criterion = 'group' | 'version' | 'kind' | 'name' | 'namespace' | 'labelSelector' | 'annotationSelector';
export type PatchTarget = Readonly<Partial<Record<Criterion, string>>>;

/** As kustomize picks objects: each name is a regular expression that must match in full. */
export function isTarget(object: KubeObject, target: PatchTarget = {}): boolean {
  const { apiVersion, kind, metadata } = object;
  return (
    fits(target.kind, kind) &&
    fits(target.group, groupOf(apiVersion)) &&
    fits(target.version, versionOf(apiVersion)) &&
    fits(target.name, metadata.name) &&
    fits(target.namespace, metadata.namespace ?? 'default') &&
    matchesSelector(parseSelector(target.labelSelector ?? ''), metadata.labels) &&
    matchesSelector(parseSelector(target.annotationSelector ?? ''), metadata.annotations)
  );
}

function fits(pattern: string | undefined, text: string): boolean {
  if (!pattern || pattern === text) return true;
  if (/^[\w:-]+$/.test(pattern)) return false;
  const expression = goPattern(pattern);
  if (expression) return expression.testExact(text);
  throw new KplanError('invalid-profile', `cannot use ${JSON.stringify(pattern)} in a target`, {
    hint: "It must be a name, or a regular expression in Go's syntax.",
  });
}
