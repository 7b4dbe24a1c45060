/** One line of a YAML-shaped diff. Its text is already safe to show. */
export interface Row {
  /** `~` marks a change that is told in one line, such as an item that moves. */
  readonly sign: ' ' | '-' | '+' | '~';
  readonly text: string;
  /** Why the line changes, where that is not the user's own edit. */
  readonly note?: string;
  /** Stands for lines that are left out. */
  readonly gap?: true;
}

/** How many lines that stay are shown around a change. Infinity shows everything, and folds nothing. */
export interface Detail {
  /** In a text or a plain list, where only its neighbours tell where a line is. */
  readonly context: number;
  /** Among keys and named items, which tell that by themselves. */
  readonly keyedContext: number;
}

/** Ends each row that stands for changes which are left out. */
export const SEE_ALL = '(-o diff shows all)';

export function gapRow(indent: string, what?: string): Row {
  return { sign: ' ', text: what ? `${indent}… ${what}` : `${indent}…`, gap: true };
}

export function indented(rows: readonly Row[]): Row[] {
  return rows.map((row) => ({ ...row, text: `  ${row.text}` }));
}

export function rowText({ sign, text, note }: Row): string {
  return `${sign} ${text}${note ? `  # ${note}` : ''}`;
}
