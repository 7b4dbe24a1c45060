import { groupBy } from '../../objects/grouping.js';
import { equal, getIn, isEmpty, isList, isObject, objectAt, omit, setIn, type Json } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import { parsePointer } from '../../objects/path.js';
import { UNKNOWN } from '../../plan/placeholders.js';
import type { Change, Drift, DriftedField, FieldChange, Release } from '../../plan/types.js';
import { visible } from '../visible.js';
import { gapRow, indented, type Row } from './row.js';
import { treeRows, type ChangedValue } from './tree-rows.js';
import { changedRows, wholeRows } from './value-rows.js';

/** `after`, with a placeholder for each value that a dry run merely made up. */
export function shownAfter({ after, unknown }: Change): KubeObject | null {
  return unknown.map(parsePointer).reduce((object, keys) => {
    const parent = getIn(object, keys.slice(0, -1));
    const hasRoom = isObject(parent) || (isList(parent) && getIn(object, keys) !== undefined);
    return hasRoom && keys.length > 0 ? setIn(object, keys, UNKNOWN) : object;
  }, after);
}

/** The diff of one object. `shows` picks among its fields; it is given undefined for a place that none names. */
export function changeRows(
  change: Change,
  context: number,
  shows: (field: FieldChange | undefined) => boolean = () => true,
): readonly Row[] {
  const { action, before, fields } = change;
  const after = shownAfter(change);
  if (before && after) {
    const byPath = new Map(groupBy(fields, ({ path }) => path).map((same) => [same[0].path, same]));
    // In a list without keys, a removed item and an edited one can have the same index.
    const fieldAt = (changed: ChangedValue): FieldChange | undefined => {
      const same = byPath.get(changed.path)?.filter(({ reordered }) => reordered === changed.reordered) ?? [];
      return same.length === 1 ? same[0] : same.find((field) => equal(field.before, changed.before));
    };
    return treeRows(before, after, {
      context,
      shows: (changed) => shows(fieldAt(changed)),
      noteOn: (changed) => noteOn(fieldAt(changed)),
    });
  }
  if (fields.length > 0) {
    return fields.filter(shows).flatMap((field) => fieldRows(field, noteOn(field), context));
  }
  if (action === 'delete') return before ? objectRows('-', before, context) : [];
  return after && action !== 'orphan' ? objectRows('+', after, context) : [];
}

/** What a chart stamps on each of its objects. Where there are many, they bury what is particular to the object. */
const STANDARD_KEY = /^(app\.kubernetes\.io\/|helm\.sh\/chart$|meta\.helm\.sh\/release-)/;
const MOST_STANDARD_KEYS = 5;
/** Helm itself adds these three to everything. */
const HELM_KEY = /^(app\.kubernetes\.io\/managed-by$|meta\.helm\.sh\/release-)/;

/** An object that comes or goes, without what its header has said already. */
function objectRows(sign: '+' | '-', object: KubeObject, context: number): Row[] {
  const maps = ['labels', 'annotations'].map((field) => [field, objectAt(object.metadata, field)] as const);
  const keys = maps.flatMap(([, map]) => Object.keys(map).filter((key) => STANDARD_KEY.test(key)));
  const standard = keys.length > MOST_STANDARD_KEYS ? keys : keys.filter((key) => HELM_KEY.test(key));
  const folds = standard.length > Math.max(2, context);
  const metadata = {
    ...omit(object.metadata, ['name', 'namespace', 'labels', 'annotations']),
    ...Object.fromEntries(
      maps.map(([field, map]) => [field, omit(map, folds ? standard : [])]).filter(([, map]) => !isEmpty(map)),
    ),
  };
  const body = { ...(!isEmpty(metadata) && { metadata }), ...omit(object, ['apiVersion', 'kind', 'metadata']) };
  return [
    ...(folds ? [gapRow('', `${standard.length} standard labels and annotations`)] : []),
    ...(isEmpty(body) ? [] : wholeRows(sign, '', body, context)),
  ];
}

function noteOn(field: FieldChange | undefined): string | undefined {
  if (field?.cause === 'server') return 'set by the server';
  if (field?.cause !== 'drift-reverted') return undefined;
  return field.manager ? `drift reverted (changed by ${visible(field.manager)})` : 'drift reverted';
}

/** One field under its whole path. */
function fieldRows({ path, before, after }: ChangedValue, note: string | undefined, context: number): Row[] {
  const rows = changedRows(`${visible(path)}:`, [before, after], context);
  return rows.map((row, index) => (index === 0 && note ? { ...row, note } : row));
}

export function valuesRows({ action, before, after }: Release, context: number): readonly Row[] {
  if (!after || action === 'none' || action === 'conflict') return [];
  return treeRows(before?.values ?? {}, after.values, { context });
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
