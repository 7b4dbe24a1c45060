// kapp's record on each object: what it was given last time, and a fingerprint of what the server made of that.
import { goYamlFields } from '../../objects/go-yaml.js';
import { isList, isObject, keysOfBoth, omit, own, stringAt, type Json } from '../../objects/json.js';
import { parseJson } from '../../objects/json-text.js';
import { withMetadata, type KubeObject } from '../../objects/object.js';
import { compareText } from '../../objects/text.js';
import { annotationOf, md5, PREFIX } from './marks.js';

const RECORDS = ['original', 'original-diff-md5', 'original-diff', 'original-diff-full'].map((name) => PREFIX + name);

/** The labelled input of kapp's last write; null if it kept none, or the record is damaged. */
export function originalOf(live: KubeObject): KubeObject | null {
  try {
    const original = parseJson(annotationOf(live, 'original') ?? 'null');
    const hasType = stringAt(original, 'apiVersion') !== undefined && stringAt(original, 'kind') !== undefined;
    return hasType && isObject(own(original, 'metadata')) ? (original as KubeObject) : null;
  } catch {
    return null;
  }
}

/** An emptied map of annotations stays, as it does in kapp. */
export function withoutHistory(object: KubeObject): KubeObject {
  const { annotations } = object.metadata;
  return annotations ? withMetadata(object, { annotations: omit(annotations, RECORDS) }) : object;
}

/** The value of `original-diff-md5`: the hash of a go-patch document that turns `stored` into `sent`. */
export function fingerprint(stored: KubeObject, sent: KubeObject): string {
  return md5(operations(stored, sent, '').join('') || '[]\n');
}

function operation(type: string, path: string, rest: Readonly<Record<string, Json>> = {}): string {
  // What is replaced in comes from a file; what is tested for, from the server.
  return `- ${goYamlFields(Object.entries({ type, path, ...rest }), 2, { floats: type === 'replace' })}`;
}

function operations(from: Json | undefined, to: Json | undefined, path: string, pathToAdd = `${path}?`): string[] {
  if (from === to) return [];
  if (from === undefined) {
    return [operation('test', path, { absent: true }), operation('replace', pathToAdd, { value: to ?? null })];
  }
  if (isObject(from) && isObject(to)) {
    const token = (key: string): string => key.replaceAll('~', '~0').replaceAll('/', '~1').replaceAll(':', '~7');
    const keys = keysOfBoth(from, to).sort(compareText);
    return keys.flatMap((key) => operations(own(from, key), own(to, key), `${path}/${token(key)}`));
  }
  if (isList(from) && isList(to)) {
    // Each removal shifts the next item to the same index.
    return Array.from({ length: Math.max(from.length, to.length) }).flatMap((_, index) =>
      operations(from[index], to[index], `${path}/${Math.min(index, to.length)}`, `${path}/-`),
    );
  }
  const change = to === undefined ? operation('remove', path) : operation('replace', path, { value: to });
  return [operation('test', path, { value: from }), change];
}
