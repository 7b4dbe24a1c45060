import { groupBy } from '../../objects/grouping.js';
import { stringifyJson } from '../../objects/json-text.js';
import type { Change, FieldChange } from '../../plan/types.js';
import { changeRows } from '../rows/change-rows.js';
import type { Row } from '../rows/row.js';
import { SCHEMA_KEY } from '../rows/schema-rows.js';

const LEAST_OBJECTS = 3;

/** Field changes that the same objects all have. */
export interface Repeated {
  /** From 1, commonest first. */
  readonly number: number;
  readonly objects: number;
  readonly rows: readonly Row[];
}

export interface Repeats {
  readonly repeated: readonly Repeated[];
  /** The number under which a field is shown, for each field that is. */
  readonly numberOf: ReadonlyMap<FieldChange, number>;
}

/** A change inside an item without a key means nothing away from that item; schemas have a view of their own. */
function standsAlone({ path }: FieldChange): boolean {
  return !/\[\d+\]/.test(path) && !path.includes(SCHEMA_KEY);
}

export function findRepeats(changes: readonly Change[]): Repeats {
  const uses = changes.flatMap((change, index) =>
    change.fields.filter(standsAlone).map((field) => ({ change, index, field })),
  );
  const common = groupBy(uses, ({ field }) => field.path)
    .filter((samePath) => samePath.length >= LEAST_OBJECTS)
    .flatMap((samePath) => groupBy(samePath, ({ field }) => stringifyJson(field)))
    .filter((same) => same.length >= LEAST_OBJECTS);
  const numberOf = new Map<FieldChange, number>();
  const repeated: Repeated[] = [];
  const byObjects = groupBy(common, (same) => same.map(({ index }) => index).join());
  for (const together of byObjects.sort((a, b) => b[0].length - a[0].length)) {
    const fields = new Set(together.map(([first]) => first.field));
    const rows = changeRows(together[0][0].change, 0, (field) => field !== undefined && fields.has(field));
    if (rows.length === 0) continue;
    const number = repeated.length + 1;
    repeated.push({ number, objects: together[0].length, rows });
    for (const { field } of together.flat()) numberOf.set(field, number);
  }
  return { repeated, numberOf };
}
