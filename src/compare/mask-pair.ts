// Masks the two sides of a comparison together, so that a secret that changes still reads as a change.
import { differences } from '../objects/differences.js';
import { getIn, mapChildren, setIn, type Json, type JsonObject, type Key } from '../objects/json.js';
import { scrubberFor, type Scrubber } from '../plan/secret-text.js';
import type { MaskSide, MaskStyle } from './mask-style.js';

export type Places = readonly (readonly Key[])[];

export interface Masking<T> {
  readonly scrub: Scrubber;
  readonly style: MaskStyle;
  /** Where a side is secret whatever it holds. */
  readonly placesIn: (side: T) => Places;
  /** The length that a style may show, for the value at such a place. */
  readonly measure: (text: string, keys: readonly Key[]) => number;
}

/** One side of a changed value. */
interface End {
  readonly keys: readonly Key[];
  readonly text: string;
  readonly side: MaskSide;
  readonly isPlace: boolean;
}

export function maskPair<T extends JsonObject>(
  before: T | null,
  after: T | null,
  masking: Masking<T>,
): [T | null, T | null] {
  const [oldPlaces = [], newPlaces = []] = [before, after].map((side) => (side ? masking.placesIn(side) : []));
  let [was, is] = [maskAlone(before, oldPlaces, masking), maskAlone(after, newPlaces, masking)];
  if (was === before && is === after) return [before, after];

  const endAt = (keys: readonly Key[], value: Json | undefined, side: MaskSide, places: Places): End => {
    const isPlace = places.some((place) => place.every((key, at) => String(key) === String(keys[at])));
    return { keys, text: String(value), side, isPlace };
  };
  for (const { beforeKeys, afterKeys, ...values } of differences(before, after)) {
    if (!beforeKeys || !afterKeys || typeof values.before === 'object' || typeof values.after === 'object') continue;
    if (getIn(was, beforeKeys) === values.before && getIn(is, afterKeys) === values.after) continue;
    const [old, next] = [
      endAt(beforeKeys, values.before, 'old', oldPlaces),
      endAt(afterKeys, values.after, 'new', newPlaces),
    ];
    const [oldText, newText] = maskChange(old, next, masking);
    if (oldText !== old.text) was = setIn(was, beforeKeys, oldText);
    if (newText !== next.text) is = setIn(is, afterKeys, newText);
  }
  return [was, is];
}

function maskAlone<T extends JsonObject>(
  side: T | null,
  places: Places,
  { scrub, style, measure }: Masking<T>,
): T | null {
  const scrubbed = (value: Json): Json =>
    typeof value === 'string'
      ? scrub(value, (secret) => style('same', Buffer.byteLength(secret)))
      : mapChildren(value, scrubbed);
  const blank = (value: Json, keys: readonly Key[]): Json =>
    typeof value === 'object'
      ? mapChildren(value, (child, key) => blank(child, [...keys, key]))
      : style('same', measure(String(value), keys));
  return places.reduce(
    (masked, keys) => {
      const secret = getIn(side, keys);
      return secret == null ? masked : setIn(masked, keys, blank(secret, keys));
    },
    scrubbed(side) as T | null,
  );
}

function maskChange<T>(old: End, next: End, { scrub, style, measure }: Masking<T>): [string, string] {
  const masked = (end: End, other: End, isEveryOneMarked: boolean): string => {
    if (end.isPlace || other.isPlace) return style(end.side, measure(end.text, end.keys));
    const mask = (secret: string): string =>
      style(!isEveryOneMarked && other.text.includes(secret) ? 'same' : end.side, Buffer.byteLength(secret));
    return scrubberFor(standingInFor(other.text, end.text, scrub))(scrub(end.text, mask), mask);
  };
  const both = (isEveryOneMarked: boolean): [string, string] => [
    masked(old, next, isEveryOneMarked),
    masked(next, old, isEveryOneMarked),
  ];
  const marked = both(false);
  // Secrets that merely trade places would otherwise read as no change.
  return marked[0] === marked[1] ? both(true) : marked;
}

const GAP = '\0';
const MOST_FRAMES = 100;

/** What `text` holds just where `other` holds a secret. A password that has since been rotated is known no other way. */
function standingInFor(other: string, text: string, scrub: Scrubber): string[] {
  const gapped = scrub(other, (secret) => (text.includes(secret) ? secret : GAP)).split('\n');
  const lines = text.split('\n').filter((line) => scrub(line) === line);
  const frames = gapped
    .filter((line) => line.includes(GAP) && (gapped.length === 1 || line.trim() !== GAP))
    .slice(0, MOST_FRAMES);
  return frames.flatMap((frame) => {
    const [start, end] = [frame.slice(0, frame.indexOf(GAP)), frame.slice(frame.lastIndexOf(GAP) + 1)];
    return lines
      .filter((line) => line.startsWith(start) && line.endsWith(end))
      .map((line) => line.slice(start.length, line.length - end.length));
  });
}
