// The page's script. It runs in the browser, on the data that page-data.ts makes.
import type { ShownVariants } from './data.js';
import { byId } from './dom.js';
import { search, searchWords, shownColumns, shownObjects } from './filters.js';
import { drawGrid, grid, moveInGrid } from './grid.js';
import { drawObjects, list, type Reveal } from './object-list.js';
import { objects } from './plan.js';

const form = byId<HTMLFormElement>('filters');
let shown: readonly ShownVariants[] = [];
let reveal: Reveal | undefined;

function draw(): void {
  shown = shownObjects();
  const count = shown.length < objects.length ? `${shown.length} of ${objects.length}` : objects.length;
  byId<HTMLOutputElement>('count').value = `${count} shown`;
  drawGrid(shown, shownColumns());
  reveal = drawObjects(shown, searchWords().length > 0);
}

/** The address ends in `#Deployment.apps/shop/web`, with `@` and a column for one cluster's change. */
function followAddress(): void {
  const [id, column] = location.hash.slice(1).split('@');
  if (!objects.some((object) => object.id === id)) return;
  const indexOfObject = (): number => shown.findIndex(({ object }) => object.id === id);
  if (indexOfObject() < 0) {
    form.reset();
    draw();
  }
  const section = reveal?.(indexOfObject(), column === undefined ? undefined : Number(column));
  section?.querySelector('summary')?.focus({ preventScroll: true });
  section?.scrollIntoView();
}

function focusNeighbour(direction: 'nextElementSibling' | 'previousElementSibling'): void {
  const current = document.activeElement?.closest('.object');
  const next = (current ? current[direction] : list.firstElementChild) as HTMLElement | null;
  // After the last section comes the button for more.
  (next?.querySelector('summary') ?? next)?.focus();
}

function openAll(open: boolean): void {
  for (const section of list.querySelectorAll<HTMLDetailsElement>('.object')) section.open = open;
}

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = isDark ? 'light' : 'dark';
}

const SHORTCUTS: Readonly<Record<string, () => void>> = {
  '/': () => search.focus(),
  j: () => focusNeighbour('nextElementSibling'),
  k: () => focusNeighbour('previousElementSibling'),
};

document.addEventListener('keydown', (event) => {
  const isTyping = (event.target as Element).matches('input, select');
  const shortcut = SHORTCUTS[event.key];
  if (!shortcut || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  shortcut();
});
grid.addEventListener('keydown', moveInGrid);
form.addEventListener('input', draw);
form.addEventListener('submit', (event) => {
  event.preventDefault();
  focusNeighbour('nextElementSibling');
});
// A second click on the same link changes no hash.
document.addEventListener('click', ({ target }) => {
  if ((target as Element).closest('a')?.hash === location.hash) followAddress();
});
window.addEventListener('hashchange', followAddress);
byId('expand').onclick = () => openAll(true);
byId('collapse').onclick = () => openAll(false);
byId('theme').onclick = switchTheme;

if (objects.length > 0) {
  form.hidden = false;
  draw();
  followAddress();
}
