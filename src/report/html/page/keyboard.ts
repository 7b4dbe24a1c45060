// Moving from one section to the next.
import { search } from './filters.js';
import { list } from './item-list.js';

/** The section that was last linked to or focused. A browser drops the focus when it follows a link by itself. */
let current: Element | undefined;

/** Focuses the title of a section, or of a part of one, and brings it under the bar. */
export function goTo(section: Element): void {
  section.querySelector('summary')?.focus({ preventScroll: true });
  section.scrollIntoView();
  current = section.closest('.frame') ?? undefined;
}

export function focusNeighbour(direction: 'nextElementSibling' | 'previousElementSibling'): void {
  const next = current?.isConnected ? current[direction] : list.firstElementChild;
  // After the last section comes the button for more.
  if (next instanceof HTMLButtonElement) next.focus();
  else if (next) goTo(next);
}

const SHORTCUTS: Readonly<Record<string, () => void>> = {
  '/': () => search.focus(),
  j: () => focusNeighbour('nextElementSibling'),
  k: () => focusNeighbour('previousElementSibling'),
};

export function listenToKeys(): void {
  list.addEventListener('focusin', ({ target }) => {
    current = (target as Element).closest('.frame') ?? current;
  });
  document.addEventListener('keydown', (event) => {
    const isTyping = (event.target as Element).matches('input, select');
    const shortcut = SHORTCUTS[event.key];
    if (!shortcut || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    shortcut();
  });
}
