import type { JsonObject, Place } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { isSecret } from '../objects/secret.js';
import type { Sides } from '../objects/sides.js';
import { seeingThroughBase64 } from './encoded.js';
import { evidentSecretsIn } from './evident.js';
import type { KnownSecrets } from './known.js';
import { leavesOf } from './leaves.js';
import { maskingAnywhere } from './mask-anywhere.js';
import { maskPair, type MaskStyle } from './mask-pair.js';
import { maskMessages } from './messages.js';
import { mayHoldEvidentSecrets, secretPlacesIn } from './places.js';
import { merged, type Span } from './span.js';
import { finderFor, type SecretFinder } from './text.js';

/** Masking keeps the shape of a value, and keeps apart whatever differed. */
export interface Masker {
  /** Gives a function that masks any of these messages. They are read together, which is quicker. */
  messages(messages: readonly string[]): (message: string) => string;
  sides(sides: Sides): Sides;
  values(before: JsonObject, after: JsonObject): readonly [JsonObject, JsonObject];
}

export const NO_MASK: Masker = {
  messages: () => (message) => message,
  sides: (sides) => sides,
  values: (before, after) => [before, after],
};

/** Places that are secret for a reason that only the caller knows. */
interface ExtraPlaces {
  readonly inObject: (object: KubeObject) => readonly Place[];
  readonly inValues: (values: JsonObject) => readonly Place[];
}

export function maskerFor(known: KnownSecrets, style: MaskStyle, extra: ExtraPlaces): Masker {
  const findPlain = finderFor(known.texts);
  const findKnown = known.texts.length > 0 ? remembering(seeingThroughBase64(findPlain)) : findPlain;
  const findAny = remembering(
    seeingThroughBase64((text) => merged([...findPlain(text), ...evidentSecretsIn(text, known.secretNames)])),
  );
  const unchanged = (secret: string): string => style('same', Buffer.byteLength(secret));
  const forKnown = { find: findKnown, searched: maskingAnywhere(findKnown, unchanged) };
  const forAny = { find: findAny, searched: maskingAnywhere(findAny, unchanged) };
  return {
    messages: (messages) => {
      const distinct = [...new Set(messages)];
      const masked = maskMessages(distinct, known.texts, findKnown);
      const byText = new Map(distinct.map((message, index) => [message, masked[index]]));
      return (message) => byText.get(message) ?? style('same', 0);
    },
    sides: ({ before, after }) => {
      const object = after ?? before;
      if (!object) return { before, after };
      const [was, is] = maskPair(before, after, {
        ...(mayHoldEvidentSecrets(object) ? forAny : forKnown),
        style,
        placesIn: (side) => [...secretPlacesIn(side, known.secretNames), ...extra.inObject(side)],
        measure: (text, keys) => Buffer.byteLength(text, isSecret(object) && keys[0] === 'data' ? 'base64' : 'utf8'),
      });
      return { before: withIdentity(was, before), after: withIdentity(is, after) };
    },
    values: (before, after) => {
      // A value that was secret is still secret once it changes, and the other way round.
      const places = [before, after].flatMap((side) => [
        ...leavesOf(side)
          .filter(known.isSecretValue)
          .map(({ keys }) => keys),
        ...extra.inValues(side),
      ]);
      const [was, is] = maskPair(before, after, {
        ...forAny,
        style,
        placesIn: () => places,
        measure: (text) => Buffer.byteLength(text),
      });
      return [was ?? {}, is ?? {}];
    },
  };
}

const NONE: readonly Span[] = [];

/** Most strings are the same in each state of an object, and many in other objects too. */
function remembering(find: SecretFinder): SecretFinder {
  const answers = new Map<string, readonly Span[]>();
  return (text) => {
    const remembered = answers.get(text);
    if (remembered) return remembered;
    const spans = find(text);
    answers.set(text, spans.length > 0 ? spans : NONE);
    return spans;
  };
}

function withIdentity(masked: KubeObject | null, raw: KubeObject | null): KubeObject | null {
  if (!masked || !raw || masked === raw) return raw;
  const { name, namespace } = raw.metadata;
  return {
    ...masked,
    apiVersion: raw.apiVersion,
    kind: raw.kind,
    metadata: { ...masked.metadata, name, ...(namespace && { namespace }) },
  };
}
