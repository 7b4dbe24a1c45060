// Flux passes an object of a built-in kind through its Go type, so a field that the type lacks vanishes. Pure.
import { isBuiltIn } from '../../../merge/built-in.js';
import { fieldOf, type Schema } from '../../../merge/schema.js';
import { entriesOf, isList, isObject, omit, type Json } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import type { Path } from '../../../objects/path.js';
import { foldStringData } from '../../../objects/secret.js';

const SENT_AS_THEY_ARE = ['Role', 'ClusterRole', 'CustomResourceDefinition', 'APIService'];

export function hasGoType({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return isBuiltIn(apiVersion) && !SENT_AS_THEY_ARE.includes(kind);
}

export interface Normalized {
  readonly object: KubeObject;
  readonly dropped: readonly Path[];
}

/** `schema` is given for a kind that has a Go type. */
export function normalized(written: KubeObject, schema: Schema | undefined): Normalized {
  const dropped: Path[] = [];
  const visit = (value: Json, node: Schema | undefined, path: Path): Json => {
    if (!node) return value;
    if (isList(value)) return value.map((item, index) => visit(item, node.items, [...path, index]));
    if (!isObject(value) || !node.properties) return value;
    const entries = entriesOf(value).flatMap(([key, child]): [string, Json][] => {
      const field = fieldOf(node, key);
      if (!field) dropped.push([...path, key]);
      return field && child !== null ? [[key, visit(child, field, [...path, key])]] : [];
    });
    const protocol = node.properties.protocol?.default;
    return { ...(protocol && { protocol }), ...Object.fromEntries(entries) };
  };
  const bare = written.kind === 'CustomResourceDefinition' ? written : omit(written, ['status']);
  return { object: foldStringData(visit(bare, schema, []) as KubeObject), dropped };
}
