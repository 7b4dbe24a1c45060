import { entriesOf, isEmpty, isList, isObject, own, type Json } from '../../objects/json.js';
import { nonTextScalar, resolveScalar } from '../../objects/yaml-scalars.js';
import { toYaml } from '../../objects/yaml-write.js';
import { visible } from '../visible.js';

// YAML for reading, line by line. A YAML writer folds a script into one quoted line as soon as it holds a tab or a
// carriage return, which makes its diff useless; here text of several lines always stays several lines.

const SURELY_PLAIN = /^[A-Za-z_/(][\w ./@=,()+-]*$/;
const PLAIN_KEY = /^[A-Za-z][\w-]*$/;
const FLOW_WIDTH = 90;
const MOST_FLOW_VALUES = 20;

/** Any value that takes one line: a scalar, `{}` or `[]`. */
export function scalarText(value: Json): string {
  if (typeof value !== 'string') return nonTextScalar(value);
  if (SURELY_PLAIN.test(value) && !value.endsWith(' ') && resolveScalar(value) === value) return value;
  return visible(value) === value ? toYaml(value).trimEnd() : visible(JSON.stringify(value));
}

export function isBlock(value: Json | undefined): value is string {
  return typeof value === 'string' && value.includes('\n') && value.trim() !== '';
}

/** Text as a literal block: its `|` header, and its lines as they are. */
export function blockOf(text: string): { readonly header: string; readonly lines: string[] } {
  const indentation = /^\n*[ \t]/.test(text) ? '2' : '';
  const lines = text.split('\n');
  if (!text.endsWith('\n')) return { header: `|${indentation}-`, lines };
  const keepsBlankLines = text.endsWith('\n\n') ? '+' : '';
  return { header: `|${indentation}${keepsBlankLines}`, lines: lines.slice(0, -1) };
}

/** A map or a list on one line, if it fits in `width` and holds no text of several lines. */
export function flowText(value: Json, width: number): string | undefined {
  if (!isList(value) && !isObject(value)) return undefined;
  if (lineCount(value, false, MOST_FLOW_VALUES) > MOST_FLOW_VALUES || holdsBlock(value)) return undefined;
  const text = inFlow(value);
  return text.length <= width ? text : undefined;
}

function holdsBlock(value: Json | undefined): boolean {
  return typeof value === 'object' ? Object.values(value ?? {}).some(holdsBlock) : isBlock(value);
}

function inFlow(value: Json): string {
  if (isList(value)) return `[${value.map(inFlow).join(', ')}]`;
  if (isObject(value)) {
    const entries = entriesOf(value).map(([key, child]) => `${inFlow(key)}: ${inFlow(child)}`);
    return `{${entries.join(', ')}}`;
  }
  return typeof value === 'string' && /[,[\]{}]/.test(value) ? visible(JSON.stringify(value)) : scalarText(value);
}

export interface Layout {
  /** Short maps and lists take one line, and a chain of single keys is one path. */
  readonly isCompact?: boolean;
  /** Sorted keys suit a line diff. Otherwise the order is kept, but a list item starts with its name. */
  readonly sortKeys?: boolean;
  /** May give short text to show in place of a key's value. */
  readonly fold?: (key: string, value: Json) => string | undefined;
  /** May leave lines of a block out. */
  readonly abridge?: (lines: string[]) => string[];
}

/** The lines of a value under its label, which is `key:`, or `-` for a list item, or empty for a whole document. */
export function yamlLines(label: string, value: Json, layout: Layout = {}): string[] {
  const lines: string[] = [];
  const write = (lead: string, indent: string, current: Json): void => {
    const start = lead ? `${lead} ` : '';
    const flow = layout.isCompact && lead ? flowText(current, FLOW_WIDTH) : undefined;
    if (flow) return void lines.push(start + flow);
    const children = childrenOf(current, lead.endsWith('-'), layout);
    if (isBlock(current)) {
      const block = blockOf(current);
      lines.push(start + block.header);
      for (const line of layout.abridge?.(block.lines) ?? block.lines) lines.push(line && indent + visible(line));
    } else if (children.length === 0) {
      lines.push(start + scalarText(current));
    }
    if (children.length > 0 && lead.endsWith(':')) lines.push(lead);
    children.forEach((entry, index) => {
      const [key, child] = layout.isCompact ? chained(entry, layout) : entry;
      const childLead = (index === 0 && lead.endsWith('-') ? start : indent) + labelOf(key);
      const folded = key === undefined ? undefined : layout.fold?.(key, child);
      if (folded === undefined) write(childLead, `${indent}  `, child);
      else lines.push(`${childLead} ${folded}`);
    });
  };
  write(label, label ? '  ' : '', value);
  return lines;
}

export const ITEM_LABEL = '-';

/** `undefined` labels a list item. */
export function labelOf(key: string | undefined): string {
  return key === undefined ? ITEM_LABEL : `${scalarText(key)}:`;
}

/** A map's entry, or with no key a list's item. */
type Entry = readonly [key: string | undefined, value: Json];

/** `a: {b: {c: 1, d: 2}}` as `a.b: {c: 1, d: 2}`. A key with a dot in it ends the chain, or it would read as two. */
function chained(entry: Entry, layout: Layout): Entry {
  const [key, value] = entry;
  if (key === undefined || !PLAIN_KEY.test(key)) return entry;
  let path = key;
  let inner = value;
  for (;;) {
    const [only, other] = entriesOf(inner);
    if (!only || other || !PLAIN_KEY.test(only[0]) || !isObject(only[1]) || isEmpty(only[1])) break;
    if (layout.fold?.(...only) !== undefined) break;
    path += `.${only[0]}`;
    inner = only[1];
  }
  return [path, inner];
}

function childrenOf(value: Json, isItem: boolean, layout: Layout): Entry[] {
  if (isList(value)) return value.map((item) => [undefined, item]);
  const entries = entriesOf(value);
  if (layout.sortKeys) return entries.sort(([a], [b]) => (a < b ? -1 : 1));
  const name = isItem ? own(value, 'name') : undefined;
  return name === undefined ? entries : [['name', name], ...entries.filter(([key]) => key !== 'name')];
}

/** How many lines a value takes under a key, or in a list. Counting stops soon after `enough`. */
export function lineCount(value: Json, isItem = false, enough = Infinity): number {
  if (isBlock(value)) return 1 + blockOf(value).lines.length;
  const children = typeof value === 'object' ? Object.values(value ?? {}) : [];
  let count = isItem && children.length > 0 ? 0 : 1;
  for (const child of children) {
    if (count > enough) break;
    if (child !== undefined) count += lineCount(child, isList(value), enough - count);
  }
  return count;
}
