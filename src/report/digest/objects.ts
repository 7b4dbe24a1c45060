// Objects that come, go or change, and drift that is reverted.
import { EFFECTS, type Action, type Change, type FieldChange } from '../../plan/types.js';
import { isChecksum, isVersionLabel, markKeyOf, shortNameOf } from '../fields.js';
import { phrase, quote, someQuoted } from '../phrase.js';
import { lostDataText } from '../wording.js';
import {
  brieflyCounted,
  countedObjects,
  countedOfKind,
  listedObjects,
  ofKind,
  PLAIN,
  type Telling,
} from './entries.js';
import { isOfSchema } from './schemas.js';
import { isOfWorkload } from './workloads.js';

const MOST_FIELDS = 4;
/** What goes is worth more names than what comes. */
const ROOM_FOR_NAMES = { create: 60, other: 160 };

export function withAction(action: Action): Telling {
  return {
    find: (change) => (change.action === action ? ofKind(change) : []),
    tell: (_, changes) => listedObjects(changes, action === 'create' ? ROOM_FOR_NAMES.create : ROOM_FOR_NAMES.other),
  };
}

/** Every object is named: a loss of data is never left to a count. */
export const losses: Telling = {
  find: (change) => (change.effects.includes('loses-data') ? [quote(`${change.kind} ${lostDataText(change)}`)] : []),
  tell(_, changes) {
    const lost = lostDataText(changes[0]);
    const objects = listedObjects(changes, Infinity);
    if (!lost) return objects;
    return phrase`${objects}: ${quote(lost)}${changes.length > 1 ? ' each' : ''}`;
  },
};

/** A plan from a later version may name effects that this one does not know. */
export const unknownEffects: Telling = {
  find: ({ effects }) => effects.filter((effect) => !EFFECTS.includes(effect)).map((effect) => quote(effect)),
  tell: (finding, changes) => phrase`${countedObjects(changes)}: ${finding}`,
};

export const reverts: Telling = {
  find({ fields, deletedByHand }) {
    if (deletedByHand) return [['deleted by hand, and created again']];
    const reverted = fields.filter(({ cause }) => cause === 'drift-reverted');
    if (reverted.length === 0) return [];
    const managers = reverted.flatMap(({ manager }) => manager ?? []);
    const by = managers.length > 0 ? phrase` by ${someQuoted(managers, 2)}` : [];
    return [phrase`${someQuoted(reverted.map(shortNameOf), MOST_FIELDS)}, changed in the cluster${by}`];
  },
  tell: (finding, changes) => phrase`${countedObjects(changes)}: ${finding}`,
};

export function isOnlyRelabelled({ action, outcome, effects, fields }: Change): boolean {
  const isPlainUpdate = action === 'update' && outcome !== 'rejected' && effects.length === 0;
  return isPlainUpdate && fields.length > 0 && fields.every(isVersionLabel);
}

/** The fields that no other line of the digest tells of. */
function untoldFields(change: Change): FieldChange[] {
  const isTold = (field: FieldChange): boolean =>
    isOfSchema(change, field) ||
    isOfWorkload(field) ||
    field.cause === 'drift-reverted' ||
    (change.effects.includes('widens-rbac') && /^(rules|subjects)/.test(field.path) && field.before === undefined);
  const isNoise = (field: FieldChange): boolean =>
    isVersionLabel(field) || isChecksum(field) || field.cause === 'server';
  const untold = change.fields.filter((field) => !isTold(field));
  const isToldElsewhere = untold.length < change.fields.length || change.effects.length > 0;
  const telling = untold.filter((field) => !isNoise(field));
  return telling.length > 0 || isToldElsewhere ? telling : untold;
}

/** By kind, except that objects with nothing but other labels or annotations share the last entry. */
export const updates: Telling = {
  find(change) {
    if (change.action !== 'update' || isOnlyRelabelled(change)) return [];
    if (change.fields.length === 0) return ofKind(change);
    const untold = untoldFields(change);
    if (untold.length === 0) return [];
    return untold.every(markKeyOf) ? PLAIN : ofKind(change);
  },
  weigh: (change) => Number(!untoldFields(change).every(markKeyOf)),
  tell(finding, changes) {
    const names = changes.flatMap(untoldFields).map(shortNameOf);
    const objects = finding.length > 0 && changes.length > 1 ? countedOfKind(changes) : brieflyCounted(changes);
    return names.length > 0 ? phrase`${objects}: ${someQuoted(names, MOST_FIELDS)}` : objects;
  },
};
