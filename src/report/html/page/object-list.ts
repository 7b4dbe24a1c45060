// A section for each object. What does not fit waits behind a button or a closed section, so a large plan stays quick.
import type { PageVariant, ShownVariants } from './data.js';
import { diffTable } from './diff-table.js';
import { byId, element, lazySection, paged, span, type LazySection } from './dom.js';
import { clusters, MARKS, namesOf, titleOf } from './plan.js';

export const LISTED_OBJECTS = 300;
const LISTED_VARIANTS = 12;
const OPEN_ROWS = 2000;
const OPEN_VARIANTS = 4;
/** What a section's heading and margins count as. */
const ROWS_OF_FRAME = 10;
const NAMED_CLUSTERS = 4;

export const list = byId('objects');

/** Draws the object at an index if need be, and opens it. Gives its section, or that of one cluster's change. */
export type Reveal = (index: number, column: number | undefined) => HTMLDetailsElement | undefined;

/** While searching, routine changes are opened too. */
export function drawObjects(shown: readonly ShownVariants[], isSearching: boolean): Reveal {
  const sections: ObjectSection[] = [];
  let room = OPEN_ROWS;
  const draw = (one: ShownVariants): Node => {
    const section = objectSection(one);
    const size = one.variants.slice(0, OPEN_VARIANTS).reduce((sum, { rows }) => sum + rows.length + ROWS_OF_FRAME, 0);
    if (size <= room && (isSearching || one.variants.some(({ routine }) => !routine))) {
      room -= size;
      section.open();
    }
    sections.push(section);
    return section.details;
  };
  list.replaceChildren();
  const drawUpTo = paged({ items: shown, size: LISTED_OBJECTS, draw, parent: list });
  return (index, column) => {
    drawUpTo(index);
    return sections[index]?.reveal(column);
  };
}

interface ObjectSection extends LazySection {
  reveal(column: number | undefined): HTMLDetailsElement;
}

function objectSection({ object, variants }: ShownVariants): ObjectSection {
  const link = element('a', { href: `#${object.id}`, className: 'link', ariaLabel: `Link to ${titleOf(object)}` }, '#');
  const actions = [...new Set(variants.map(({ action }) => action))].map(actionTag);
  const summary = [...actions, element('b', {}, titleOf(object)), ...badgesOf(variants), link];

  const variantSections: LazySection[] = [];
  let drawVariantsUpTo: ((index: number) => void) | undefined;
  const drawVariant = (variant: PageVariant, index: number): Node => {
    const section = variantSection(variant);
    if (index < OPEN_VARIANTS) section.open();
    variantSections.push(section);
    return section.details;
  };
  const section = lazySection('object', summary, () => {
    if (clusters.length === 1) return variants.flatMap(variantContent);
    const parent = element('div');
    drawVariantsUpTo = paged({ items: variants, size: LISTED_VARIANTS, draw: drawVariant, parent });
    return [parent];
  });
  section.details.id = object.id;

  return {
    ...section,
    reveal(column) {
      section.open();
      const index = variants.findIndex((variant) => variant.clusters.some((other) => other === column));
      drawVariantsUpTo?.(index);
      variantSections[index]?.open();
      return (variantSections[index] ?? section).details;
    },
  };
}

function variantSection(variant: PageVariant): LazySection {
  const names = namesOf(variant.clusters);
  const first = names.slice(0, NAMED_CLUSTERS).join(', ') + (names.length > NAMED_CLUSTERS ? ', …' : '');
  const where = names.length > 1 ? `${names.length} clusters: ${first}` : first;
  const summary = [actionTag(variant.action), span('where', where), ...badgesOf([variant])];
  return lazySection('variant', summary, () => variantContent(variant));
}

function variantContent(variant: PageVariant): Node[] {
  const [first, second] = namesOf(variant.clusters);
  const hasDiff = variant.rows.length > 0;
  const texts = [...variant.remarks, ...(second && hasDiff ? [`Unchanged lines are those of ${first}`] : [])];
  const remarks = texts.length > 0 ? [element('p', { className: 'remark' }, texts.join(' · '))] : [];
  return hasDiff ? [...remarks, diffTable(variant)] : remarks;
}

function actionTag(action: PageVariant['action']): Node {
  return span(`action ${action}`, `${MARKS[action]} ${action}`);
}

function badgesOf(variants: readonly PageVariant[]): Node[] {
  const tones = new Map(variants.flatMap(({ badges }) => badges.map(([tone, text]) => [text, tone] as const)));
  return [...tones].map(([text, tone]) => span(`badge ${tone}`, text));
}
