// The page's script. It runs in the browser, on the data that page-data.ts makes. The address holds all its state.
import { hashOf, viewOf, type View } from './address.js';
import { narrowScreen } from './diff-table.js';
import { byId } from './dom.js';
import { readFilters, search } from './filters.js';
import { grid, moveInGrid } from './grid.js';
import { list } from './item-list.js';
import { focusNeighbour, listenToKeys } from './keyboard.js';
import { items } from './plan.js';
import { restoreTheme, switchTheme } from './theme.js';
import { forgetDrawing, measureBar, reachable, show } from './view.js';

const form = byId<HTMLFormElement>('filters');

function navigate(wanted: View, step: 'pushState' | 'replaceState'): void {
  const found = reachable(wanted);
  const hash = hashOf(found.view);
  if (hash !== (location.hash || '#')) {
    history.replaceState({ scrollY }, '');
    history[step](null, '', hash);
  }
  show(found);
}

function followAddress(): void {
  navigate(viewOf(location.hash), 'replaceState');
}

function openAll(open: boolean): void {
  for (const section of list.querySelectorAll<HTMLDetailsElement>('.object')) section.open = open;
}

form.addEventListener('input', ({ target }) => {
  // One search is one step back, however many keys it took.
  const { id, filters } = viewOf(location.hash);
  const goesOn = target === search && !id && Boolean(filters.q);
  navigate({ id: '', filters: readFilters() }, goesOn ? 'replaceState' : 'pushState');
});
form.addEventListener('submit', (event) => {
  event.preventDefault();
  focusNeighbour('nextElementSibling');
});
document.addEventListener('click', (event) => {
  const link = (event.target as Element).closest('a');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  navigate({ ...viewOf(link.hash), filters: readFilters() }, 'pushState');
});
window.addEventListener('popstate', ({ state }: { state: { scrollY: number } | null }) => {
  followAddress();
  if (state) scrollTo(0, state.scrollY);
});
// After the browser's own jump to a fragment, which knows nothing of the bar or the focus.
window.addEventListener('hashchange', () => history.state ?? followAddress());
window.addEventListener('load', followAddress);
narrowScreen.addEventListener('change', () => {
  forgetDrawing();
  followAddress();
});
grid.addEventListener('keydown', moveInGrid);
byId('expand').onclick = () => openAll(true);
byId('collapse').onclick = () => openAll(false);
byId('theme').onclick = switchTheme;
byId('more').onclick = () => {
  byId('more').ariaExpanded = String(byId('more').ariaExpanded !== 'true');
};

history.scrollRestoration = 'manual';
restoreTheme();
listenToKeys();
form.hidden = items.length === 0 && location.hash === '';
new ResizeObserver(measureBar).observe(form);
followAddress();
