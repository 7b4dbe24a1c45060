import { KplanError } from './errors.js';
import { once } from './grouping.js';
import { isList, isObject, own, type Json, type Key, type Place } from './json.js';
import { matchesGlob } from './text.js';

/** Picks a list item by the values of its key fields, written as text: `{ name: 'main' }`. */
export type ItemKey = Readonly<Record<string, string>>;
/** A map key, a list index, or a list item's key. */
export type Segment = string | number | ItemKey;
export type Path = readonly Segment[];

const BARE_KEY = /^[\w$-]+$/;
const BARE_VALUE = /^[^\s,"=[\]*?\\]+$/;

/** `spec.containers[name=main].args[0]`, `metadata.labels["app.kubernetes.io/name"]`. */
export function formatPath(path: Path): string {
  return path.map((segment, index) => formatSegment(segment, index === 0)).join('');
}

function formatSegment(segment: Segment, first: boolean): string {
  if (typeof segment === 'number') return `[${segment}]`;
  if (typeof segment === 'string') {
    if (!BARE_KEY.test(segment)) return `[${JSON.stringify(segment)}]`;
    return first ? segment : `.${segment}`;
  }
  const fields = Object.entries(segment).map(
    ([field, value]) => `${field}=${BARE_VALUE.test(value) ? value : JSON.stringify(value)}`,
  );
  return `[${fields.join(',')}]`;
}

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const FIELD = String.raw`([\w.-]+)=(${QUOTED}|[^,"\]]*)`;
const SEGMENT = String.raw`(?:^\.?|\.)([^.[\]"\s]+)|\.?\[(?:(\d+)|(\*)|(${QUOTED})|(${FIELD}(?:,${FIELD})*))\]`;

/** The reverse of `formatPath`. Wildcards are kept as text, and `[*]` reads as `*`: see `findAll`. */
export function parsePath(text: string): Path {
  const path: Segment[] = [];
  const pattern = new RegExp(SEGMENT, 'y');
  const fault = (at: number): KplanError =>
    new KplanError('invalid-path', `cannot read the path ${JSON.stringify(text)} at character ${at + 1}`, {
      hint: 'Write it like spec.containers[name=main].image or metadata.labels["app.kubernetes.io/name"].',
    });
  do {
    const at = pattern.lastIndex;
    const match = pattern.exec(text);
    if (!match) throw fault(at);
    try {
      path.push(segmentFrom(match));
    } catch {
      throw fault(at);
    }
  } while (pattern.lastIndex < text.length);
  return path;
}

function segmentFrom([, key, index, star, quoted, fields = '']: RegExpExecArray): Segment {
  if (index) return Number(index);
  if (quoted) return unquote(quoted);
  return key ?? star ?? parseItemKey(fields);
}

function unquote(text: string): string {
  return text.startsWith('"') ? (JSON.parse(text) as string) : text;
}

function parseItemKey(fields: string): ItemKey {
  return Object.fromEntries(
    [...fields.matchAll(new RegExp(FIELD, 'g'))].map(([, name = '', value = '']) => [name, unquote(value)]),
  );
}

export function toPointer(keys: Place): string {
  return keys.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

export function parsePointer(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** Whether `pointer` is `outer` or lies inside it. */
export function isWithin(pointer: string, outer: string): boolean {
  return pointer === outer || pointer.startsWith(`${outer}/`);
}

type Matches = (pattern: string, text: string) => boolean;

function childrenAt(value: Json | undefined, segment: Segment, matches: Matches): Key[] {
  if (isObject(value)) return Object.keys(value).filter((key) => typeof segment === 'string' && matches(segment, key));
  if (!isList(value)) return [];
  const picks = (item: Json, index: number): boolean =>
    typeof segment === 'object'
      ? Object.entries(segment).every(([field, text]) => matches(text, String(own(item, field) ?? '')))
      : matches(String(segment), String(index));
  return value.flatMap((item, index) => (picks(item, index) ? [index] : []));
}

function childOf(value: Json | undefined, key: Key): Json | undefined {
  return isList(value) ? value[Number(key)] : own(value, String(key));
}

export function valueAt(value: Json | undefined, path: Path): Json | undefined {
  let current = value;
  for (const segment of path) {
    const key = typeof segment === 'object' ? childrenAt(current, segment, (a, b) => a === b)[0] : segment;
    if (key === undefined) return undefined;
    current = childOf(current, key);
  }
  return current;
}

/** Every place that a pattern names, in document order. `*` and `?` match within one segment; `**` spans any number. */
export function findAll(value: Json | undefined, pattern: Path): Key[][] {
  const found: Key[][] = [];
  // `positions` are the indexes of the pattern's segments that may match next.
  const visit = (current: Json | undefined, keys: Key[], positions: ReadonlySet<number>): void => {
    // Iterating a set also visits what is added to it, so runs of `**` are all skipped.
    const open = new Set(positions);
    for (const at of open) if (pattern[at] === '**') open.add(at + 1);
    if (open.has(pattern.length)) return void found.push(keys);
    const next = new Map<Key, Set<number>>();
    for (const at of open) {
      const segment = pattern[at] ?? '';
      for (const key of childrenAt(current, segment, matchesGlob)) {
        const following = once(next, key, () => new Set<number>());
        following.add(segment === '**' ? at : at + 1);
      }
    }
    for (const [key, following] of next) visit(childOf(current, key), [...keys, key], following);
  };
  visit(value, [], new Set([0]));
  return found;
}
