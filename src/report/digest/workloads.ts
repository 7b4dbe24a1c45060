// Images, replicas, resources and restarts.
import { groupBy } from '../../objects/grouping.js';
import { isObject, keyedChildren, keysOfBoth, own, type Json } from '../../objects/json.js';
import { stringifyJson } from '../../objects/json-text.js';
import type { Change, FieldChange } from '../../plan/types.js';
import { containerOf, isChecksum, markKeyOf } from '../fields.js';
import { hookDiffs } from '../outline/hooks.js';
import { joined, phrase, quote, type Phrase } from '../phrase.js';
import { SCHEMA_KEY } from '../rows/schema-rows.js';
import { nameText } from '../wording.js';
import { brieflyCounted, countedObjects, PLAIN, type Telling } from './entries.js';
import { isDefinition } from './schemas.js';

/** Not written out in a tagged template, where the bundler could not escape it. */
const ARROW = '→';
const IMAGE = /(^|\.)image$/;
const REPLICAS = /^spec\.(replicas|minReplicas|maxReplicas)$/;
const RESOURCES = /(?:^|\.)resources((?:\.(?:requests|limits)(?:\.[\w-]+|\["[^"]+"\])?)?)$/;

/** Whether one of these tellings covers the field. */
export function isOfWorkload(field: FieldChange): boolean {
  const { path, before, after } = field;
  const isImage = IMAGE.test(path) && [before, after].every((side) => side === undefined || typeof side === 'string');
  return isImage || REPLICAS.test(path) || resourceMoves(field).length > 0;
}

function valueText(value: Json | undefined): Phrase {
  if (value === undefined) return ['none'];
  return quote(typeof value === 'string' ? value : stringifyJson(value));
}

function imagesIn(value: Json | undefined, isImage = false): string[] {
  if (typeof value === 'string') return isImage ? [value] : [];
  return keyedChildren(value).flatMap(([key, child]) => imagesIn(child, key === 'image'));
}

function shortened(image: string): string {
  return image.replace(/(@sha\d+:[\da-f]{12})[\da-f]+$/, '$1…');
}

/** An image's name, and its tag or digest or both. Undefined if it has neither. */
function partsOf(image: string): { readonly name: string; readonly version: string } | undefined {
  const [, name, tag, digest] = /^([^@]+?)(?::([^:/]+(?:@.+)?)|(@.+))$/.exec(shortened(image)) ?? [];
  return name ? { name, version: tag ?? digest ?? '' } : undefined;
}

/** `quay.io/shop v1 → v2`, where only the tag or the digest moves. */
function imageMove(before: string, after: string): Phrase {
  const was = partsOf(before);
  const is = partsOf(after);
  if (was && was.name === is?.name) {
    return phrase`${quote(was.name)}  ${quote(was.version)} ${ARROW} ${quote(is.version)}`;
  }
  return phrase`${quote(shortened(before))} ${ARROW} ${quote(shortened(after))}`;
}

function imageFindings(change: Change): Phrase[] {
  if (isDefinition(change)) return [];
  if (change.action === 'create') {
    return imagesIn(change.after).map((image) => phrase`${quote(shortened(image))} is new`);
  }
  const sides = change.fields.map(({ path, before, after }) => {
    const isImage = IMAGE.test(path);
    return { was: imagesIn(before, isImage), is: imagesIn(after, isImage) };
  });
  if (sides.every(({ was, is }) => was.length + is.length === 0)) return [];
  const isMove = ({ was, is }: (typeof sides)[number]): boolean => was.length === 1 && is.length === 1;
  const others = sides.filter((side) => !isMove(side));
  const gone = others.flatMap(({ was }) => was);
  const come = others.flatMap(({ is }) => is);
  return [
    ...sides.filter(isMove).flatMap(({ was: [was = ''], is: [is = ''] }) => (was === is ? [] : [imageMove(was, is)])),
    ...come.filter((image) => !gone.includes(image)).map((image) => phrase`${quote(shortened(image))} is new`),
    ...gone.filter((image) => !come.includes(image)).map((image) => phrase`${quote(shortened(image))} is dropped`),
  ];
}

export const images: Telling = {
  changesOf: ({ changes, hooks }) => [...changes, ...hookDiffs(hooks).map(({ change }) => change)],
  find: imageFindings,
  tell: (finding, changes) => phrase`${finding}, in ${brieflyCounted(changes)}`,
};

export const replicas: Telling = {
  find({ fields, effects }) {
    const moves = fields.flatMap(({ path, before, after }) => {
      const key = REPLICAS.exec(path)?.[1];
      if (!key) return [];
      return [phrase`${key === 'replicas' ? '' : `${key} `}${valueText(before)} ${ARROW} ${valueText(after)}`];
    });
    const remark = effects.includes('scales-down') ? [['scales down']] : [];
    return moves.length + remark.length > 0 ? [joined([...moves, ...remark])] : [];
  },
  tell: (finding, changes) => phrase`${countedObjects(changes)}: ${finding}`,
};

/** `requests.cpu 100m → 200m`, for each amount under a path. */
function amountMoves(within: string, before: Json | undefined, after: Json | undefined): Phrase[] {
  if (!isObject(before ?? after)) {
    const isAmount = /^\.(requests|limits)./.test(within);
    return isAmount ? [phrase`${quote(within.slice(1))} ${valueText(before)} ${ARROW} ${valueText(after)}`] : [];
  }
  const was = isObject(before) ? before : {};
  const is = isObject(after) ? after : {};
  return keysOfBoth(was, is).flatMap((key) => amountMoves(`${within}.${key}`, own(was, key), own(is, key)));
}

function resourceMoves({ path, before, after }: FieldChange): Phrase[] {
  const within = RESOURCES.exec(path)?.[1];
  return within === undefined || path.includes(SCHEMA_KEY) ? [] : amountMoves(within, before, after);
}

export const resources: Telling = {
  find: ({ fields }) =>
    groupBy(
      fields.filter(({ path }) => RESOURCES.test(path)),
      containerOf,
    ).flatMap((ofContainer) => {
      const moves = ofContainer.flatMap(resourceMoves);
      const container = containerOf(ofContainer[0]);
      if (moves.length === 0) return [];
      return [container ? phrase`${joined(moves)}, for the container ${quote(container)}` : joined(moves)];
    }),
  tell: (finding, changes) => phrase`${countedObjects(changes)}: ${finding}`,
};

/** A restart that changes nothing in what runs is worth a word. */
function restartsOnlyFor({ action, fields }: Change): string | undefined {
  const ofPods = fields.filter(({ path }) => path.startsWith('spec.template.'));
  if (action === 'replace' || ofPods.length === 0 || !ofPods.every(markKeyOf)) return undefined;
  if (ofPods.some(isChecksum)) return 'checksums';
  return ofPods.every(({ path }) => path.includes('.metadata.labels')) ? 'labels' : 'annotations';
}

export const restarts: Telling = {
  find: ({ effects }) => (effects.includes('restarts-pods') ? PLAIN : []),
  tell(_, changes) {
    const reasons = groupBy(changes.filter(restartsOnlyFor), restartsOnlyFor).map((same) => {
      const reason = `only for ${same.length === 1 ? 'its' : 'their'} ${restartsOnlyFor(same[0])}`;
      if (same.length === changes.length) return [reason];
      const which = same.length === 1 ? quote(nameText(same[0]), same[0]) : `${same.length} of them`;
      return phrase`${which} ${reason}`;
    });
    return joined([countedObjects(changes), ...reasons], '; ');
  },
};
