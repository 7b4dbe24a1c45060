// What was approved for one object, against what is planned for it now. Pure.
import { bareRef } from '../../plan/about.js';
import { isChanged } from '../../plan/summary.js';
import type { Change, DepartingField, Departure, FieldChange } from '../../plan/types.js';
import { movedOf } from './moved.js';
import { areExact, isByController, resultDifferences, startDifferences } from './states.js';

type Mismatch = Pick<Departure, 'message' | 'moved' | 'fields'>;

/** Each side is undefined where its plan does not name the object. */
export function changeDeparture(approved: Change | undefined, now: Change | undefined): Departure | undefined {
  const sample = now ?? approved;
  const mismatch = mismatchOf(approved, now);
  if (!sample || !mismatch) return undefined;
  const { release } = sample;
  return { object: bareRef(sample), ...(release && { release }), ...mismatch };
}

function mismatchOf(approved: Change | undefined, now: Change | undefined): Mismatch | undefined {
  const was = approved && isChanged(approved) ? approved : undefined;
  const is = now && isChanged(now) ? now : undefined;
  if (was && is) return betweenChanges(was, is);
  if (is) return newlyChanged(approved, is);
  return was && noLongerChanged(was, now);
}

/** Not those in which the deploy only undoes a controller's write, nor those that an estimate could not foresee. */
function tellingFields(change: Change, other: Change | undefined): FieldChange[] {
  const isExact = areExact(change, other);
  return change.fields.filter((field) => {
    if (field.cause === 'server') return isExact;
    return field.cause !== 'drift-reverted' || !isByController(field);
  });
}

function isIdle(change: Change, fields: readonly FieldChange[]): boolean {
  return change.action === 'update' && change.outcome !== 'rejected' && fields.length === 0;
}

/** False also where a plan does not say. */
function isSameVersion(one: Change, other: Change): boolean {
  return Boolean(one.resourceVersion) && one.resourceVersion === other.resourceVersion;
}

function newlyChanged(approved: Change | undefined, now: Change): Mismatch | undefined {
  const fields = tellingFields(now, approved);
  if (isIdle(now, fields)) return undefined;
  const isReverted = ({ cause }: FieldChange): boolean => cause === 'drift-reverted';
  const hasGone = now.action === 'create' && approved !== undefined;
  const hasAppeared = now.action === 'delete' && approved === undefined;
  const clusterMoved = hasGone || hasAppeared || now.deletedByHand === true || fields.some(isReverted);
  const sourceMoved = fields.some((field) => !isReverted(field)) || !clusterMoved;
  return {
    message: `no change was approved, and now it is to ${now.action}`,
    moved: movedOf({ source: sourceMoved, cluster: clusterMoved }),
    fields: fields.map((field) =>
      isReverted(field) ? asEdited(field) : { path: field.path, expected: field.before, found: field.after },
    ),
  };
}

/** The deploy puts back what the approved plan found there. */
function asEdited({ path, before, after, manager }: FieldChange): DepartingField {
  return { path, expected: after, found: before, manager, isBefore: true };
}

function noLongerChanged(approved: Change, now: Change | undefined): Mismatch | undefined {
  const fields = tellingFields(approved, now);
  if (isIdle(approved, fields)) return undefined;
  const message = `it was approved to ${approved.action}, and now nothing happens to it`;
  // Helm sees to these only in an install, so they also leave its plan once they are there.
  const isSetUp = ['Namespace', 'CustomResourceDefinition'].includes(approved.kind);
  if (approved.action === 'create' && !now && isSetUp) return { message, fields: [] };
  if (approved.action === 'create') return { message, moved: now ? 'cluster' : 'source', fields: [] };
  if (approved.action === 'delete') return { message, moved: now?.uid ? 'source' : 'cluster', fields: [] };
  if (!now || isSameVersion(approved, now)) {
    return {
      message,
      moved: 'source',
      fields: fields.map(({ path, before, after }) => ({ path, expected: after, found: before })),
    };
  }
  // Either the source has gone back, or the change has been made. An unchanged object carries no state to tell which.
  return { message, fields: fields.map(({ path, after }) => ({ path, expected: after })) };
}

function betweenChanges(approved: Change, now: Change): Mismatch | undefined {
  const results = resultDifferences(approved, now);
  const starts = startDifferences(approved, now);
  const isRemade = Boolean(approved.uid && now.uid && approved.uid !== now.uid);
  const message = otherFate(approved, now) ?? (isRemade ? 'it has been deleted and made again' : undefined);
  if (message === undefined && results.length + starts.length === 0) return undefined;
  const onlyOneHas = (state: 'before' | 'submitted'): boolean => Boolean(approved[state]) !== Boolean(now[state]);
  const clusterMoved = isRemade || onlyOneHas('before') || starts.length > 0;
  const sourceMoved = results.some(({ isInSource }) => isInSource) || onlyOneHas('submitted');
  const told = new Set(starts.map(({ path }) => path));
  const ownResults = results.filter(({ field, isInSource }) => isInSource || !told.has(field.path));
  const fields = [...ownResults.map(({ field }) => field), ...starts];
  // A field that is only missing from the result may be the work of a rule.
  const isUntraced = !clusterMoved && !sourceMoved && fields.every(({ found }) => found === undefined);
  return {
    message: message ?? `the ${now.action === 'create' ? 'new object' : now.action} differs`,
    ...(!isUntraced && { moved: movedOf({ source: sourceMoved, cluster: clusterMoved }) }),
    fields,
  };
}

/** In words, if the object now has another action or outcome, or loses more. */
function otherFate(approved: Change, now: Change): string | undefined {
  if (approved.action !== now.action) return `it was approved to ${approved.action}, and now it is to ${now.action}`;
  if (approved.outcome !== now.outcome) return `its outcome was ${approved.outcome}, and now it is ${now.outcome}`;
  const losesMore = (now.lostData?.objects ?? 0) > (approved.lostData?.objects ?? Infinity);
  const startsLosing = now.effects.includes('loses-data') && !approved.effects.includes('loses-data');
  return losesMore || startsLosing ? 'it loses more data than was approved' : undefined;
}
