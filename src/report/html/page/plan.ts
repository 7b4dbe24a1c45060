// The plan that this page holds, and the names of its parts.
import type { PageCluster, PageData, PageItem, PageVariant, Variant } from './data.js';
import { byId } from './dom.js';

export const { clusters, items } = JSON.parse(byId('plan').textContent ?? '') as PageData;
export const itemsById: ReadonlyMap<string, PageItem> = new Map(items.map((item) => [item.id, item]));

export const MARKS: Readonly<Record<Variant['action'], string>> = {
  create: '+',
  update: '~',
  replace: '±',
  delete: '−',
  orphan: '<',
  unchanged: '=',
  drift: '≠',
};

export function clusterAt(column: number): PageCluster {
  return clusters[column] ?? { name: '' };
}

export function namesOf(columns: readonly number[]): string[] {
  return columns.map((column) => clusterAt(column).name);
}

export function titleOf({ kind, namespace, name }: PageItem): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`.trimStart();
}

/** A variant as one of its clusters has it. */
export function inColumn(variant: PageVariant, column: number): PageVariant {
  const narrowed = { ...variant, columns: [column], sample: column, own: {} };
  const own = variant.own[column];
  if (!own) return narrowed;
  return { ...narrowed, remarks: own.remarks, rows: variant.rows.toSpliced(own.start, own.count, ...own.rows) };
}

/** The changes that a variant shares with other objects, each with its title. */
export function sharedOf({ shared = [] }: PageVariant): { readonly item: PageItem; readonly variant: PageVariant }[] {
  return shared.flatMap((id) => {
    const item = itemsById.get(id);
    const variant = item?.variants[0];
    return item && variant ? { item, variant } : [];
  });
}
