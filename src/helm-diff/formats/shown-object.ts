import { counterpartValue } from '../../objects/counterpart.js';
import { entriesOf, getIn, isList, mapChildren, mapStrings, omit, type Json } from '../../objects/json.js';
import { groupKindOf, groupOf, type KubeObject } from '../../objects/object.js';
import { fromBase64 } from '../../objects/text.js';
import type { Change } from '../../plan/types.js';
import { shownAfter } from '../../report/rows/change-rows.js';
import { yamlLines } from '../../report/rows/yaml-lines.js';
import { visible } from '../../report/visible.js';
import { MASK_WORDS, type HelmDiffOptions } from './options.js';

/** An object as helm-diff names it. */
export interface ItemName {
  /** The group, or the version for the core group. */
  readonly api: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

export interface ShownObject {
  readonly identity: ItemName;
  readonly object: KubeObject;
  readonly lines: readonly string[];
}

export interface Pair {
  readonly before?: ShownObject | undefined;
  readonly after?: ShownObject | undefined;
}

const UNCHANGED_MASK = new RegExp(String.raw`^${MASK_WORDS.same}(?= # \(\d+ bytes\)$)`);
const QUOTED_MASK = /"((?:REDACTED|-{8}|\+{8}) # \(\d+ bytes\))"$/;

export function keyText({ namespace, name, kind, api }: ItemName): string {
  return visible(`${namespace}, ${name}, ${kind} (${api})`);
}

export function pairOf(change: Change, options: HelmDiffOptions): Pair {
  const before = change.before;
  const after = shownAfter(change);
  const show = (object: KubeObject | null, other: KubeObject | null, maskWord: string): ShownObject | undefined => {
    if (!object) return undefined;
    const whole = withMasksOfOneSide(options.decodeSecrets ? decoded(object) : object, other, maskWord) as KubeObject;
    const shown = options.stripTrailingCr ? mapStrings(whole, (text) => text.replace(/\r(?=\n|$)/g, '')) : whole;
    const { apiVersion, kind, metadata } = shown;
    const name = metadata.annotations?.['helm-diff/base-name'] ?? change.name;
    const lines = linesOf(shown, options);
    return {
      identity: {
        api: groupOf(apiVersion) || apiVersion,
        apiVersion,
        kind,
        namespace: change.namespace ?? options.namespace,
        name,
      },
      object: shown,
      lines: change.source ? [`# Source: ${visible(change.source)}`, ...lines] : lines,
    };
  };
  return { before: show(before, after, MASK_WORDS.old), after: show(after, before, MASK_WORDS.new) };
}

/** A secret that the other side lacks is old or new, be it one key or the whole object. */
function withMasksOfOneSide(value: Json, other: Json | undefined, maskWord: string): Json {
  if (typeof value === 'string') return other == null ? value.replace(UNCHANGED_MASK, maskWord) : value;
  if (isList(value)) {
    return value.map((item, index) => withMasksOfOneSide(item, counterpartValue(value, [index], other), maskWord));
  }
  return mapChildren(value, (child, key) => withMasksOfOneSide(child, getIn(other, [key]), maskWord));
}

/** helm-diff writes a Secret anew to mask or decode it. Its values then follow its metadata, and a blank line ends it. */
function linesOf(object: KubeObject, { showsSecrets, decodeSecrets }: HelmDiffOptions): string[] {
  const sortedLines = (value: Json): string[] =>
    yamlLines('', value, { sortKeys: true }).map((line) => line.replace(QUOTED_MASK, "'$1'"));
  if (groupKindOf(object) !== 'Secret' || (showsSecrets && !decodeSecrets)) return sortedLines(object);
  const { data, ...rest } = object;
  if (data === undefined) return [...sortedLines(object), ''];
  return [...sortedLines({ ...rest, stringData: data }).map((line) => line.replace(/^stringData:/, 'data:')), ''];
}

function decoded(object: KubeObject): KubeObject {
  if (groupKindOf(object) !== 'Secret' || !object.data) return object;
  // Placeholders and binary data have no text to show.
  const textOf = (value: Json): Json => {
    const text = typeof value === 'string' && /^[\w+/=]*$/.test(value) ? fromBase64(value) : undefined;
    return text === undefined || text.includes('\ufffd') ? value : text;
  };
  const stringData = Object.fromEntries(entriesOf(object.data).map(([key, value]) => [key, textOf(value)]));
  return { ...omit(object, ['data']), stringData };
}
