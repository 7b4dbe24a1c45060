import { differences } from '../objects/differences.js';
import { entriesOf, getIn, isList, isObject, type Json, type Place } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { fromBase64, toBase64 } from '../objects/text.js';
import { parseYamlDocuments } from '../objects/yaml-read.js';

/** What has come out of Secrets while one profile was read for one cluster. Filled in as the reading goes on. */
export interface SecretLedger {
  /** However short. */
  readonly texts: Set<string>;
  /** Places in the values of each "namespace/release". */
  readonly values: Map<string, readonly Place[]>;
  /** Keys of the objects that are secret as a whole. */
  readonly objects: Set<string>;
}

export function emptyLedger(): SecretLedger {
  return { texts: new Set(), values: new Map(), objects: new Set() };
}

/** The keys that lead to each string, number and boolean. */
export function leafKeysOf(value: Json | undefined, keys: Place = []): Place[] {
  if (isList(value)) return value.flatMap((item, index) => leafKeysOf(item, [...keys, index]));
  if (isObject(value)) return entriesOf(value).flatMap(([key, item]) => leafKeysOf(item, [...keys, key]));
  return value == null ? [] : [keys];
}

/** A boolean is masked only where it is known to be secret: looking for `true` would hide half of any plan. */
export function noteLeaves(ledger: SecretLedger, value: Json | undefined): void {
  for (const keys of leafKeysOf(value)) {
    const leaf = getIn(value, keys);
    if (typeof leaf !== 'boolean' && leaf !== '') ledger.texts.add(String(leaf));
  }
}

export function noteSecret(ledger: SecretLedger, secret: KubeObject): void {
  for (const [, encoded] of entriesOf(secret.data)) {
    noteLeaves(ledger, [encoded, fromBase64(String(encoded)).trim()]);
  }
}

/** A Secret of the same shape that shares no letter or digit with this one. */
export function decoyOf(secret: KubeObject): KubeObject {
  const shifted = (character: string): string =>
    ({ z: 'a', Z: 'A', 9: '1' })[character] ?? String.fromCharCode(character.charCodeAt(0) + 1);
  const data = entriesOf(secret.data).map(([key, encoded]) => {
    const text = fromBase64(String(encoded));
    return [key, toBase64(/[a-z\d]/i.test(text) ? text.replace(/[a-z\d]/gi, shifted) : `${text}x`)];
  });
  return { ...secret, data: Object.fromEntries(data) };
}

/**
 * A template may cut, hash or encode a secret. Whatever comes out otherwise when it is given decoys was made from one.
 * If it fails on the decoys, there is no telling, and all of its output counts.
 */
export function noteDerived(ledger: SecretLedger, output: string, withDecoys: string | undefined): void {
  if (output === withDecoys) return;
  for (const { before } of differences(readOutput(output), readOutput(withDecoys ?? ''))) noteLeaves(ledger, before);
}

/** A document that is one text may itself hold YAML, as a chart's values do. */
function readOutput(output: string): Json {
  return documentsIn(output).map((document) => (typeof document === 'string' ? documentsIn(document) : document));
}

function documentsIn(text: string): readonly Json[] {
  try {
    return parseYamlDocuments(text, { source: 'template' });
  } catch {
    return [text];
  }
}
