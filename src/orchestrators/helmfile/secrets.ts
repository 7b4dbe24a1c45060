// What has reached a release's values from `secrets:` files and from references to a secret store.
import { once } from '../../objects/grouping.js';
import { getIn, type Json, type JsonObject } from '../../objects/json.js';
import { parseYaml } from '../../objects/yaml-read.js';
import { emptyLedger, leafKeysOf, noteLeaves, type SecretLedger } from '../../secrets/ledger.js';
import type { WantedRelease } from './releases.js';
import type { State } from './state.js';
import { storeKeysOfRelease, storeKeysOfState, type StoreKeys } from './store-keys.js';

function parsed(text: string): Json {
  try {
    return parseYaml(text, 'a decrypted file');
  } catch {
    // A template is no YAML until it is rendered, so each line counts, less its key and quotes.
    return text.split('\n').flatMap(valuesOn);
  }
}

/** What looks like a key or a comment may be more of the value, so each reading counts. */
function valuesOn(line: string): string[] {
  const whole = line.trim().replace(/^(- +)+/, '');
  const withoutKey = whole.replace(/^(?:"[^"]*"\s*:|'[^']*'\s*:|.*?:\s|[\w.-]+:)\s*/, '');
  const withoutComment = withoutKey.replace(/\s#.*/, '').trimEnd();
  return [whole, withoutKey, withoutComment].map((value) => value.replace(/^["']|["']$/g, ''));
}

export function decryptedTextsOf(decrypted: readonly string[]): Set<string> {
  const ledger = emptyLedger();
  for (const text of decrypted) noteLeaves(ledger, parsed(text));
  return ledger.texts;
}

interface RenderedValues {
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
  const keysByState = new Map<State, Promise<StoreKeys>>();
  for (const { wanted, id, values } of releases) {
    const ofState = await once(keysByState, wanted.state, () => storeKeysOfState(wanted.state));
    const keys = await storeKeysOfRelease(wanted.spec, wanted.state, ofState);
    const fromStores = leafKeysOf(values).filter((place) => place.some((key) => keys.has(String(key))));
    for (const place of fromStores) noteLeaves(ledger, getIn(values, place));
    // Nothing is decrypted for an uninstall, so any of the deployed values may have come from the files.
    const fromFiles = wanted.command.verb === 'uninstall' ? leafKeysOf(values) : inFiles;
    if (wanted.spec.secrets.length > 0) ledger.values.set(id, [...fromStores, ...fromFiles]);
    else if (fromStores.length > 0) ledger.values.set(id, fromStores);
  }
  return ledger;
}
