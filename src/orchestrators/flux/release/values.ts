// A HelmRelease's values, from `valuesFrom` and `values`.
import { KplanError } from '../../../objects/errors.js';
import {
  entriesOf,
  isObject,
  put,
  stringAt,
  type Draft,
  type Json,
  type JsonObject,
  type Key,
  type Place,
} from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { bytesAt } from '../../../objects/secret.js';
import { decodeText } from '../../../objects/text.js';
import { parseYaml } from '../../../objects/yaml-read.js';
import { leafKeysOf, noteLeaves, type SecretLedger } from '../../../secrets/ledger.js';
import { UNDECRYPTED } from '../kustomization/sops.js';
import { buildFailure, missingDependency } from '../../../gitops/failure.js';
import { helmReleaseSpecOf, type HelmReleaseSpec } from '../model/specs.js';
import { idOf, type Named, type World } from '../model/world.js';

export interface Values {
  readonly values: JsonObject;
  /** Undefined if no Secret takes part. */
  readonly secretPlaces: readonly Place[] | undefined;
}

type ValuesReference = HelmReleaseSpec['valuesFrom'][number];

export function valueSourcesOf(object: KubeObject): Named[] {
  return helmReleaseSpecOf(object).valuesFrom.map(({ kind, name }) => ({
    kind,
    name,
    namespace: object.metadata.namespace,
  }));
}

export async function valuesOf(object: KubeObject, world: World, ledger: SecretLedger): Promise<Values> {
  const spec = helmReleaseSpecOf(object);
  const layers = spec.valuesFrom.map(async (reference): Promise<Layer[]> => {
    const named = { ...reference, namespace: object.metadata.namespace };
    const { after } = await world.config(named);
    const bytes = bytesAt(after, reference.valuesKey);
    const text = bytes ? decodeText(bytes) : stringAt(after, 'data', reference.valuesKey);
    if (text === UNDECRYPTED) {
      throw new KplanError('unknown-input', `its values in ${idOf(named)} are new, and encrypted`, {
        hint: 'Pass --decrypt.',
      });
    }
    if (text !== undefined) return [layerOf(reference, text, idOf(named))];
    if (!after && reference.optional) return [];
    throw after ? missingDependency(`${idOf(named)} has no key ${reference.valuesKey}`) : world.lack(named);
  });
  const all = (await Promise.all(layers)).flat();
  const secret = all.filter(({ isSecret }) => isSecret).map((layer) => mergedValues([layer], {}));
  noteLeaves(ledger, secret);
  const hasSecrets = spec.valuesFrom.some(({ kind }) => kind === 'Secret');
  return {
    values: mergedValues(all, spec.values),
    secretPlaces: hasSecrets ? secret.flatMap((one) => leafKeysOf(one)) : undefined,
  };
}

export type Layer = { readonly isSecret?: boolean } & (
  { readonly values: JsonObject } | { readonly settings: readonly Setting[] }
);
type Setting = readonly [Place, Json];

function layerOf({ kind, targetPath, literal }: ValuesReference, text: string, source: string): Layer {
  const isSecret = kind === 'Secret';
  if (targetPath) {
    return { isSecret, settings: literal ? [[keysOf(targetPath), text]] : settingsOf(targetPath, text, source) };
  }
  try {
    const values = parseYaml(text, source) ?? {};
    if (isObject(values)) return { isSecret, values };
  } catch (error) {
    // The parser's words may quote the text.
    if (!isSecret) throw error;
  }
  throw buildFailure(`${source} does not hold a YAML map of values`);
}

/**
 * As Flux merges them. Before a `targetPath` is set, the inline values are merged in without being copied. So that path
 * can alter them, and only then wins over them.
 */
export function mergedValues(layers: readonly Layer[], given: JsonObject): JsonObject {
  const inline = structuredClone(given);
  let result: Draft = {};
  for (const layer of layers) {
    if ('values' in layer) {
      result = sharingMerge(result, structuredClone(layer.values));
    } else {
      result = sharingMerge(result, inline);
      for (const [place, value] of layer.settings) assign(result, place, value);
    }
  }
  return sharingMerge(result, inline) as JsonObject;
}

function sharingMerge(under: Draft, over: JsonObject): Draft {
  const merged = { ...under };
  for (const [key, value] of entriesOf(over)) {
    const old = Object.hasOwn(merged, key) ? merged[key] : undefined;
    put(merged, key, isObject(old) && isObject(value) ? (sharingMerge(old, value) as JsonObject) : value);
  }
  return merged;
}

function assign(container: Draft, [key = '', ...rest]: Place, value: Json): void {
  if (rest.length === 0) return put(container, String(key), value);
  const old = Object.hasOwn(container, key) ? container[key] : undefined;
  const fresh = typeof rest[0] === 'number' ? [] : {};
  const child = typeof old === 'object' && old !== null ? old : fresh;
  put(container, String(key), child);
  assign(child as Draft, rest, value);
}

function unescaped(text: string): string {
  return text.replace(/\\(.)/gs, '$1');
}

function keysOf(path: string): Key[] {
  const parts = path.match(/\[\d+\]|(?:\\.|[^.[\\])+/gs) ?? [];
  return parts.map((part) => (/^\[\d+\]$/.test(part) ? Number(part.slice(1, -1)) : unescaped(part)));
}

/** As `--set path=text`, or as `--set-string` if the text is in quotes. A comma starts another setting. */
export function settingsOf(path: string, text: string, source: string): Setting[] {
  const isQuoted = /^("[^]*"|'[^]*')$/.test(text);
  const typed = (word: string): Json => (isQuoted ? unescaped(word) : typedValue(unescaped(word)));
  const line = `${path}=${isQuoted ? text.replace(/^["']+|["']+$/g, '') : text}`;
  const settings = line.match(/(?:\\.|=\{[^}]*\}|[^,])+/gs) ?? [];
  return settings.map((setting) => {
    const [, key, value = ''] = /^((?:\\.|[^=])+)=(.*)$/s.exec(setting) ?? [];
    if (key === undefined) {
      throw buildFailure(
        `the text of ${source} holds a comma, which --set takes for a separator`,
        'Write \\, for it, or set literal on the reference.',
      );
    }
    const items = /^\{(.*)\}$/s.exec(value)?.[1]?.split(/(?<!\\),/);
    return [keysOf(key), items ? items.map(typed) : typed(value)];
  });
}

function typedValue(word: string): Json {
  if (/^(true|false)$/i.test(word)) return word.toLowerCase() === 'true';
  if (/^null$/i.test(word)) return null;
  if (!/^(0|[+-]\d{1,18}|[1-9]\d{0,17})$/.test(word)) return word;
  return Number.isSafeInteger(Number(word)) ? Number(word) : BigInt(word);
}
