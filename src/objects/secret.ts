import { entriesOf, isObject, objectAt, omit, stringAt } from './json.js';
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

/** What a Secret holds under a key of `data`, or a ConfigMap under one of `binaryData`. */
export function bytesAt(object: KubeObject | null, key: string): Buffer | undefined {
  const encoded = stringAt(object, object?.kind === 'Secret' ? 'data' : 'binaryData', key);
  return encoded === undefined ? undefined : Buffer.from(encoded, 'base64');
}
