import { withOpenMap } from '../../objects/differences.js';
import { equal, isEmpty, isList, isObject, own, type Json } from '../../objects/json.js';
import { formatPath, type Path } from '../../objects/path.js';
import { visible } from '../visible.js';
import { presentIn } from '../wording.js';
import { childrenOf, type Child } from './children.js';
import { gapRow, indented, rowText, type Detail, type Row } from './row.js';
import { isLargeSchema, schemaChanges, schemaRows } from './schema-rows.js';
import { changedRows, jsonTextRows, unchangedRows } from './value-rows.js';
import { labelOf, scalarText } from './yaml-lines.js';

/** A changed value, named as the plan's `fields` name it. A reordered list has no sides. */
export interface ChangedValue {
  readonly path: string;
  readonly before?: Json | undefined;
  readonly after?: Json | undefined;
  readonly reordered?: true;
}

export interface TreeOptions extends Detail {
  /** By path, the rows that are left of a large schema or a text of JSON, whose other edits are shown elsewhere. */
  readonly remainders?: ReadonlyMap<string, readonly Row[]>;
  /** False leaves a change out, because it is shown elsewhere. */
  readonly shows?: (changed: ChangedValue) => boolean;
  readonly noteOn?: (changed: ChangedValue) => string | undefined;
}

/** Of an item that only its content tells apart, each telling field gets up to this many lines. */
const ITEM_ROOM = 6;
const LONGEST_NAME = 60;
const LEAST_REPEATED_ROWS = 4;
/** Each level between a line and the nearest change uses up this much context. */
const CONTEXT_PER_LEVEL = 2;

interface Drawn {
  readonly rows: readonly Row[];
  /** Levels from these rows' first line down to their nearest change. */
  readonly distance: number;
  /** Where the rows are nothing but a chain of keys and what is under its end. A parent may lengthen it. */
  readonly chain?: Chain;
}

interface Chain {
  readonly path: Path;
  readonly rows: readonly Row[];
}

/** The differences between two maps, shaped as YAML: parent keys, changed lines, and a little context. */
export function treeRows(before: Json, after: Json, options: TreeOptions): readonly Row[] {
  return drawChildren(childrenOf(before, after) ?? [], [], options)?.rows ?? [];
}

/** The `telling` children are shown though they stay, folded if they are long. */
function drawChildren(
  children: readonly Child[],
  path: Path,
  options: TreeOptions,
  telling: readonly Child[] = [],
): Drawn | undefined {
  const each = children.map((child) => drawChild(child, path, options));
  const areItems = typeof children[0]?.segment !== 'string';
  const drawn = areItems && options.context !== Infinity ? withoutRepeats(each) : each;
  const distance = drawn.reduce((least, one) => Math.min(least, one?.distance ?? Infinity), Infinity);
  if (distance === Infinity) return undefined;
  const shown = children.map(
    (child, index) =>
      drawn[index]?.rows ??
      (telling.includes(child) ? contextRows(child, Math.max(options.context, ITEM_ROOM), true) : undefined),
  );
  const addContext = (from: number, step: number, lines: number): void => {
    let room = lines;
    for (let at = from + step; room > 0 && children[at] && !drawn[at]; at += step) {
      shown[at] ??= contextRows(children[at], room, false);
      const rows = shown[at];
      if (!rows) return;
      room -= rows.length;
    }
  };
  drawn.forEach((one, index) => {
    if (!one) return;
    const context = typeof children[index]?.segment === 'number' ? options.context : options.keyedContext;
    const lines = context - one.distance * CONTEXT_PER_LEVEL;
    addContext(index, -1, lines);
    addContext(index, 1, lines);
  });
  const isSole = shown.filter(Boolean).length === 1;
  return { rows: withGaps(shown, children), distance, chain: isSole ? drawn.find(Boolean)?.chain : undefined };
}

/** Joins the rows of the children that are shown. In a list, position has a meaning, so skipped items leave a gap. */
function withGaps(shown: readonly (readonly Row[] | undefined)[], children: readonly Child[]): Row[] {
  const rows: Row[] = [];
  let last = -1;
  shown.forEach((part, index) => {
    if (!part) return;
    if (last >= 0 && index > last + 1 && typeof children[index]?.segment === 'number') rows.push(gapRow(''));
    for (const row of part) rows.push(row);
    last = index;
  });
  return rows;
}

/** An item that changes just as the one drawn before it keeps only its first line, which names it. */
function withoutRepeats(items: readonly (Drawn | undefined)[]): (Drawn | undefined)[] {
  let last: string | undefined;
  return items.map((item) => {
    const [first, ...rest] = item?.rows ?? [];
    if (!item || !first) return item;
    const body = first.sign === ' ' && rest.length >= LEAST_REPEATED_ROWS ? rest.map(rowText).join('\n') : undefined;
    const isRepeat = body !== undefined && body === last;
    last = body;
    return isRepeat
      ? { rows: [{ ...first, sign: '~', note: 'changes like the item above' }], distance: item.distance }
      : item;
  });
}

/** Undefined also for a change that is shown elsewhere, which must not pass for a line that stays. */
function contextRows(child: Child | undefined, room: number, folds: boolean): Row[] | undefined {
  if (child?.after === undefined || !equal(child.before, child.after)) return undefined;
  const rows = unchangedRows(labelFor(child), child.after, room);
  if (rows) return rows;
  if (typeof child.segment === 'object') return asItem(keyRows(child).slice(0, 1)).map(withMore);
  return folds ? [withMore({ sign: ' ', text: labelFor(child) })] : undefined;
}

function withMore(row: Row): Row {
  return { ...row, text: `${row.text} …` };
}

function labelFor({ segment }: Child): string {
  return labelOf(typeof segment === 'string' ? segment : undefined);
}

function drawChild(child: Child, parent: Path, options: TreeOptions): Drawn | undefined {
  const path = [...parent, child.segment];
  const drawn = equal(child.before, child.after) ? undefined : drawChange(child, path, options);
  if (!child.move) return drawn;
  const changed = { path: formatPath(parent), reordered: true } as const;
  if (options.shows?.(changed) === false) return drawn;
  const [first, ...rest] = drawn?.rows ?? asItem(keyRows(child));
  const [from, to] = child.move;
  const note = presentIn([`reordered: was item ${from + 1}, now ${to + 1}`, options.noteOn?.(changed)]).join('; ');
  return first && { rows: [{ ...first, sign: '~', note }, ...rest], distance: 0 };
}

function drawChange(child: Child, path: Path, options: TreeOptions): Drawn | undefined {
  const { segment, before, after } = child;
  const label = labelFor(child);
  const asSchema = before && after && isLargeSchema(segment, after, options.context);
  const children = asSchema ? undefined : childrenOf(...withOpenMap(segment, before, after));
  if (children) return drawInside(child, children, path, options);

  const changed = { path: formatPath(path), before, after };
  if (options.shows?.(changed) === false) return undefined;
  const remainder = options.remainders?.get(changed.path);
  if (remainder?.length === 0) return undefined;
  if (asSchema) {
    const rows = remainder ?? schemaRows(schemaChanges(before, after));
    return { ...underPath({ path: [segment], rows }), distance: 1 };
  }
  const rows = remainder ? jsonTextRows(label, remainder) : changedRows(label, [before, after], options.context);
  return { rows: withNote(rows, options.noteOn?.(changed)), distance: 0 };
}

function drawInside(child: Child, children: readonly Child[], path: Path, options: TreeOptions): Drawn | undefined {
  const { segment, after = null } = child;
  const isKeyless = typeof segment === 'number' && isObject(after) && options.context > 0;
  const isKey = (key: Child['segment']): boolean =>
    typeof segment === 'object' && typeof key === 'string' && Object.hasOwn(segment, key);
  const rest = children.filter((one) => !isKey(one.segment) || !equal(one.before, one.after));
  const inner = drawChildren(rest, path, options, isKeyless ? tellingFields(rest, options) : []);
  if (!inner) return undefined;
  const distance = inner.distance + 1;
  if (typeof segment === 'number') {
    const startsPlainly = isKeyless && inner.rows[0]?.sign === ' ';
    const heading: Row[] = startsPlainly ? [] : [{ sign: ' ', text: `# item ${segment + 1}` }];
    return { rows: asItem([...heading, ...inner.rows]), distance };
  }
  const chain = { path: [segment, ...(inner.chain?.path ?? [])], rows: inner.chain?.rows ?? inner.rows };
  if (typeof segment === 'object') return { rows: asItem([...keyRows(child), ...inner.rows]), distance, chain };
  const label = labelFor(child);
  // Without this line, a map that is emptied would read as one that is removed.
  const emptied: Row[] = after !== null && isEmpty(after) ? [{ sign: '+', text: `${label} ${scalarText(after)}` }] : [];
  if (emptied.length > 0 || options.context === Infinity) {
    return { rows: [{ sign: ' ', text: label }, ...indented(inner.rows), ...emptied], distance };
  }
  return { ...underPath(chain), distance };
}

function underPath(chain: Chain): Pick<Drawn, 'rows' | 'chain'> {
  const [first, second] = chain.path;
  const text = typeof first === 'string' && !second ? labelOf(first) : `${visible(formatPath(chain.path))}:`;
  return { rows: [{ sign: ' ', text }, ...indented(chain.rows)], chain };
}

/** What tells an item without a key from its fellows: its first short text, or else all that stays, as in an RBAC rule. */
function tellingFields(fields: readonly Child[], { keyedContext }: Detail): readonly Child[] {
  const staying = fields.filter(({ before, after }) => equal(before, after));
  const name = staying.find(({ after }) => typeof after === 'string' && after.length <= LONGEST_NAME);
  if (!name || keyedContext > 0) return staying;
  return [name, ...staying.filter(({ after }) => isList(after) && after.every((item) => typeof item === 'string'))];
}

function keyRows({ segment, after }: Child): Row[] {
  const fields = typeof segment === 'object' ? Object.keys(segment) : [];
  return fields.flatMap((field) => unchangedRows(labelOf(field), own(after, field) ?? null, Infinity) ?? []);
}

function asItem(rows: readonly Row[]): Row[] {
  return rows.map((row, index) => ({ ...row, text: `${index === 0 ? '-' : ' '} ${row.text}` }));
}

/** The note goes on the new value's line, or else on the first. */
function withNote(rows: readonly Row[], note: string | undefined): readonly Row[] {
  if (!note) return rows;
  const newValue = rows[0]?.sign === '-' ? rows.find(({ sign }) => sign === '+') : undefined;
  const noted = newValue ?? rows[0];
  return rows.map((row) => (row === noted ? { ...row, note: presentIn([note, row.note]).join('; ') } : row));
}
