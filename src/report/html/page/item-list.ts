// A section for each item. What does not fit waits behind a button or a closed section, so a large plan stays quick.
import type { PageVariant, ShownItem } from './data.js';
import { diffTable } from './diff-table.js';
import { byId, element, lazySection, paged, span, type LazySection, type NodeOrText } from './dom.js';
import { rowsText } from './filters.js';
import { markMatches } from './matches.js';
import { clusterAt, clusters, MARKS, namesOf, sharedOf, titleOf } from './plan.js';

export const LISTED_ITEMS = 300;
const LISTED_VARIANTS = 12;
const OPEN_ROWS = 2000;
const OPEN_VARIANTS = 4;
/** What a section's heading and margins count as. */
const ROWS_OF_FRAME = 10;
const NAMED_CLUSTERS = 4;
const OPEN_MEMBERS = 12;

export const list = byId('objects');

/** Draws the item at an index if need be, and opens it. Gives its section, or that of one cluster's change. */
export type Reveal = (index: number, column: number | undefined) => HTMLDetailsElement | undefined;

interface Drawing {
  /** Those of the search. */
  readonly words: readonly string[];
  /** How many are in view. */
  readonly clusters: number;
}

/** While searching, routine changes are opened too. */
export function drawItems(shown: readonly ShownItem[], drawing: Drawing): Reveal {
  const sections: ItemSection[] = [];
  let room = OPEN_ROWS;
  const draw = (one: ShownItem): Node => {
    const section = itemSection(one, drawing);
    const size = one.variants.slice(0, OPEN_VARIANTS).reduce((sum, { rows }) => sum + rows.length + ROWS_OF_FRAME, 0);
    const isWanted = drawing.words.length > 0 || one.variants.some(({ isRoutine }) => !isRoutine);
    if (isWanted && (size <= room || sections.length === 0)) {
      room -= size;
      section.open();
    }
    sections.push(section);
    const link = element(
      'a',
      { href: `#${one.item.id}`, className: 'link', ariaLabel: `Link to ${titleOf(one.item)}` },
      '#',
    );
    return element('div', { className: 'frame' }, section.details, link);
  };
  list.replaceChildren();
  const drawUpTo = paged({ items: shown, size: LISTED_ITEMS, draw, parent: list });
  return (index, column) => {
    drawUpTo(index);
    return sections[index]?.reveal(column);
  };
}

/** A section in whose title and content the search's words are marked. */
function searchedSection(
  className: string,
  summary: readonly NodeOrText[],
  content: () => readonly NodeOrText[],
  { words }: Drawing,
): LazySection {
  const section = lazySection(className, summary, content, (details) => markMatches(details, words));
  markMatches(section.details, words);
  return section;
}

interface ItemSection extends LazySection {
  reveal(column: number | undefined): HTMLDetailsElement;
}

function itemSection({ item, variants }: ShownItem, drawing: Drawing): ItemSection {
  const actions = [...new Set(variants.map(({ action }) => action))].map(actionTag);
  const summary = [...actions, element('b', {}, titleOf(item)), ...badgesOf(variants, drawing.clusters)];
  const variantSections: LazySection[] = [];
  let drawVariantsUpTo: ((index: number) => void) | undefined;
  const drawVariant = (variant: PageVariant, index: number): Node => {
    const section = variantSection(variant, drawing);
    if (index < OPEN_VARIANTS) section.open();
    variantSections.push(section);
    return section.details;
  };
  const content = (): Node[] => {
    if (clusters.length === 1) return variants.flatMap((variant) => variantContent(variant, drawing));
    const parent = element('div');
    drawVariantsUpTo = paged({ items: variants, size: LISTED_VARIANTS, draw: drawVariant, parent });
    return [parent];
  };
  const section = searchedSection('object', summary, content, drawing);
  section.details.id = item.id;
  return {
    ...section,
    reveal(column) {
      section.open();
      const index = variants.findIndex(({ columns }) => columns.some((other) => other === column));
      drawVariantsUpTo?.(index);
      variantSections[index]?.open();
      return (variantSections[index] ?? section).details;
    },
  };
}

function variantSection(variant: PageVariant, drawing: Drawing): LazySection {
  const names = namesOf(variant.columns);
  const isMatch = (name: string): boolean => drawing.words.some((word) => name.toLowerCase().includes(word));
  const first = names.toSorted((a, b) => Number(isMatch(b)) - Number(isMatch(a))).slice(0, NAMED_CLUSTERS);
  const some = [...first, ...(names.length > NAMED_CLUSTERS ? ['…'] : [])].join(', ');
  const where = span('where', names.length > 1 ? `${names.length} clusters: ${some}` : some);
  const all = (): Node[] => [element('p', { className: 'members' }, names.join(', '))];
  const content = (): Node[] => [
    ...(names.length > NAMED_CLUSTERS
      ? [searchedSection('part', [`All ${names.length} clusters`], all, drawing).details]
      : []),
    ...variantContent(variant, drawing),
  ];
  return searchedSection('variant', [actionTag(variant.action), where, ...badgesOf([variant], 0)], content, drawing);
}

function variantContent(variant: PageVariant, drawing: Drawing): Node[] {
  const { rows, remarks, columns, sample, own } = variant;
  const differs = columns.length > 1 && Object.keys(own).length > 0;
  const whose = `The lines are those of ${clusterAt(sample).name}. Filter to a cluster to see its own`;
  const texts = [...remarks, ...(differs ? [whose] : [])];
  return [
    ...(texts.length > 0 ? [element('p', { className: 'remark' }, texts.join(' · '))] : []),
    ...(rows.length > 0 ? [diffTable(variant)] : []),
    ...sharedParts(variant, drawing),
    ...membersPart(variant, drawing),
  ];
}

/** Each opens onto its diff, and is open where the object has nothing else to show or the search is found in it. */
function sharedParts(variant: PageVariant, drawing: Drawing): Node[] {
  return sharedOf(variant).map((shared) => {
    const link = element('a', { href: `#${shared.item.id}` }, 'See all that have it');
    const content = (): Node[] => [diffTable(shared.variant), element('p', { className: 'remark' }, link)];
    const section = searchedSection('part', [span('', `Shared: ${titleOf(shared.item)}`)], content, drawing);
    const isFound = drawing.words.some((word) => rowsText(shared.variant).includes(word));
    if (isFound || variant.rows.length === 0) section.open();
    return section.details;
  });
}

function membersPart({ members }: PageVariant, drawing: Drawing): Node[] {
  if (!members) return [];
  const content = (): Node[] => {
    const entries = members.map(({ id, text }) => element('li', {}, element('a', { href: `#${id}` }, text)));
    return [element('ul', { className: 'members' }, ...entries)];
  };
  const section = searchedSection('part', [`The ${members.length} objects`], content, drawing);
  if (members.length <= OPEN_MEMBERS) section.open();
  return [section.details];
}

function actionTag(action: PageVariant['action']): Node {
  return span(`action ${action}`, `${MARKS[action]} ${action}`);
}

/** A badge that is not true of all the clusters `inView` says of how many it is. */
function badgesOf(variants: readonly PageVariant[], inView: number): Node[] {
  const badges = new Map<string, { readonly tone: string; readonly columns: Set<number> }>();
  for (const { badges: own, columns } of variants) {
    for (const [tone, text] of own) {
      badges.set(text, { tone, columns: new Set([...(badges.get(text)?.columns ?? []), ...columns]) });
    }
  }
  return [...badges].map(([text, { tone, columns }]) =>
    span(`badge ${tone}`, columns.size < inView ? `${text} in ${columns.size} of ${inView} clusters` : text),
  );
}
