import { differences } from '../objects/differences.js';
import { equal, getIn, mapChildren, setIn, type Json, type JsonObject, type Key } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { isSecret } from '../objects/secret.js';
import { leavesOf } from '../plan/secret-text.js';
import type { KnownSecrets } from './known-secrets.js';
import type { MaskSide, MaskStyle } from './mask-style.js';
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

type Places = readonly (readonly Key[])[];

export function maskerFor(
  known: KnownSecrets,
  style: MaskStyle,
  extraPlaces: (object: KubeObject) => Places,
  extraValuePlaces: (values: JsonObject) => Places = () => [],
): Masker {
  const scrubbed = (value: Json): Json =>
    typeof value === 'string'
      ? known.scrub(value, (secret) => style('same', Buffer.byteLength(secret)))
      : mapChildren(value, scrubbed);

  /** `measure` gives the length that a style may show. */
  const maskPair = <T extends JsonObject>(
    raw: readonly [T | null, T | null],
    placesOf: (side: T) => Places,
    measure: Measure,
  ): (T | null)[] => {
    const blank = (value: Json, keys: readonly Key[], side: MaskSide): Json => {
      if (typeof value !== 'object') return style(side, measure(String(value), keys));
      return mapChildren(value, (child, key) => blank(child, [...keys, key], side));
    };
    const places = raw.map((side) => (side ? placesOf(side) : []));
    const masked = raw.map((side, index) =>
      (places[index] ?? []).reduce((value, keys) => {
        const secret = getIn(side, keys);
        return secret == null ? value : setIn(value, keys, blank(secret, keys, 'same') as Json);
      }, scrubbed(side)),
    );
    if (masked[0] === raw[0] && masked[1] === raw[1]) return [...raw];

    for (const { before, after, beforeKeys, afterKeys, reordered } of differences(raw[0], raw[1])) {
      if (reordered || !beforeKeys || !afterKeys || typeof before === 'object' || typeof after === 'object') continue;
      const ends = [
        [beforeKeys, String(before), String(after), 'old'],
        [afterKeys, String(after), String(before), 'new'],
      ] as const;
      const remask = (isShared: (secret: string, other: string) => boolean): Json[] =>
        ends.map(([keys, text, other, side], index) => {
          if (getIn(masked[index], keys) === getIn(raw[index], keys)) return getIn(raw[index], keys) ?? null;
          if (places[index]?.some((place) => place.every((key, at) => String(key) === String(keys[at]))))
            return blank(text, keys, side);
          return known.scrub(text, (secret) =>
            style(isShared(secret, other) ? 'same' : side, Buffer.byteLength(secret)),
          );
        });
      const marked = remask((secret, other) => other.includes(secret));
      // Secrets that merely trade places would otherwise read as no change.
      const distinct = equal(marked[0], marked[1]) ? remask(() => false) : marked;
      ends.forEach(([keys], index) => (masked[index] = setIn(masked[index] ?? null, keys, distinct[index] ?? null)));
    }
    return masked as (T | null)[];
  };

  return {
    text: (text) => known.scrub(text),
    sides: ({ before, after }) => {
      const either = after ?? before;
      const measure: Measure = (text, keys) =>
        Buffer.byteLength(text, either && isSecret(either) && keys[0] === 'data' ? 'base64' : 'utf8');
      const [was, is] = maskPair([before, after], (side) => [...secretPlacesIn(side), ...extraPlaces(side)], measure);
      return { before: withIdentity(was, before), after: withIdentity(is, after) };
    },
    values: (before, after) => {
      const own = (side: JsonObject): Places =>
        leavesOf(side)
          .filter(known.isSecretValue)
          .map(({ keys }) => keys);
      // A value that was secret is still secret once it changes, and the other way round.
      const places = [before, after].flatMap((side) => [...own(side), ...extraValuePlaces(side)]);
      const [was, is] = maskPair(
        [before, after],
        () => places,
        (text) => Buffer.byteLength(text),
      );
      return [was ?? {}, is ?? {}];
    },
  };
}

type Measure = (text: string, keys: readonly Key[]) => number;

function withIdentity(masked: KubeObject | null | undefined, raw: KubeObject | null): KubeObject | null {
  if (!masked || !raw || masked === raw) return raw;
  const { name, namespace } = raw.metadata;
  return {
    ...masked,
    apiVersion: raw.apiVersion,
    kind: raw.kind,
    metadata: { ...masked.metadata, name, ...(namespace && { namespace }) },
  };
}
