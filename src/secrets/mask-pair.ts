// Masks the two sides of a comparison together, so that a secret that changes still reads as a change.
import { differences, type Difference } from '../objects/differences.js';
import { mapChildren, type Json, type JsonObject, type Place } from '../objects/json.js';
import { MASKS } from '../plan/placeholders.js';
import { isPlaceholder } from './keys.js';
import { merged, textOf, withSpansReplaced, type Span } from './span.js';
import { finderFor, type SecretFinder } from './text.js';

/** `same`: the value does not change, or the object has only one side. `old` and `new`: the two sides of a change. */
export type MaskSide = 'same' | 'old' | 'new';

/** The text that stands for a secret. It must differ between `old` and `new`, or the change would vanish. */
export type MaskStyle = (side: MaskSide, bytes: number) => string;

/** Tells nothing of the value, not even its length. */
export const PLAIN_MASK: MaskStyle = (side) => MASKS[side];

export interface Masking<T> {
  readonly find: SecretFinder;
  /** A value that does not change, with all that `find` finds in it masked. */
  readonly searched: (value: Json) => Json;
  readonly style: MaskStyle;
  /** Where a side is secret whatever it holds. */
  readonly placesIn: (side: T) => readonly Place[];
  /** The length that a style may show, for the value at such a place. */
  readonly measure: (text: string, keys: Place) => number;
}

/** What is to be done at and under one place of a side. */
interface Marks {
  readonly under: Map<string, Marks>;
  isSecret?: true;
  /** The masked form of a value that changes. */
  replacement?: string;
}

/** One side of a changed value. */
interface ChangedValue {
  readonly keys: Place;
  readonly text: string;
  readonly side: MaskSide;
  readonly isSecret: boolean;
}

export function maskPair<T extends JsonObject>(
  before: T | null,
  after: T | null,
  masking: Masking<T>,
): [T | null, T | null] {
  const marks = { old: marksOf(before, masking), new: marksOf(after, masking) };
  const maskBoth = (): [T | null, T | null] => [masked(before, marks.old, masking), masked(after, marks.new, masking)];
  const alone = maskBoth();
  if (!before || !after || (alone[0] === before && alone[1] === after)) return alone;

  const changedValue = (side: 'old' | 'new', keys: Place = [], value: Json = ''): ChangedValue => ({
    keys,
    text: String(value),
    side,
    isSecret: isSecretAt(marks[side], keys),
  });
  for (const difference of differences(before, after).filter(isChangeOfValue)) {
    const old = changedValue('old', difference.beforeKeys, difference.before);
    const next = changedValue('new', difference.afterKeys, difference.after);
    const [oldText, newText] = maskChange(old, next, masking);
    if (difference.beforeKeys && oldText !== old.text) marksAt(marks.old, old.keys).replacement = oldText;
    if (difference.afterKeys && newText !== next.text) marksAt(marks.new, next.keys).replacement = newText;
  }
  return maskBoth();
}

/** A list item that comes or goes counts too: masked like its neighbours, it could pass for one of them. */
function isChangeOfValue({ path, before, after, beforeKeys, afterKeys }: Difference): boolean {
  if (typeof before === 'object' || typeof after === 'object') return false;
  return (beforeKeys !== undefined && afterKeys !== undefined) || typeof path.at(-1) === 'number';
}

function marksOf<T extends JsonObject>(side: T | null, { placesIn }: Masking<T>): Marks {
  const root: Marks = { under: new Map() };
  for (const keys of side ? placesIn(side) : []) marksAt(root, keys).isSecret = true;
  return root;
}

function marksAt(root: Marks, keys: Place): Marks {
  let marks = root;
  for (const key of keys) {
    const next = marks.under.get(String(key)) ?? { under: new Map() };
    marks.under.set(String(key), next);
    marks = next;
  }
  return marks;
}

function isSecretAt(root: Marks, keys: Place): boolean {
  let marks: Marks | undefined = root;
  for (const key of keys) {
    if (marks?.isSecret) return true;
    marks = marks?.under.get(String(key));
  }
  return marks?.isSecret === true;
}

function masked<T extends JsonObject>(side: T | null, root: Marks, { searched, style, measure }: Masking<T>): T | null {
  const visit = (value: Json, marks: Marks | undefined, keys: Place, isInSecret: boolean): Json => {
    if (marks?.replacement !== undefined) return marks.replacement;
    const isSecret = isInSecret || marks?.isSecret === true;
    if (!marks && !isSecret) return searched(value);
    if (typeof value === 'object') {
      return mapChildren(value, (child, key) => visit(child, marks?.under.get(String(key)), [...keys, key], isSecret));
    }
    return isSecret ? style('same', measure(String(value), keys)) : searched(value);
  };
  return visit(side, root, [], false) as T | null;
}

function maskChange<T>(old: ChangedValue, next: ChangedValue, { find, style, measure }: Masking<T>): [string, string] {
  if (old.isSecret || next.isSecret) {
    const whole = ({ side, text, keys }: ChangedValue): string => style(side, measure(text, keys));
    return [whole(old), whole(next)];
  }
  const spansIn = ({ text }: ChangedValue, other: ChangedValue): Span[] =>
    merged([...find(text), ...whereSecretsWere(text, other.text, find)]);
  const oldSpans = spansIn(old, next);
  const newSpans = spansIn(next, old);
  const oldSecrets = new Set(oldSpans.map((span) => textOf(old.text, span)));
  const staying = new Set(newSpans.map((span) => textOf(next.text, span)).filter((text) => oldSecrets.has(text)));
  const both = (same: ReadonlySet<string>): [string, string] => {
    const one = ({ text, side }: ChangedValue, spans: readonly Span[]): string =>
      withSpansReplaced(text, spans, (secret) => style(same.has(secret) ? 'same' : side, Buffer.byteLength(secret)));
    return [one(old, oldSpans), one(next, newSpans)];
  };
  const marked = both(staying);
  // Secrets that merely trade places would otherwise read as no change.
  return marked[0] === marked[1] ? both(new Set()) : marked;
}

/** Stands where a secret was. A frame is a line with a gap in it: the words around a secret. */
const GAP = '\0';
const MOST_FRAMES = 100;

/** What `text` holds just where `other` holds a secret. A password that has since been rotated is known no other way. */
function whereSecretsWere(text: string, other: string, find: SecretFinder): readonly Span[] {
  const secrets = find(other);
  if (secrets.length === 0) return [];
  const kept = new Set(find(text).map((span) => textOf(text, span)));
  const gapped = withSpansReplaced(other, secrets, (secret) => (kept.has(secret) ? secret : GAP)).split('\n');
  const otherLines = new Set(gapped);
  const lines = text.split('\n').filter((line) => !otherLines.has(line) && find(line).length === 0);
  const frames = gapped
    .filter((line) => line.includes(GAP) && (gapped.length === 1 || line.trim() !== GAP))
    .slice(0, MOST_FRAMES);
  const parts = frames.flatMap((frame) => {
    const start = frame.slice(0, frame.indexOf(GAP));
    const end = frame.slice(frame.lastIndexOf(GAP) + 1);
    return lines
      .filter((line) => line.startsWith(start) && line.endsWith(end))
      .map((line) => line.slice(start.length, line.length - end.length));
  });
  return finderFor(parts.filter((part) => !isPlaceholder(part)))(text);
}
