// The search box, and the lists beside it.
import type { PageObject, PageVariant, ShownVariants } from './data.js';
import { byId, element } from './dom.js';
import { clusters, namesOf, objects, titleOf } from './plan.js';

type Facet = (object: PageObject, variant: PageVariant) => readonly string[];

const FACETS: Readonly<Record<string, Facet>> = {
  action: (_, variant) => [variant.action],
  kind: (object) => [object.kind],
  namespace: (object) => (object.namespace ? [object.namespace] : []),
  badge: (_, variant) => badgeTexts(variant),
  cluster: (_, variant) => namesOf(variant.clusters),
};

export const search = byId<HTMLInputElement>('search');

/** A list is offered only where choosing from it can narrow the page. */
const lists = Object.entries(FACETS).flatMap(([name, valuesOf]) => {
  const all = objects.flatMap((object) => object.variants.flatMap((variant) => valuesOf(object, variant)));
  const values = [...new Set(all)].sort();
  if (values.length < (name === 'badge' ? 1 : 2)) return [];
  const options = [new Option(`Any ${name}`, ''), ...values.map((value) => new Option(value, value))];
  return [{ select: element('select', { name, ariaLabel: name }, ...options), valuesOf }];
});
search.after(...lists.map(({ select }) => select));

export function searchWords(): string[] {
  return search.value.toLowerCase().split(/\s+/).filter(Boolean);
}

export function shownObjects(): ShownVariants[] {
  const words = searchWords();
  const chosen = lists.filter(({ select }) => select.value);
  const passes = (object: PageObject, variant: PageVariant): boolean =>
    chosen.every(({ select, valuesOf }) => valuesOf(object, variant).includes(select.value)) &&
    words.every((word) => searchText(object, variant).includes(word));
  return objects
    .map((object) => ({ object, variants: object.variants.filter((variant) => passes(object, variant)) }))
    .filter(({ variants }) => variants.length > 0);
}

export function shownColumns(): number[] {
  const only = lists.find(({ select }) => select.name === 'cluster')?.select.value;
  return clusters.flatMap(({ name }, column) => (!only || name === only ? [column] : []));
}

function badgeTexts({ badges }: PageVariant): string[] {
  return badges.map(([, text]) => text);
}

const searchTexts = new Map<PageVariant, string>();

function searchText(object: PageObject, variant: PageVariant): string {
  const known = searchTexts.get(variant);
  if (known !== undefined) return known;
  const lines = variant.rows.map(({ text }) => text);
  const parts = [titleOf(object), ...variant.remarks, ...badgeTexts(variant), ...lines, ...namesOf(variant.clusters)];
  const text = parts.join('\n').toLowerCase();
  searchTexts.set(variant, text);
  return text;
}
