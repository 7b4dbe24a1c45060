import { groupBy } from '../../objects/grouping.js';
import { equal, getIn, isList, isObject, setIn, type Json } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import { parsePointer } from '../../objects/path.js';
import { UNKNOWN } from '../../plan/placeholders.js';
import type { Change, Drift, DriftedField, FieldChange, Release } from '../../plan/types.js';
import { visible } from '../visible.js';
import { objectRows } from './object-rows.js';
import { indented, type Detail, type Row } from './row.js';
import { treeRows, type ChangedValue, type TreeOptions } from './tree-rows.js';
import { changedRows, wholeRows } from './value-rows.js';

/** `after`, with a placeholder for each value that a dry run merely made up. */
export function shownAfter({ after, unknown }: Change): KubeObject | null {
  return unknown.map(parsePointer).reduce((object, keys) => {
    const parent = getIn(object, keys.slice(0, -1));
    const hasRoom = isObject(parent) || (isList(parent) && getIn(object, keys) !== undefined);
    return hasRoom && keys.length > 0 ? setIn(object, keys, UNKNOWN) : object;
  }, after);
}

/** What of an object's diff is shown elsewhere, once for all the objects that have it. */
export interface Folding {
  /** The paths of whole fields. */
  readonly hidden: ReadonlySet<string>;
  readonly remainders: TreeOptions['remainders'];
}

/** The diff of one object. */
export function changeRows(change: Change, detail: Detail, folding?: Folding): readonly Row[] {
  const { action, before, fields } = change;
  const { context } = detail;
  const shows = ({ path }: ChangedValue): boolean => !folding?.hidden.has(path);
  const after = shownAfter(change);
  if (before && after) {
    const byPath = new Map(groupBy(fields, ({ path }) => path).map((same) => [same[0].path, same]));
    // In a list without keys, a removed item and an edited one can have the same index.
    const fieldAt = (changed: ChangedValue): FieldChange | undefined => {
      const same = byPath.get(changed.path)?.filter(({ reordered }) => reordered === changed.reordered) ?? [];
      return same.length === 1 ? same[0] : same.find((field) => equal(field.before, changed.before));
    };
    return treeRows(before, after, {
      ...detail,
      shows,
      remainders: folding?.remainders,
      noteOn: (changed) => noteOn(fieldAt(changed)),
    });
  }
  if (fields.length > 0) {
    return fields.filter(shows).flatMap((field) => fieldRows(field, noteOn(field), context));
  }
  if (action === 'delete') return before ? objectRows('-', before, context) : [];
  return after && action !== 'orphan' ? objectRows('+', after, context) : [];
}

export function noteOn(field: FieldChange | undefined): string | undefined {
  if (field?.cause === 'server') return 'set by the server';
  if (field?.cause !== 'drift-reverted') return undefined;
  return field.manager ? `drift reverted (changed by ${visible(field.manager)})` : 'drift reverted';
}

/** One field under its whole path. */
function fieldRows({ path, before, after }: ChangedValue, note: string | undefined, context: number): Row[] {
  const rows = changedRows(`${visible(path)}:`, [before, after], context);
  return rows.map((row, index) => (index === 0 && note ? { ...row, note } : row));
}

export function valuesRows({ action, before, after }: Release, detail: Detail): readonly Row[] {
  if (!after || action === 'none' || action === 'conflict') return [];
  return treeRows(before?.values ?? {}, after.values, detail);
}

/** Drift is drawn without signs: the command changes none of it. */
export function driftRows({ fields }: Drift): Row[] {
  const stateRows = (label: string, value: Json | undefined): Row[] =>
    value === undefined ? [] : indented(wholeRows('-', label, value, 0)).map((row) => ({ ...row, sign: ' ' }));
  return fields.flatMap((field): Row[] => {
    const by = field.manager ? ` by ${visible(field.manager)}` : '';
    return [
      { sign: ' ', text: visible(field.path), note: driftVerb(field) + by },
      ...stateRows('source:', field.desired),
      ...stateRows('cluster:', field.live),
    ];
  });
}

function driftVerb({ desired, live }: DriftedField): string {
  if (live === undefined) return 'removed';
  return desired === undefined ? 'added' : 'changed';
}
