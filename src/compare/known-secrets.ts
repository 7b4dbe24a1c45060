import type { JsonObject } from '../objects/json.js';
import type { KubeObject, Ref } from '../objects/object.js';
import { isSecret } from '../objects/secret.js';
import { fromBase64 } from '../objects/text.js';
import {
  contentsOf,
  leavesOf,
  scrubberFor,
  SHORTEST_EMBEDDED,
  travellingSecretsOf,
  type Leaf,
  type Scrubber,
} from '../plan/secret-text.js';

export interface SecretSources {
  /** Every state of every object. */
  readonly objects: readonly KubeObject[];
  readonly values: readonly JsonObject[];
  /** Known to be secret for some other reason. */
  readonly texts: readonly string[];
  /** Names are shown whatever they hold, so text that is part of one is no secret. */
  readonly names: readonly Ref[];
}

export interface KnownSecrets {
  readonly scrub: Scrubber;
  /** Whether a Helm value is secret as a whole. */
  isSecretValue(leaf: Leaf): boolean;
}

const COMMON_WORDS = /^(true|false|null|none|yes|off|auto|https?|tcp|udp|default|enabled|disabled|\d{1,3})$/i;
const SHORTEST_TRACED = 4;

export function knownSecrets({ objects, values, texts, names }: SecretSources): KnownSecrets {
  const secrets = objects.filter(isSecret);
  const contents = secrets.flatMap(contentsOf);
  const stored = new Set([...contents.map(([, value]) => value), ...texts]);
  // Credentials are often encoded once more inside a Secret, as in a Docker config.
  const inner = [...stored].flatMap((value) => value.match(/[A-Za-z\d+/]{12,}=*/g)?.map(fromBase64) ?? []);
  const haystack = [...contents.map(([, value]) => value), ...inner].join('\0');
  const publicText = [
    ...new Set([...names.flatMap(({ namespace = '', name }) => [namespace, name]), ...contents.map(([key]) => key)]),
  ].join('\0');
  const isPublic = (text: string): boolean =>
    COMMON_WORDS.test(text) || (text.length <= 253 && publicText.includes(text));

  const reachesSecret = (text: string): boolean =>
    stored.has(text) ||
    stored.has(fromBase64(text) || text) ||
    (text.length >= SHORTEST_TRACED && haystack.includes(text) && !isPublic(text));
  const isSecretValue = ({ text, isLabelledSecret }: Leaf): boolean => isLabelledSecret || reachesSecret(text);
  const travels = ({ text, isLabelledSecret }: Leaf): boolean =>
    isLabelledSecret || (text.length >= SHORTEST_EMBEDDED && !/^[a-z]{1,12}$/.test(text) && reachesSecret(text));

  const fromValues = values
    .flatMap((tree) => leavesOf(tree))
    .filter(travels)
    .map(({ text }) => text);
  const all = new Set([...secrets.flatMap(travellingSecretsOf), ...fromValues, ...texts]);
  return { scrub: scrubberFor([...all].filter((text) => !isPublic(text.trim()))), isSecretValue };
}
