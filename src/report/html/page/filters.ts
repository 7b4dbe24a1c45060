// The search box, and the lists beside it.
import { compareNaturally } from '../../../objects/natural-order.js';
import type { View } from './address.js';
import type { PageItem, PageVariant, ShownItem } from './data.js';
import { byId, element } from './dom.js';
import { clusters, inColumn, items, namesOf, sharedOf, titleOf } from './plan.js';

type Filters = View['filters'];
type Facet = (item: PageItem, variant: PageVariant) => readonly string[];

const FACETS: Readonly<Record<string, Facet>> = {
  action: ({ role }, { action }) => (role === 'shared' ? [] : [action]),
  kind: ({ kind }) => (kind ? [kind] : []),
  namespace: ({ namespace }) => (namespace ? [namespace] : []),
  badge: (_, variant) => badgeTexts(variant),
  cluster: (_, variant) => namesOf(variant.columns),
};

export const search = byId<HTMLInputElement>('search');

/** A list is offered only where choosing from it can narrow the page. */
const lists = Object.entries(FACETS).flatMap(([name, valuesOf]) => {
  const found = items.flatMap((item) => item.variants.flatMap((variant) => valuesOf(item, variant)));
  const values = [...new Set(name === 'cluster' ? clusters.map((cluster) => cluster.name) : found)];
  if (values.length < (name === 'badge' ? 1 : 2)) return [];
  const options = values.sort(compareNaturally).map((value) => new Option(value, value));
  return element('select', { name, ariaLabel: name }, new Option(`Any ${name}`, ''), ...options);
});
byId('controls').prepend(...lists);

export function readFilters(): Filters {
  return Object.fromEntries([search, ...lists].map(({ name, value }) => [name, value]));
}

/** A value that a list does not offer is dropped. */
export function setFilters(filters: Filters): void {
  for (const control of [search, ...lists]) control.value = filters[control.name] ?? '';
  for (const list of lists) list.selectedIndex = Math.max(0, list.selectedIndex);
}

export function wordsOf({ q = '' }: Filters): string[] {
  return q.toLowerCase().split(/\s+/).filter(Boolean);
}

export function shownColumns({ cluster }: Filters): number[] {
  return clusters.flatMap(({ name }, column) => (!cluster || name === cluster ? [column] : []));
}

export function shownItems(filters: Filters, among: readonly PageItem[] = items): ShownItem[] {
  const words = wordsOf(filters);
  const chosen = Object.entries(FACETS).filter(([name]) => filters[name]);
  const [column] = filters.cluster ? shownColumns(filters) : [];
  const passing = (item: PageItem): PageVariant[] =>
    item.variants
      .filter((variant) => chosen.every(([name, valuesOf]) => valuesOf(item, variant).includes(filters[name] ?? '')))
      .map((variant) => (column === undefined ? variant : inColumn(variant, column)))
      .flatMap((variant) => matching(item, variant, words));
  return among.map((item) => ({ item, variants: passing(item) })).filter(({ variants }) => variants.length > 0);
}

/** The variant if it holds every word, or else as each cluster has it whose own rows do. */
function matching(item: PageItem, variant: PageVariant, words: readonly string[]): PageVariant[] {
  const holdsAll = (one: PageVariant): boolean => words.every((word) => searchText(item, one).includes(word));
  if (holdsAll(variant)) return [variant];
  return Object.keys(variant.own)
    .map((column) => inColumn(variant, Number(column)))
    .filter(holdsAll);
}

function badgeTexts({ badges }: PageVariant): string[] {
  return badges.map(([, text]) => text);
}

export function rowsText({ rows }: PageVariant): string {
  return rows
    .map(({ text, note = '' }) => `${text} ${note}`)
    .join('\n')
    .toLowerCase();
}

const searchTexts = new WeakMap<PageVariant, string>();

function searchText(item: PageItem, variant: PageVariant): string {
  const known = searchTexts.get(variant);
  if (known !== undefined) return known;
  const diffs = [variant, ...sharedOf(variant).map((shared) => shared.variant)].map(rowsText);
  const parts = [titleOf(item), ...variant.remarks, ...badgeTexts(variant), ...diffs, ...namesOf(variant.columns)];
  const text = parts.join('\n').toLowerCase();
  searchTexts.set(variant, text);
  return text;
}
