// Edits that several objects have. Each is shown once, and left out of those objects' own diffs.
import { addTo, firstOfEach, groupBy, type Group } from '../../objects/grouping.js';
import { stringifyJson } from '../../objects/json-text.js';
import type { Change } from '../../plan/types.js';
import { isChecksum, isVersionLabel, pathInAnyContainer } from '../fields.js';
import type { Folding } from '../rows/change-rows.js';
import { jsonRows } from '../rows/json-rows.js';
import type { Row } from '../rows/row.js';
import { isDescription, schemaRows } from '../rows/schema-rows.js';
import { editsOf, type Edit } from './edits.js';
import { describeFamily, describeSame, type Family, type SharedText } from './shared-rows.js';

/** A schema's edits are many, so two definitions are enough. */
const LEAST_OBJECTS = { field: 3, text: 3, schema: 2 };

export interface Shared extends SharedText {
  /** Absent where the members have the very same edits. */
  readonly family?: Family;
  readonly members: readonly Change[];
}

interface Sharing {
  /** The families, then from the commonest to the rarest. */
  readonly shared: readonly Shared[];
  readonly sharedBy: ReadonlyMap<Change, readonly Shared[]>;
  readonly foldings: ReadonlyMap<Change, Folding>;
}

function familyOf(edit: Edit): Family | undefined {
  if (edit.type === 'schema') return isDescription(edit.inner) ? 'descriptions' : undefined;
  if (edit.type === 'text') return undefined;
  if (isVersionLabel(edit.field)) return 'versions';
  return isChecksum(edit.field) ? 'checksums' : undefined;
}

/** Cheap, and equal for edits that may be the same. */
function roughKeyOf(edit: Edit): string {
  if (edit.type === 'field') return pathInAnyContainer(edit.field);
  return edit.type === 'text' ? edit.inner.signature : `schema ${edit.inner.field}`;
}

function contentOf(edit: Edit): string {
  if (edit.type === 'field') return stringifyJson({ ...edit.field, path: undefined });
  return edit.type === 'text' ? '' : stringifyJson(edit.inner);
}

function membersOf(edits: readonly Edit[]): Change[] {
  return [...new Set(edits.map(({ change }) => change))];
}

function isCommon(edits: Group<Edit>): boolean {
  return membersOf(edits).length >= LEAST_OBJECTS[edits[0].type];
}

export function findShared(changes: readonly Change[], context: number): Sharing {
  const edits = changes.flatMap((change) => editsOf(change, context));
  const families = groupBy(edits.filter(familyOf), familyOf).filter(isCommon);
  const inFamilies = new Set(families.flat());
  const others = edits.filter((edit) => !inFamilies.has(edit));
  const same = groupBy(others, roughKeyOf)
    .filter(isCommon)
    .flatMap((candidates) => groupBy(candidates, contentOf))
    .filter(isCommon);
  const numbers = new Map(changes.map((change, index) => [change, index]));
  const together = groupBy(same, (one) => [one[0].type, ...membersOf(one).map((member) => numbers.get(member))].join());
  const shared: Shared[] = [
    ...families.map((all) => {
      const family = familyOf(all[0]) ?? 'versions';
      return { ...describeFamily(family, all), family, members: membersOf(all) };
    }),
    ...together
      .map((all) => ({ ...describeSame(all, context), members: membersOf(all[0]) }))
      .sort((a, b) => b.members.length - a.members.length),
  ];
  const sharedBy = new Map<Change, Group<Shared>>();
  for (const one of shared) for (const member of one.members) addTo(sharedBy, member, one);
  const folded = new Set([...inFamilies, ...same.flat()]);
  const foldings = groupBy(edits, ({ change }) => change).map(
    (own) => [own[0].change, foldingOf(own, folded)] as const,
  );
  return { shared, sharedBy, foldings: new Map(foldings) };
}

function foldingOf(edits: readonly Edit[], folded: ReadonlySet<Edit>): Folding {
  const hidden = edits.filter((edit) => edit.type === 'field' && folded.has(edit)).map(({ path }) => path);
  const inners = edits.filter(({ type }) => type !== 'field');
  const left = groupBy(
    inners.filter((edit) => !folded.has(edit)),
    ({ path }) => path,
  );
  const remainders = new Map<string, readonly Row[]>([
    ...firstOfEach(inners, ({ path }) => path).map(({ path }) => [path, []] as const),
    ...left.map((atPath) => [atPath[0].path, innerRows(atPath)] as const),
  ]);
  return { hidden: new Set(hidden), remainders };
}

function innerRows(edits: readonly Edit[]): Row[] {
  return [
    ...jsonRows(edits.flatMap((edit) => (edit.type === 'text' ? edit.inner : []))),
    ...schemaRows(edits.flatMap((edit) => (edit.type === 'schema' ? edit.inner : []))),
  ];
}
