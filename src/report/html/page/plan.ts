// The plan that this page holds, and the names of its parts.
import type { PageCluster, PageData, PageObject, Variant } from './data.js';
import { byId } from './dom.js';

export const { clusters, objects } = JSON.parse(byId('plan').textContent ?? '') as PageData;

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

export function titleOf({ kind, namespace, name }: PageObject): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}
