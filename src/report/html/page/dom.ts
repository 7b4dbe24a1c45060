// Building blocks of the page. They set text only, never markup.

export type NodeOrText = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: readonly NodeOrText[]
): HTMLElementTagNameMap[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function span(className: string, ...children: readonly NodeOrText[]): HTMLSpanElement {
  return element('span', { className }, ...children);
}

/** One of the elements that html.ts writes. */
export function byId<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

interface Paging<T> {
  readonly items: readonly T[];
  /** How many are drawn at once. */
  readonly size: number;
  readonly draw: (item: T, index: number) => Node;
  readonly parent: Element;
  /** Where the button goes, if not into `parent`. */
  readonly buttonParent?: Element;
}

/** Appends the first items, and a button for the next ones. Gives a function that draws up to an index. */
export function paged<T>({ items, size, draw, parent, buttonParent = parent }: Paging<T>): (index: number) => void {
  let done = 0;
  const more = element('button', { type: 'button', className: 'more', onclick: () => drawUpTo(done + size - 1) });
  const drawUpTo = (index: number): void => {
    if (index < done) return;
    more.remove();
    for (const item of items.slice(done, index + 1)) {
      parent.append(draw(item, done));
      done++;
    }
    more.textContent = `Show more (${items.length - done} left)`;
    if (done < items.length) buttonParent.append(more);
  };
  drawUpTo(size - 1);
  return drawUpTo;
}

export interface LazySection {
  readonly details: HTMLDetailsElement;
  /** Opens it, and makes its content at once. */
  open(): void;
}

/** A closed section whose content is made when it first opens. */
export function lazySection(
  className: string,
  summary: readonly NodeOrText[],
  content: () => readonly NodeOrText[],
  onFilled: (details: HTMLDetailsElement) => void,
): LazySection {
  const details = element('details', { className }, element('summary', {}, ...summary));
  const fill = (): void => {
    if (!details.open || details.children.length > 1) return;
    details.append(...content());
    onFilled(details);
  };
  details.addEventListener('toggle', fill);
  return {
    details,
    open() {
      details.open = true;
      fill();
    },
  };
}
