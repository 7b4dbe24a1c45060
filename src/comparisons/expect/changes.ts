// What was approved for one object, against what is planned for it now. Pure.
import { counterpartValue } from '../../objects/counterpart.js';
import { differences, type Difference } from '../../objects/differences.js';
import { equal, type Json } from '../../objects/json.js';
import type { KubeObject, Ref } from '../../objects/object.js';
import { formatPath, isWithin, toPointer } from '../../objects/path.js';
import { foldStringData } from '../../objects/secret.js';
import { isController } from '../../plan/by-hand.js';
import { UNKNOWN } from '../../plan/placeholders.js';
import { isChanged } from '../../plan/summary.js';
import type { Change, DepartingField, Departure, FieldChange, Moved } from '../../plan/types.js';
import { hasPlaceholder } from '../placeholders.js';

export function bothMoved(source: boolean, cluster: boolean): Moved {
  if (source && cluster) return 'both';
  return source ? 'source' : 'cluster';
}

type Finding = Pick<Departure, 'message' | 'moved' | 'fields'>;

/** Each side is undefined where its plan does not name the object. */
export function changeDeparture(approved: Change | undefined, now: Change | undefined): Departure | undefined {
  const sample = now ?? approved;
  const finding = findingOn(approved, now);
  if (!sample || !finding) return undefined;
  const { apiVersion, kind, namespace, name, release } = sample;
  const object: Ref = { apiVersion, kind, ...(namespace && { namespace }), name };
  return { object, ...(release && { release }), ...finding };
}

function findingOn(approved: Change | undefined, now: Change | undefined): Finding | undefined {
  const was = approved && isChanged(approved) ? approved : undefined;
  const is = now && isChanged(now) ? now : undefined;
  if (was && is) return betweenChanges(was, is);
  if (is) return newlyChanged(approved, is);
  return was && noLongerChanged(was, now);
}

/** Only then can what the server adds be compared. */
function areExact(...changes: readonly (Change | undefined)[]): boolean {
  return changes.every((change) => change === undefined || change.evidence === 'server');
}

function isByController({ manager }: FieldChange): boolean {
  return manager !== undefined && isController(manager);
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

/** Undefined for an older plan, which does not say. */
function isSameVersion(one: Change | undefined, other: Change | undefined): boolean | undefined {
  return one?.resourceVersion && other?.resourceVersion ? one.resourceVersion === other.resourceVersion : undefined;
}

function newlyChanged(approved: Change | undefined, now: Change): Finding | undefined {
  const fields = tellingFields(now, approved);
  if (isIdle(now, fields)) return undefined;
  const isReverted = ({ cause }: FieldChange): boolean => cause === 'drift-reverted';
  const hasGone = now.action === 'create' && approved !== undefined;
  const hasAppeared = now.action === 'delete' && approved === undefined;
  const clusterMoved = hasGone || hasAppeared || now.deletedByHand === true || fields.some(isReverted);
  const sourceMoved = fields.some((field) => !isReverted(field)) || !clusterMoved;
  return {
    message: `no change was approved, and now it is to ${now.action}`,
    moved: bothMoved(sourceMoved, clusterMoved),
    fields: fields.map((field) =>
      isReverted(field) ? asEdited(field) : { path: field.path, expected: field.before, found: field.after },
    ),
  };
}

/** The deploy puts back what the approved plan found there. */
function asEdited({ path, before, after, manager }: FieldChange): DepartingField {
  return { path, expected: after, found: before, manager, isBefore: true };
}

function noLongerChanged(approved: Change, now: Change | undefined): Finding | undefined {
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

function betweenChanges(approved: Change, now: Change): Finding | undefined {
  const results = resultDifferences(approved, now);
  const starts = startDifferences(approved, now);
  const isRemade = Boolean(approved.uid && now.uid && approved.uid !== now.uid);
  const message = verdictOn(approved, now) ?? (isRemade ? 'it has been deleted and made again' : undefined);
  if (message === undefined && results.length + starts.length === 0) return undefined;
  const existenceMoved = isRemade || !approved.before !== !now.before;
  const sourceMoved = results.some(({ isInSource }) => isInSource) || !approved.submitted !== !now.submitted;
  const told = new Set(starts.map(({ path }) => path));
  const ownResults = results.filter(({ field, isInSource }) => isInSource || !told.has(field.path));
  const fields = [...ownResults.map(({ field }) => field), ...starts];
  // A field that is only missing from the result may be the work of a rule.
  const isUntraced =
    starts.length === 0 && fields.every(({ found }) => found === undefined) && !existenceMoved && !sourceMoved;
  return {
    message: message ?? `the ${now.action === 'create' ? 'new object' : now.action} differs`,
    ...(!isUntraced && { moved: bothMoved(sourceMoved, existenceMoved || starts.length > 0) }),
    fields,
  };
}

function verdictOn(approved: Change, now: Change): string | undefined {
  if (approved.action !== now.action) return `it was approved to ${approved.action}, and now it is to ${now.action}`;
  if (approved.outcome !== now.outcome) return `its outcome was ${approved.outcome}, and now it is ${now.outcome}`;
  const losesMore = (now.lostData?.objects ?? 0) > (approved.lostData?.objects ?? Infinity);
  const startsLosing = now.effects.includes('loses-data') && !approved.effects.includes('loses-data');
  return losesMore || startsLosing ? 'it loses more data than was approved' : undefined;
}

/** The changed field that a path is, lies in, or holds. */
function fieldAt({ fields }: Change, path: string): FieldChange | undefined {
  const encloses = (outer: string, inner: string): boolean =>
    inner.startsWith(outer) && ['', '.', '['].includes(inner.charAt(outer.length));
  return fields.find((field) => encloses(field.path, path) || encloses(path, field.path));
}

/** Where the object differs before the deploy, in a field that the deploy changes. */
function startDifferences(approved: Change, now: Change): DepartingField[] {
  if (!approved.before || !now.before) return [];
  return differences(approved.before, now.before).flatMap(({ path: segments, before, after }): DepartingField[] => {
    const path = formatPath(segments);
    const field = fieldAt(now, path) ?? fieldAt(approved, path);
    if (!field || isByController(field) || (field.cause === 'server' && !areExact(approved, now))) return [];
    const isNowHidden = after === undefined && !fieldAt(now, path) && field.after !== undefined;
    if (isNowHidden) return [];
    // A mask follows the secret's new value too, and the results show that.
    if (hasPlaceholder(before) && hasPlaceholder(after)) return [];
    return [{ path, expected: before, found: after, manager: fieldAt(now, path)?.manager, isBefore: true }];
  });
}

interface Result {
  readonly field: DepartingField;
  readonly isInSource: boolean;
}

function sourceOf({ desired, submitted }: Change): KubeObject | null {
  const source = desired ?? submitted;
  return source && foldStringData(source);
}

/** Where the object differs after the deploy. */
function resultDifferences(approved: Change, now: Change): Result[] {
  if (!approved.after || !now.after) return [];
  const sources = [approved, now].map(sourceOf);
  return differences(approved.after, now.after).flatMap((difference): Result[] => {
    const { before: expected, after: found, beforeKeys, afterKeys } = difference;
    const pointer = toPointer(beforeKeys ?? afterKeys ?? []);
    if (expected === UNKNOWN || approved.unknown.some((unknown) => isWithin(pointer, unknown))) return [];
    const [was, is] = sources.map((source) => valueIn(source, difference, [approved, now]));
    const isNowHidden = expected !== undefined && hasPlaceholder(found);
    const isInSource = isNowHidden || !equal(was, is);
    const field = { path: formatPath(difference.path), expected, found };
    return isInSource || isOfTheDeploy(field, was, approved, now) ? [{ field, isInSource }] : [];
  });
}

/** What a source says of a place at which the results differ. */
function valueIn(
  source: KubeObject | null,
  { beforeKeys, afterKeys }: Difference,
  [approved, now]: readonly [Change, Change],
): Json | undefined {
  const asApproved = beforeKeys && counterpartValue(approved.after, beforeKeys, source);
  return asApproved ?? (afterKeys && counterpartValue(now.after, afterKeys, source));
}

/** For a place of which both sources say the same, which is `inSource`. */
function isOfTheDeploy(
  { path, expected, found }: DepartingField,
  inSource: Json | undefined,
  approved: Change,
  now: Change,
): boolean {
  const changed = fieldAt(now, path) ?? fieldAt(approved, path);
  // A rule takes a field out of the result, and leaves it in the source.
  const isHidden = found === undefined && expected !== undefined && inSource !== undefined;
  const isTouched = !approved.before || !now.before || (changed !== undefined && !isByController(changed));
  return isTouched && (isHidden || areExact(approved, now));
}
