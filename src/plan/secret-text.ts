// Finding known secrets inside other text.
import { entriesOf, isList, isObject, own, stringAt, type Json, type Key } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { foldStringData } from '../objects/secret.js';
import { escapeRegExp, fromBase64, toBase64 } from '../objects/text.js';

const MASK = '(sensitive)';

/** Shorter text turns up by chance, so it is a secret only as a whole word. */
export const SHORTEST_EMBEDDED = 6;
const SHORTEST_WORD = 3;
const PREFIX = 24;

const SECRET_KEY =
  /(pass(word|wd|phrase|code)?|pwd|secret|token|credential|creds|(api|access|private|secret|signing|encryption|license|licence|master|auth|ssh|tls|client|app|account|shared|session|cookie)key(id|base)?|dsn|connectionstring|webhookurl|dockerconfigjson|htpasswd|salt)(s|data|value|hash|b64|base64|\d*)$/;
/** These name or switch a secret rather than hold one. */
const REFERENCE_KEY = /^(existing|use|create|enable|automount|bypass)|pullsecrets?$|bypass$/;

/** Whether a key such as `adminPassword` or `API_TOKEN` says that its value is secret. */
export function isSecretKey(key: string): boolean {
  const letters = key.toLowerCase().replace(/[^a-z\d]/g, '');
  return SECRET_KEY.test(letters) && !REFERENCE_KEY.test(letters);
}

/** Under a secret-like key, these describe the secret. */
const DESCRIBES = /^(name|namespace|kind|type|labels|annotations|enabled|create|mountPath)$|(Name|Ref)$|^existing/;

export interface Leaf {
  readonly keys: readonly Key[];
  readonly text: string;
  /** It is under a secret-like key, or is the `value` beside a secret-like `name`. */
  readonly isLabelledSecret: boolean;
}

/** Every string and number in Helm values. */
export function leavesOf(value: Json | undefined, keys: readonly Key[] = [], isLabelledSecret = false): Leaf[] {
  if (isList(value)) return value.flatMap((item, index) => leavesOf(item, [...keys, index], isLabelledSecret));
  if (!isObject(value))
    return value == null || typeof value === 'boolean' || value === ''
      ? []
      : [{ keys, text: String(value), isLabelledSecret }];
  return entriesOf(value).flatMap(([key, child]) => {
    const label = key === 'value' ? (stringAt(value, 'name') ?? key) : key;
    return leavesOf(child, [...keys, key], isSecretKey(label) || (isLabelledSecret && !DESCRIBES.test(key)));
  });
}

/** For a chart's own defaults, where a secret-like key often holds a plain word that names something. */
export function isTellingSecret({ text, isLabelledSecret }: Leaf): boolean {
  return isLabelledSecret && !/^[a-z]*$/.test(text);
}

/** The keys of a Secret, with their decoded values. */
export function contentsOf(secret: KubeObject): [string, string][] {
  const written = entriesOf(own(secret, 'data')).filter(([, value]) => value !== null);
  const folded = entriesOf(own(foldStringData(secret), 'data')).filter(
    ([key, value]) => own(secret.data, key) !== value,
  );
  return [...written, ...folded].map(([key, value]) => [key, decoded(String(value))]);
}

/** A manifest may hold plain text where base64 belongs. */
function decoded(value: string): string {
  return /^[A-Za-z\d+/\r\n]*=*\s*$/.test(value) && value.replace(/\s/g, '').length % 4 === 0
    ? fromBase64(value)
    : value;
}

/** A Secret's values that are secret wherever else they turn up. A lone word under a key like `database` is not. */
export function travellingSecretsOf(secret: KubeObject): string[] {
  const values = contentsOf(secret).filter(
    ([key, value]) => isSecretKey(key) || !/^([a-z]{1,12}|\d{1,5})$/.test(value),
  );
  const encoded = entriesOf(own(secret, 'data')).flatMap(([, value]) =>
    typeof value === 'string' && value.length >= 16 ? [value] : [],
  );
  return [...values.flatMap(([, value]) => [value, ...partsOf(value)]), ...encoded];
}

/** Passwords inside a larger value: in a URL, or after a secret-like key in a config file. */
function partsOf(value: string): string[] {
  const inUrls = [...value.matchAll(/:\/\/[^\s:/@]{0,200}:([^\s@/]{1,500})@/g)].map(([, password = '']) => password);
  const assigned = [...value.matchAll(/(?<![\w.-])([\w.-]{1,60})"?[ \t]{0,9}[:=][ \t]{0,9}["']?([^\s"',;&]{6,500})/g)];
  return [...inUrls, ...assigned.flatMap(([, key = '', part = '']) => (isSecretKey(key) ? [part] : []))];
}

/** Replaces each secret in a text with what `mask` gives for it. */
export type Scrubber = (text: string, mask?: (secret: string) => string) => string;

function spellingsOf(secret: string): string[] {
  const trimmed = secret.trim();
  if (trimmed.length < SHORTEST_EMBEDDED) return trimmed.length < SHORTEST_WORD ? [] : [trimmed];
  const inUrl = new URLSearchParams({ s: trimmed }).toString().slice(2);
  return [trimmed, toBase64(secret), JSON.stringify(trimmed).slice(1, -1), inUrl, inUrl.replaceAll('+', '%20')];
}

/** Finds secrets as they are, in base64, and escaped for JSON or a URL. */
export function scrubberFor(secrets: Iterable<string>): Scrubber {
  const spellings = [...new Set([...new Set(secrets)].flatMap(spellingsOf))].sort((a, b) => b.length - a.length);
  if (spellings.length === 0) return (text) => text;
  // A secret can be far longer than a regular expression may be, so that looks only for beginnings.
  const byPrefix = new Map<string, string[]>();
  for (const spelling of spellings) {
    const prefix = spelling.slice(0, PREFIX);
    if (!byPrefix.get(prefix)?.push(spelling)) byPrefix.set(prefix, [spelling]);
  }
  const asPattern = (prefix: string): string =>
    prefix.length < SHORTEST_EMBEDDED ? `(?<![\\w./-])${escapeRegExp(prefix)}(?![\\w/-])` : escapeRegExp(prefix);
  const beginnings = new RegExp([...byPrefix.keys()].map(asPattern).join('|'), 'g');
  const secretAt = (text: string, index: number, longest: number): string | undefined => {
    for (let length = longest; length >= Math.min(longest, SHORTEST_EMBEDDED); length--) {
      const found = byPrefix
        .get(text.slice(index, index + length))
        ?.find((spelling) => text.startsWith(spelling, index));
      if (found) return found;
    }
    return undefined;
  };

  return (text, mask = () => MASK) => {
    let [result, done] = ['', 0];
    beginnings.lastIndex = 0;
    for (let match = beginnings.exec(text); match; match = beginnings.exec(text)) {
      const secret = secretAt(text, match.index, match[0].length);
      beginnings.lastIndex = match.index + 1;
      // Secrets may overlap; one that starts inside a masked one only lengthens the mask.
      if (secret && match.index >= done) result += text.slice(done, match.index) + mask(secret);
      if (secret) done = Math.max(done, match.index + secret.length);
    }
    return done === 0 ? text : result + text.slice(done);
  };
}
