import { entriesOf, isObject, objectAt, omit } from './json.js';
import type { KubeObject, Ref } from './object.js';
import { toBase64 } from './text.js';

export function isSecret({ apiVersion, kind }: Pick<Ref, 'apiVersion' | 'kind'>): boolean {
  return kind === 'Secret' && apiVersion === 'v1';
}

/** A Secret as the server stores it, with `stringData` encoded into `data`. Any other object is left alone. */
export function foldStringData(object: KubeObject): KubeObject {
  if (!isSecret(object) || !isObject(object.stringData)) return object;
  const encoded = entriesOf(object.stringData).map(([key, text]) => [key, toBase64(String(text ?? ''))] as const);
  return { ...omit(object, ['stringData']), data: { ...objectAt(object, 'data'), ...Object.fromEntries(encoded) } };
}
