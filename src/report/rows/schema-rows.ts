import { differences, type Difference } from '../../objects/differences.js';
import { groupBy } from '../../objects/grouping.js';
import { entriesOf, isObject, own, stringAt, type Json } from '../../objects/json.js';
import { stringifyJson } from '../../objects/json-text.js';
import { formatPath, type Path } from '../../objects/path.js';
import { counted } from '../../objects/text.js';
import { clipped, visible } from '../visible.js';
import { gapRow, SEE_ALL, type Row } from './row.js';
import { lineCount } from './yaml-lines.js';

export const SCHEMA_KEY = 'openAPIV3Schema';
const MOST_SCHEMA_LINES = 100;
const MOST_NEW_FIELDS = 15;

/** The schema of a custom resource definition, when it is too long to read as YAML. */
export function isLargeSchema(key: unknown, value: Json | undefined, context: number): boolean {
  const most = Math.max(MOST_SCHEMA_LINES, context);
  return key === SCHEMA_KEY && isObject(value) && lineCount(value, false, most) > most;
}

export interface SchemaChange extends Pick<Difference, 'before' | 'after'> {
  /** As the custom resource's author knows it: `spec.rules[].name`. */
  readonly field: string;
  /** What changes about the field: `enum`, `description`. Empty when the field itself comes or goes. */
  readonly keyword: string;
}

/** A schema's changes, by the fields that it defines. */
export function schemaChanges(before: Json | undefined, after: Json | undefined): SchemaChange[] {
  return differences(before, after).map((one) => ({ before: one.before, after: one.after, ...subjectOf(one.path) }));
}

export function isDescription({ keyword }: SchemaChange): boolean {
  return keyword === 'description';
}

/**
 * What can break a resource is all shown: removed fields and changed constraints. Descriptions, and new fields beyond
 * the first few, are counted.
 */
export function schemaRows(changes: readonly SchemaChange[]): Row[] {
  const removed = changes.filter((change) => !change.keyword && change.after === undefined);
  const added = changes.filter((change) => !change.keyword && change.after !== undefined);
  const descriptions = changes.filter(isDescription).length;
  const constraints = changes.filter((change) => change.keyword && !isDescription(change));
  const alikeConstraints = groupBy(constraints, ({ keyword, before, after }) =>
    stringifyJson({ keyword, before, after }),
  );
  const unshown = [
    added.length > MOST_NEW_FIELDS && counted(added.length - MOST_NEW_FIELDS, 'more new field'),
    descriptions > 0 && counted(descriptions, 'changed description'),
  ].filter(Boolean);
  return [
    ...removed.map((change): Row => ({ sign: '-', text: `${change.field}: ${typeOf(change.before)}` })),
    ...alikeConstraints.flatMap((same) => constraintRows(same[0], same.length - 1)),
    ...added
      .slice(0, MOST_NEW_FIELDS)
      .map((change): Row => ({ sign: '+', text: `${change.field}: ${typeOf(change.after)}` })),
    ...(unshown.length > 0 ? [gapRow('', `${unshown.join(' and ')} ${SEE_ALL}`)] : []),
  ];
}

/** What a path within a schema is about. */
export function subjectOf(path: Path): Pick<SchemaChange, 'field' | 'keyword'> {
  let field = '';
  let at = 0;
  for (; at < path.length - 1; at++) {
    if (path[at] === 'properties') field += `.${String(path[++at])}`;
    else if (path[at] === 'items') field += '[]';
    else if (path[at] === 'additionalProperties') field += '.*';
    else break;
  }
  const keyword = formatPath(path.slice(at)).replace(/\[\d+\]/g, '[]');
  return { field: visible(field.replace(/^\./, '')) || '(root)', keyword: visible(keyword) };
}

function typeOf(schema: Json | undefined): string {
  const fields = entriesOf(own(schema, 'properties') ?? own(own(schema, 'items'), 'properties')).length;
  return `${visible(stringAt(schema, 'type') ?? 'any')}${fields > 0 ? ` of ${counted(fields, 'field')}` : ''}`;
}

function constraintRows({ field, keyword, before, after }: SchemaChange, others: number): Row[] {
  const where = `${field}${others > 0 ? ` and ${counted(others, 'other field')}` : ''}, ${keyword}`;
  const row = (sign: '-' | '+', value: Json | undefined): Row[] =>
    value === undefined ? [] : [{ sign, text: `${where}: ${clipped(visible(stringifyJson(value)), 200)}` }];
  return [...row('-', before), ...row('+', after)];
}
