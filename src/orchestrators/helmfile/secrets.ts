// What has reached a release's values from `secrets:` files and from references to a secret store.
import path from 'node:path';
import { readText } from '../../host/files.js';
import { entriesOf, getIn, stringAt, type Json, type JsonObject } from '../../objects/json.js';
import { parseYaml } from '../../objects/yaml-read.js';
import { leavesOf } from '../../secrets/leaves.js';
import { emptyLedger, leafKeysOf, noteLeaves, type SecretLedger } from '../../secrets/ledger.js';
import { expandPattern } from '../../sources/files.js';
import type { WantedRelease } from './releases.js';

const FROM_A_STORE = /\bref\+[a-z\d]+:\/\/|\bfetchSecretValue\b|\bexpandSecretRefs\b/;

function parsed(text: string): Json {
  try {
    return parseYaml(text, 'a decrypted file');
  } catch {
    // A template is no YAML until it is rendered.
    return text.split('\n').map((line) => line.replace(/^\s*(- )?([\w.-]+:\s*)?["']?|["']?\s*$/g, ''));
  }
}

export function decryptedTextsOf(decrypted: readonly string[]): Set<string> {
  const ledger = emptyLedger();
  for (const text of decrypted) noteLeaves(ledger, parsed(text));
  return ledger.texts;
}

export interface RenderedValues {
  readonly wanted: WantedRelease;
  /** "namespace/name" */
  readonly id: string;
  readonly values: JsonObject;
}

export async function ledgerOf(
  releases: readonly RenderedValues[],
  decrypted: readonly string[],
): Promise<SecretLedger> {
  const ledger = { ...emptyLedger(), texts: decryptedTextsOf(decrypted) };
  const inFiles = decrypted.flatMap((text) => leafKeysOf(parsed(text)));
  for (const { wanted, id, values } of releases) {
    const keys = await keysFromStores(wanted);
    const fromStores = leafKeysOf(values).filter((place) => place.some((key) => keys.has(String(key))));
    for (const place of fromStores) noteLeaves(ledger, getIn(values, place));
    const hasFiles = wanted.spec.secrets.length > 0;
    if (hasFiles || fromStores.length > 0) ledger.values.set(id, [...fromStores, ...(hasFiles ? inFiles : [])]);
  }
  return ledger;
}

/** A class such as `[0-9]` is taken for any character, since to read a file too many only masks more. */
function filesLike(pattern: string, cwd: string): string[] {
  return expandPattern(pattern.replace(/\[[^\]]+\]/g, '?'), cwd);
}

/** helmfile resolves a reference before helm sees it, so these are known by the keys that they stand under. */
async function keysFromStores({ spec, state }: WantedRelease): Promise<Set<string>> {
  const keysIn = (value: Json | undefined): string[] =>
    leavesOf(value).flatMap(({ keys, text }) => (FROM_A_STORE.test(text) ? [String(keys.findLast(isName))] : []));
  const ofEnvironment = keysIn(state.renderedvalues);
  const cwd = path.dirname(state.file);
  const files = spec.values.flatMap((entry) =>
    typeof entry === 'string' ? filesLike(spec.valuesPathPrefix + entry, cwd) : [],
  );
  // One that is missing, or remote, is helmfile's to report.
  const texts = await Promise.all(files.map((file) => readText(file, { cwd }).catch(() => '')));
  const refersToStore = (line: string): boolean =>
    FROM_A_STORE.test(line) || ofEnvironment.some((key) => line.includes(`.${key}`));
  const lines = texts.flatMap((text) => text.split('\n')).filter(refersToStore);
  const settings = [...spec.set, ...spec.setString].filter((setting) =>
    entriesOf(setting).some(([, value]) => FROM_A_STORE.test(String(value))),
  );
  return new Set([
    ...keysIn(spec.values),
    ...ofEnvironment,
    ...texts.flatMap((text) => keysIn(parsed(text))),
    // A template is no YAML, and is read by its lines.
    ...lines.flatMap((line) => /^[\s-]*["']?([\w.-]+)["']?\s*:/.exec(line)?.[1] ?? []),
    ...settings.flatMap((setting) => stringAt(setting, 'name')?.split('.').at(-1) ?? []),
  ]);
}

function isName(key: string | number): boolean {
  return typeof key === 'string';
}
