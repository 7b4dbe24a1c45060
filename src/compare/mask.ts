import type { JsonObject } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { isSecret } from '../objects/secret.js';
import { leavesOf } from '../plan/secret-text.js';
import type { KnownSecrets } from './known-secrets.js';
import { maskPair, type Places } from './mask-pair.js';
import type { MaskStyle } from './mask-style.js';
import type { Sides } from './rules.js';
import { secretPlacesIn } from './secret-places.js';

/** Masking keeps the shape of a value, and keeps apart whatever differed. */
export interface Masker {
  text(text: string): string;
  sides(sides: Sides): Sides;
  values(before: JsonObject, after: JsonObject): readonly [JsonObject, JsonObject];
}

export const NO_MASK: Masker = {
  text: (text) => text,
  sides: (sides) => sides,
  values: (before, after) => [before, after],
};

export function maskerFor(
  known: KnownSecrets,
  style: MaskStyle,
  extraPlaces: (object: KubeObject) => Places,
  extraValuePlaces: (values: JsonObject) => Places = () => [],
): Masker {
  const { scrub } = known;
  return {
    text: (text) => scrub(text),
    sides: ({ before, after }) => {
      const isEncoded = [before, after].some((side) => side && isSecret(side));
      const [was, is] = maskPair(before, after, {
        scrub,
        style,
        placesIn: (side) => [...secretPlacesIn(side), ...extraPlaces(side)],
        measure: (text, keys) => Buffer.byteLength(text, isEncoded && keys[0] === 'data' ? 'base64' : 'utf8'),
      });
      return { before: withIdentity(was, before), after: withIdentity(is, after) };
    },
    values: (before, after) => {
      // A value that was secret is still secret once it changes, and the other way round.
      const places = [before, after].flatMap((side) => [
        ...leavesOf(side)
          .filter(known.isSecretValue)
          .map(({ keys }) => keys),
        ...extraValuePlaces(side),
      ]);
      const [was, is] = maskPair(before, after, {
        scrub,
        style,
        placesIn: () => places,
        measure: (text) => Buffer.byteLength(text),
      });
      return [was ?? {}, is ?? {}];
    },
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
