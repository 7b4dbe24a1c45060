// Objects by clusters.
import type { PageVariant, ShownItem } from './data.js';
import { byId, element, paged, span } from './dom.js';
import { LISTED_ITEMS } from './item-list.js';
import { clusterAt, clusters, MARKS, titleOf } from './plan.js';

const CELLS_AT_ONCE = 8000;
const ARROWS: Readonly<Record<string, { readonly down: number; readonly right: number }>> = {
  ArrowUp: { down: -1, right: 0 },
  ArrowDown: { down: 1, right: 0 },
  ArrowLeft: { down: 0, right: -1 },
  ArrowRight: { down: 0, right: 1 },
};

/** What a cell says in place of its action, where that does not come about. */
const OUTCOME_MARKS = { rejected: '✕', 'not-reached': '⊘', 'rolled-back': '↩', waiting: '…' };

interface Sign {
  readonly className: string;
  readonly mark: string;
  readonly meaning: string;
}

export const grid = byId('grid');

export function drawGrid(all: readonly ShownItem[], columns: readonly number[]): void {
  const shown = all.filter(({ item }) => item.role !== 'shared');
  const heads = columns.map((column) => {
    const { name, state } = clusterAt(column);
    return element('th', { scope: 'col', className: state ?? '' }, span('', state ? `${name} (${state})` : name));
  });
  const body = element('tbody');
  grid.replaceChildren(element('table', {}, element('thead', {}, element('tr', {}, element('td'), ...heads)), body));
  byId('map').hidden = shown.length === 0;
  byId('panes').className = shown.length === 0 ? 'wide' : layoutFor(columns.length);
  const size = Math.min(LISTED_ITEMS, Math.ceil(CELLS_AT_ONCE / columns.length));
  paged({ items: shown, size, draw: (one) => gridRow(one, columns), parent: body, buttonParent: grid });
  // The grid is one stop for the tab key; arrows move within it.
  body.querySelector('a')?.setAttribute('tabindex', '0');
  byId('legend').replaceChildren(...legendOf(shown, columns));
}

function layoutFor(columns: number): string {
  if (columns > 8) return 'wide';
  return clusters.length > 1 ? 'few' : 'single';
}

function signOf({ action, outcome = 'applied' }: PageVariant): Sign {
  if (outcome !== 'applied') {
    return { className: outcome, mark: OUTCOME_MARKS[outcome], meaning: outcome.replace('-', ' ') };
  }
  return { className: action, mark: MARKS[action], meaning: action === 'drift' ? 'drift stays' : action };
}

function legendOf(shown: readonly ShownItem[], columns: readonly number[]): Node[] {
  const used = shown.flatMap(({ variants }) => variants.map(signOf));
  const hasOdd = shown.some(({ variants }) => variants.some((variant) => isOdd(variant, variants)));
  const hasUnknown = columns.some((column) => clusterAt(column).state === 'incomplete');
  const signs: Sign[] = [
    ...new Map(used.map((sign) => [sign.className, sign])).values(),
    ...(hasOdd ? [{ className: 'odd update', mark: '', meaning: 'unlike most clusters' }] : []),
    ...(hasUnknown ? [{ className: 'unknown', mark: '', meaning: 'not known' }] : []),
  ];
  return signs.map(({ className, mark, meaning }) => span('', span(`cell ${className}`, mark), ` ${meaning}`));
}

/** The last variant is the commonest. */
function isOdd(variant: PageVariant, variants: readonly PageVariant[]): boolean {
  return variant.columns.length < (variants.at(-1)?.columns.length ?? 0);
}

function gridRow({ item, variants }: ShownItem, columns: readonly number[]): HTMLTableRowElement {
  const inColumn = new Map<number, PageVariant[]>();
  for (const variant of variants.toSorted((a, b) => Number(a.action === 'drift') - Number(b.action === 'drift'))) {
    for (const column of variant.columns) inColumn.set(column, [...(inColumn.get(column) ?? []), variant]);
  }
  const cells = columns.map((column) => {
    const here = inColumn.get(column) ?? [];
    const cluster = clusterAt(column);
    const signs = here.map(signOf);
    if (!signs[0]) return element('td', { className: cluster.state === 'incomplete' ? 'cell unknown' : 'cell' });
    const odd = here.some((variant) => isOdd(variant, variants));
    const meanings = [...new Set(signs.map(({ meaning }) => meaning))].join(', ');
    const title = `${meanings} ${titleOf(item)} in ${cluster.name}${odd ? ', unlike most clusters' : ''}`;
    const href = `#${item.id}${clusters.length > 1 ? `@${column}` : ''}`;
    const link = element(
      'a',
      { href, title, ariaLabel: title, tabIndex: -1 },
      ...new Set(signs.map(({ mark }) => mark)),
    );
    return element('td', { className: `cell ${signs[0].className}${odd ? ' odd' : ''}` }, link);
  });
  const label = element('a', { href: `#${item.id}`, title: titleOf(item), tabIndex: -1 });
  label.append(span('kind', `${item.kind} `), item.name);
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
