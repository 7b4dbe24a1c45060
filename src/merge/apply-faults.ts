// What the server refuses in a server-side apply, and takes in any other write.
import { differences } from '../objects/differences.js';
import { firstOfEach } from '../objects/grouping.js';
import { entriesOf, isEmpty, isList, type Json, type Place } from '../objects/json.js';
import { formatPath, valueAt, type Path } from '../objects/path.js';
import { fieldOf, type Schema } from './schema.js';
import { itemNamer } from './server-side.js';

/** Each item of a merging list that has the key of an earlier one, such as a variable that is set twice. */
export function repeatedItems(value: Json, schema: Schema | undefined, keys: Place = []): Place[] {
  if (!schema) return [];
  if (!isList(value)) {
    return entriesOf(value).flatMap(([key, child]) => repeatedItems(child, fieldOf(schema, key), [...keys, key]));
  }
  const nameOf = itemNamer(schema);
  // The server does not look inside an atomic list.
  if (!nameOf) return [];
  const seen = new Set<string>();
  return value.flatMap((item, index) => {
    const place = [...keys, index];
    const name = nameOf(item);
    if (seen.has(name)) return [place];
    seen.add(name);
    return repeatedItems(item, schema.items, place);
  });
}

/** An apply leaves null where its pruning empties a map or a list. These are the places where a custom kind refuses that. */
export function nulledByApply(unpruned: Json, pruned: Json, schema: Schema | undefined): Path[] {
  const parents = differences(unpruned, pruned).map(({ path }) => path.slice(0, -1));
  const nulled = parents.filter((path) => {
    const left = valueAt(pruned, path);
    return path[0] !== 'metadata' && left !== undefined && isEmpty(left) && refusesNull(schemaAt(schema, path));
  });
  return firstOfEach(nulled, formatPath);
}

function refusesNull(schema: Schema | undefined): boolean {
  return schema?.type !== undefined && !schema.nullable && schema.default === undefined;
}

function schemaAt(root: Schema | undefined, path: Path): Schema | undefined {
  return path.reduce(
    (schema, segment) => (typeof segment === 'string' ? fieldOf(schema, segment) : schema?.items),
    root,
  );
}
