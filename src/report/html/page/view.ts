// Draws the view that an address names.
import { hashOf, type View } from './address.js';
import type { ShownItem } from './data.js';
import { byId } from './dom.js';
import { readFilters, setFilters, shownColumns, shownItems, wordsOf } from './filters.js';
import { drawGrid } from './grid.js';
import { drawItems, list, type Reveal } from './item-list.js';
import { goTo } from './keyboard.js';
import { markMatches, unmarkMatches } from './matches.js';
import { clusterAt, clusters, items, itemsById } from './plan.js';

/** What is on the page now, so that following a link need not draw it again. */
let drawn: { readonly key: string; readonly shown: readonly ShownItem[]; readonly reveal: Reveal } | undefined;

interface Reachable {
  readonly view: View;
  readonly notice: string;
}

/** The same view, without those filters that would hide what it links to. */
export function reachable(view: View): Reachable {
  const { id, column, filters } = view;
  const item = itemsById.get(id);
  if (!item) return { view, notice: id && `This plan has no change to ${id}.` };
  const isThere = column === undefined || item.variants.some(({ columns }) => columns.includes(column));
  if (!isThere) return { ...reachable({ id, filters }), notice: 'The cluster that the link names has no such change.' };
  const cluster = filters.cluster && column !== undefined ? clusterAt(column).name : (filters.cluster ?? '');
  const moved = { ...filters, cluster };
  const [shown] = shownItems(moved, [item]);
  const isShown = shown?.variants.some(({ columns }) => column === undefined || columns.includes(column));
  if (!isShown) return { view: { id, column, filters: {} }, notice: 'The filters hid this, so they were cleared.' };
  const hasMoved = cluster !== (filters.cluster ?? '');
  return {
    view: { id, column, filters: moved },
    notice: hasMoved ? `The link is to ${cluster}, so that is the filter now.` : '',
  };
}

export function show({ view: { id, column, filters: wanted }, notice }: Reachable): void {
  setFilters(wanted);
  const filters = readFilters();
  const { shown, reveal } = draw(filters);
  byId('notice').textContent = notice;
  measureBar();
  const index = shown.findIndex(({ item }) => item.id === id);
  const section = index < 0 ? undefined : reveal(index, column);
  if (section) goTo(section);
  else if (notice) byId('notice').scrollIntoView({ block: 'center' });
  else if (filters.q) (list.querySelector('.match') ?? list).scrollIntoView({ block: 'center' });
}

/** Scrolling stops short of the sticky bar, whose height depends on the window and on the notice. */
export function measureBar(): void {
  document.documentElement.style.setProperty('--bar', `${byId('filters').offsetHeight}px`);
}

export function forgetDrawing(): void {
  drawn = undefined;
}

function draw(filters: View['filters']): NonNullable<typeof drawn> {
  const key = hashOf({ id: '', filters });
  if (drawn?.key === key) return drawn;
  const shown = shownItems(filters);
  const words = wordsOf(filters);
  const columns = shownColumns(filters);
  byId<HTMLOutputElement>('count').value = countText(shown);
  drawGrid(shown, columns);
  drawn = { key, shown, reveal: drawItems(shown, { words, clusters: columns.length }) };
  for (const part of document.querySelectorAll('.lead, #grid')) {
    unmarkMatches(part);
    markMatches(part, words);
  }
  if (shown.length === 0 && items.length > 0) list.append(nothingText(filters));
  return drawn;
}

function nothingText(filters: View['filters']): string {
  const [column] = filters.cluster ? shownColumns(filters) : [];
  if (column !== undefined && clusterAt(column).state === 'incomplete') {
    return `Nothing to show: ${filters.cluster} could not be planned in full.`;
  }
  const above = document.querySelector('.lead .match') ? ' Matches in the summary above are marked.' : '';
  return `No change matches the search and the filters.${above}`;
}

/** As the headline counts: neither releases, nor hooks, nor drift that stays. */
function countText(shown: readonly ShownItem[]): string {
  const changesIn = (all: readonly Pick<ShownItem, 'variants'>[]): number =>
    all
      .flatMap(({ variants }) => variants.filter(({ isCounted }) => isCounted))
      .reduce((sum, { columns }) => sum + columns.length, 0);
  const count = changesIn(shown);
  const total = changesIn(items);
  const noun = clusters.length > 1 ? 'change' : 'object';
  return `${count < total ? `${count} of ` : ''}${total} ${noun}${total === 1 ? '' : 's'}`;
}
