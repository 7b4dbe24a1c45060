// Where the states of an object differ between the approved change and the new one. Pure.
import { counterpartValue } from '../../objects/counterpart.js';
import { differences, type Difference } from '../../objects/differences.js';
import { equal, type Json } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import { formatPath, isWithin, toPointer } from '../../objects/path.js';
import { foldStringData } from '../../objects/secret.js';
import { isController } from '../../plan/by-hand.js';
import { UNKNOWN } from '../../plan/placeholders.js';
import type { Change, DepartingField, FieldChange } from '../../plan/types.js';
import { hasPlaceholder } from '../placeholders.js';

/** Whether the server has checked each. Only then can what it adds be compared. */
export function areExact(...changes: readonly (Change | undefined)[]): boolean {
  return changes.every((change) => change === undefined || change.evidence === 'server');
}

export function isByController({ manager }: FieldChange): boolean {
  return manager !== undefined && isController(manager);
}

/** The changed field that a path is, lies in, or holds. */
function fieldAt({ fields }: Change, path: string): FieldChange | undefined {
  const encloses = (outer: string, inner: string): boolean =>
    inner.startsWith(outer) && ['', '.', '['].includes(inner.charAt(outer.length));
  return fields.find((field) => encloses(field.path, path) || encloses(path, field.path));
}

/** Where the object differs before the deploy, in a field that the deploy changes. */
export function startDifferences(approved: Change, now: Change): DepartingField[] {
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
export function resultDifferences(approved: Change, now: Change): Result[] {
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
