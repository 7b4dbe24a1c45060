// The name, the title and the rows of what several objects share.
import { groupBy, type Group } from '../../objects/grouping.js';
import { stringifyJson } from '../../objects/json-text.js';
import { formatPath } from '../../objects/path.js';
import { counted } from '../../objects/text.js';
import { containerOf, markKeyOf, pathInAnyContainer, segmentsOf, shortNameOf } from '../fields.js';
import { noteOn } from '../rows/change-rows.js';
import { jsonRows } from '../rows/json-rows.js';
import { gapRow, indented, SEE_ALL, type Row } from '../rows/row.js';
import { schemaRows } from '../rows/schema-rows.js';
import { changedRows } from '../rows/value-rows.js';
import { labelOf } from '../rows/yaml-lines.js';
import { clipped, visible } from '../visible.js';
import { presentIn, refText, someOf } from '../wording.js';
import type { Edit, FieldEdit } from './edits.js';

/** Edits that differ, and tell a reviewer the same thing. */
export type Family = 'versions' | 'checksums' | 'descriptions';

/** All of it is safe to show. */
export interface SharedText {
  /** By which a member refers to it: `image`, `version labels`. */
  readonly name: string;
  readonly title: string;
  readonly rows: readonly Row[];
}

const MOST_NAMES = 3;
const MOST_CONTAINERS = 3;

function countOf(edits: readonly Edit[]): string {
  return counted(new Set(edits.map(({ change }) => change)).size, 'object');
}

function fieldEditsIn(edits: readonly Edit[]): FieldEdit[] {
  return edits.filter((edit) => edit.type === 'field');
}

export function describeFamily(family: Family, edits: readonly Edit[]): SharedText {
  if (family === 'descriptions') {
    const rows = [gapRow('', `${counted(edits.length, 'changed description')} ${SEE_ALL}`)];
    return { name: 'descriptions', title: `Descriptions change in the schemas of ${countOf(edits)}`, rows };
  }
  const textOf = ({ field }: FieldEdit): string => {
    const key = markKeyOf(field) ?? '';
    return visible(family === 'versions' ? `${key}: ${String(field.before)} → ${String(field.after)}` : key);
  };
  const rows = groupBy(fieldEditsIn(edits), textOf).map((same): Row => {
    const isSole = same.every(({ change }) => change === same[0].change);
    return { sign: '~', text: textOf(same[0]), note: `in ${isSole ? refText(same[0].change) : countOf(same)}` };
  });
  if (family === 'checksums') return { name: 'checksums', title: `Checksums change in ${countOf(edits)}`, rows };
  return { name: 'version labels', title: `Version labels change in ${countOf(edits)}`, rows };
}

/** Each group holds one edit, as each object has it. All are of one type, and of the same objects. */
export function describeSame(groups: Group<Group<Edit>>, context: number): SharedText {
  const firsts = groups.map(([first]) => first);
  const names = [...new Set(firsts.map(nameOf))].map((name) => clipped(visible(name), 40));
  const name = someOf(names, MOST_NAMES);
  const inTexts = firsts.flatMap((edit) =>
    edit.type === 'text' ? { ...edit.inner, path: edit.inner.path.slice(-1), otherPlaces: 0 } : [],
  );
  const inSchemas = firsts.flatMap((edit) => (edit.type === 'schema' ? edit.inner : []));
  const rows = [
    ...fieldRows(groups.map(fieldEditsIn), context),
    ...under('wherever their texts of JSON have it:', jsonRows(inTexts)),
    ...schemaRows(inSchemas),
  ];
  return { name, title: `The same change to ${name}, in ${countOf(groups[0])}`, rows };
}

function nameOf(edit: Edit): string {
  if (edit.type === 'field') return markKeyOf(edit.field) ?? shortNameOf(edit.field);
  return edit.type === 'text' ? formatPath(edit.inner.path.slice(-1)) : 'the schema';
}

function under(text: string, rows: readonly Row[], note?: string): Row[] {
  return text && rows.length > 0 ? [{ sign: ' ', text, note }, ...indented(rows)] : [...rows];
}

/** Each field under the path of its parent. */
function fieldRows(groups: readonly (readonly FieldEdit[])[], context: number): Row[] {
  const drawn = groups.flatMap((same) => {
    const field = same[0]?.field;
    if (!field) return [];
    const containers = [...new Set(same.flatMap((edit) => containerOf(edit.field) ?? []))].map(visible);
    const differ = containers.length > 1;
    const path = segmentsOf(differ ? pathInAnyContainer(field) : field.path);
    const last = path.at(-1);
    const rows = changedRows(
      labelOf(typeof last === 'string' ? last : undefined),
      [field.before, field.after],
      context,
    );
    const note = presentIn([field.reordered && 'the order of its items', noteOn(field)]).join('; ');
    return {
      parent: visible(formatPath(path.slice(0, -1)).replace('[name="*"]', '[*]')),
      containers: differ ? `in ${someOf(containers, MOST_CONTAINERS)}` : undefined,
      rows: rows.map((row, index) => (index === 0 && note ? { ...row, note } : row)),
    };
  });
  return groupBy(drawn, ({ parent, containers }) => stringifyJson([parent, containers ?? null])).flatMap((same) => {
    const [{ parent, containers }] = same;
    const rows = same.flatMap((one) => one.rows);
    return under(parent && `${parent}:`, rows, containers);
  });
}
