// The strings and numbers in Helm values, and which of them a key marks as secret.
import { entriesOf, isList, isObject, stringAt, type Json, type Place } from '../objects/json.js';
import { isSecretKey, namesSecret } from './keys.js';

/** Under a secret-like key, these describe the secret. */
const DESCRIBES =
  /^(name|namespace|kind|type|labels|annotations|enabled|create|mountPath|path)$|(Name|Ref|File|Path)$|^existing/;

export interface Leaf {
  readonly keys: Place;
  readonly text: string;
  /** It is under a secret-like key, or is the `value` beside a secret-like `name`. */
  readonly isLabelledSecret: boolean;
}

/** Every string and number in a value. */
export function leavesOf(value: Json | undefined, keys: Place = [], isLabelledSecret = false): Leaf[] {
  if (isList(value)) return value.flatMap((item, index) => leavesOf(item, [...keys, index], isLabelledSecret));
  if (value == null || typeof value === 'boolean' || value === '') return [];
  if (!isObject(value)) return [{ keys, text: String(value), isLabelledSecret }];
  return entriesOf(value).flatMap(([key, child]) => {
    const label = key === 'value' ? (stringAt(value, 'name') ?? key) : key;
    const isReference = typeof child === 'string' && namesSecret(label, child);
    const isSecret = isSecretKey(label) || (isLabelledSecret && !DESCRIBES.test(key));
    return leavesOf(child, [...keys, key], isSecret && !isReference);
  });
}

/** For a chart's own defaults, where a secret-like key often holds a plain word that names something. */
export function isTellingSecret({ text, isLabelledSecret }: Leaf): boolean {
  return isLabelledSecret && !/^[a-z]*$/.test(text);
}
