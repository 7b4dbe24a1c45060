import type { Discovery, ResourceType } from '../../cluster/cluster.js';
import { firstOfEach } from '../../objects/grouping.js';
import { groupKindOf, groupOf, versionOf } from '../../objects/object.js';

/** The types that kubectl means by `deploy`, `Deployment`, `deployments.apps`, `deployments.v1.apps`, or a category such as `all`. */
export function typesNamed(written: string, { types }: Discovery): ResourceType[] {
  const [name = '', ...rest] = written.toLowerCase().split('.');
  const qualifier = rest.join('.');
  const isNamed = (type: ResourceType): boolean =>
    [type.resource, type.kind.toLowerCase(), type.singular, ...(type.shortNames ?? [])].includes(name);
  const isIn = ({ apiVersion }: ResourceType): boolean =>
    `${groupOf(apiVersion)}.`.startsWith(`${qualifier}.`) ||
    qualifier === `${versionOf(apiVersion)}.${groupOf(apiVersion)}`;
  const named = types.find((type) => isNamed(type) && (qualifier === '' || isIn(type)));
  if (named) return [named];
  const inCategory = types.filter(({ categories }) => categories?.includes(written));
  return firstOfEach(inCategory, groupKindOf);
}
