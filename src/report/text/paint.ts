import colors from 'picocolors';
import { LINE_WIDTH } from '../digest/layout.js';
import type { NameList } from '../outline/lists.js';
import type { Row } from '../rows/row.js';

export type Colors = ReturnType<typeof colors.createColors>;

export function paintRows(rows: readonly Row[], { green, red, yellow, dim, magenta }: Colors): string[] {
  const paints = { '+': green, '-': red, '~': yellow, ' ': dim };
  return rows.map(
    ({ sign, text, note }) => `  ${paints[sign](`${sign} ${text}`)}${note ? magenta(`  # ${note}`) : ''}`,
  );
}

/** `label: a, b, c`, continued on further lines where it is long. */
export function wrapped({ label, names }: NameList, indent: string): string[] {
  const lines = [`${indent}${label}:`];
  names.forEach((name, index) => {
    const word = index < names.length - 1 ? `${name},` : name;
    const last = lines.at(-1) ?? '';
    if (last.length + word.length < LINE_WIDTH) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(`${indent}  ${word}`);
  });
  return lines;
}
