import { entriesOf, isList, own, type Json } from '../../objects/json.js';
import { nonTextScalar, resolveScalar } from '../../objects/yaml-scalars.js';
import { toYaml } from '../../objects/yaml-write.js';
import { visible } from '../visible.js';

// YAML for reading, line by line. A YAML writer folds a script into one quoted line as soon as it holds a tab or a
// carriage return, which makes its diff useless; here text of several lines always stays several lines.

const SURELY_PLAIN = /^[A-Za-z_/(][\w ./@=,()+-]*$/;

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

export interface Layout {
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
    const children = childrenOf(current, lead.endsWith('-'), layout);
    const start = lead ? `${lead} ` : '';
    if (isBlock(current)) {
      const block = blockOf(current);
      lines.push(start + block.header);
      for (const line of layout.abridge?.(block.lines) ?? block.lines) lines.push(line && indent + visible(line));
    } else if (children.length === 0) {
      lines.push(start + scalarText(current));
    }
    if (children.length > 0 && lead.endsWith(':')) lines.push(lead);
    children.forEach(([key, child], index) => {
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

function childrenOf(value: Json, isItem: boolean, layout: Layout): (readonly [string | undefined, Json])[] {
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
