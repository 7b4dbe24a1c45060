// Objects by clusters.
import type { PageVariant, ShownVariants } from './data.js';
import { byId, element, paged, span } from './dom.js';
import { LISTED_OBJECTS } from './object-list.js';
import { clusterAt, clusters, MARKS, titleOf } from './plan.js';

const CELLS_AT_ONCE = 8000;
const ARROWS: Readonly<Record<string, { readonly down: number; readonly right: number }>> = {
  ArrowUp: { down: -1, right: 0 },
  ArrowDown: { down: 1, right: 0 },
  ArrowLeft: { down: 0, right: -1 },
  ArrowRight: { down: 0, right: 1 },
};

export const grid = byId('grid');

export function drawGrid(shown: readonly ShownVariants[], columns: readonly number[]): void {
  const heads = columns.map((column) => {
    const { name, state } = clusterAt(column);
    return element('th', { scope: 'col', className: state ?? '' }, span('', state ? `${name} (${state})` : name));
  });
  const body = element('tbody');
  grid.replaceChildren(element('table', {}, element('thead', {}, element('tr', {}, element('td'), ...heads)), body));
  grid.parentElement?.setAttribute('class', layoutFor(columns.length));
  const size = Math.min(LISTED_OBJECTS, Math.ceil(CELLS_AT_ONCE / columns.length));
  paged({ items: shown, size, draw: (one) => gridRow(one, columns), parent: body, buttonParent: grid });
  // The grid is one stop for the tab key; arrows move within it.
  body.querySelector('a')?.setAttribute('tabindex', '0');
}

function layoutFor(columns: number): string {
  if (columns > 8) return 'wide';
  return columns > 1 ? 'few' : 'single';
}

function gridRow({ object, variants }: ShownVariants, columns: readonly number[]): HTMLTableRowElement {
  const inColumn = new Map<number, PageVariant>();
  for (const variant of variants) {
    for (const column of variant.clusters) {
      if (variant.action !== 'drift' || !inColumn.has(column)) inColumn.set(column, variant);
    }
  }
  const inCommonest = variants.at(-1)?.clusters.length ?? 0;
  const cells = columns.map((column) => {
    const variant = inColumn.get(column);
    const cluster = clusterAt(column);
    if (!variant) return element('td', { className: cluster.state === 'incomplete' ? 'unknown' : '' });
    const isOdd = variant.clusters.length < inCommonest;
    const title = `${variant.action} ${titleOf(object)} in ${cluster.name}${isOdd ? ', unlike most clusters' : ''}`;
    const href = `#${object.id}${clusters.length > 1 ? `@${column}` : ''}`;
    const link = element('a', { href, title, tabIndex: -1 }, MARKS[variant.action]);
    return element('td', { className: `${variant.action}${isOdd ? ' odd' : ''}` }, link);
  });
  const label = element('a', { href: `#${object.id}`, title: titleOf(object), tabIndex: -1 });
  label.append(span('kind', `${object.kind} `), object.name);
  return element('tr', {}, element('th', { scope: 'row' }, label), ...cells);
}

/** An arrow key goes to the next cell that holds a link. */
export function moveInGrid(event: KeyboardEvent): void {
  const arrow = ARROWS[event.key];
  const from = event.target as HTMLElement;
  const cell = from.closest<HTMLTableCellElement>('td, th');
  const row = cell?.closest('tr');
  const rows = row?.closest('tbody')?.rows;
  if (!arrow || !cell || !row || !rows) return;
  event.preventDefault();
  const cellAt = (steps: number): HTMLTableCellElement | undefined =>
    rows[row.sectionRowIndex + arrow.down * steps]?.cells[cell.cellIndex + arrow.right * steps];
  let steps = 1;
  while (cellAt(steps)?.firstChild === null) steps++;
  const next = cellAt(steps)?.querySelector('a');
  if (!next) return;
  from.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}
