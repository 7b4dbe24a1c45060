// An object's changes, taken apart into the pieces that other objects may have too.
import { getIn, listAt, stringAt, type Json } from '../../objects/json.js';
import { formatPath } from '../../objects/path.js';
import type { Change, FieldChange } from '../../plan/types.js';
import { jsonEdits, type JsonEdit } from '../rows/json-rows.js';
import { isLargeSchema, SCHEMA_KEY, schemaChanges, type SchemaChange } from '../rows/schema-rows.js';

interface Located {
  readonly change: Change;
  /** That of the field, the text or the schema. */
  readonly path: string;
}

export interface FieldEdit extends Located {
  readonly type: 'field';
  readonly field: FieldChange;
}
interface TextEdit extends Located {
  readonly type: 'text';
  readonly inner: JsonEdit;
}
interface SchemaEdit extends Located {
  readonly type: 'schema';
  readonly inner: SchemaChange;
}
export type Edit = FieldEdit | TextEdit | SchemaEdit;

export function editsOf(change: Change, context: number): Edit[] {
  const schemas = largeSchemasOf(change, context);
  const ofSchemas = schemas.flatMap(({ path, before, after }) =>
    schemaChanges(before, after).map((inner): Edit => ({ type: 'schema', change, path, inner })),
  );
  // A change inside an item without a key means nothing away from that item.
  const movable = change.fields.filter(
    ({ path }) => !schemas.some((schema) => path.startsWith(schema.path)) && !/\[\d+\]/.test(path),
  );
  const ofFields = movable.flatMap((field): Edit[] => {
    const { path } = field;
    const inners = field.cause === 'drift-reverted' ? [] : jsonEdits(field.before, field.after);
    if (inners.length === 0) return [{ type: 'field', change, path, field }];
    return inners.map((inner) => ({ type: 'text', change, path, inner }));
  });
  return [...ofFields, ...ofSchemas];
}

function largeSchemasOf(change: Change, context: number): { path: string; before: Json; after: Json }[] {
  const schemaIn = (object: Json, name: string): Json | undefined => {
    const version = listAt(object, 'spec', 'versions').find((one) => stringAt(one, 'name') === name);
    return getIn(version, ['schema', SCHEMA_KEY]);
  };
  return listAt(change.after, 'spec', 'versions').flatMap((version) => {
    const name = stringAt(version, 'name') ?? '';
    const before = schemaIn(change.before, name);
    const after = schemaIn(change.after, name);
    if (!before || !after || !isLargeSchema(SCHEMA_KEY, after, context)) return [];
    return [{ path: formatPath(['spec', 'versions', { name }, 'schema', SCHEMA_KEY]), before, after }];
  });
}
