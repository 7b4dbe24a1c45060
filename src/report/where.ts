// Which of a plan's targets something holds for, in a reader's words: clusters, unless there is only one.
import { compareNaturally } from '../objects/natural-order.js';
import type { Target } from '../plan/types.js';
import { phrase, someQuoted, type Phrase } from './phrase.js';

const MOST_NAMED = 2;

/** All that a plan covers. */
export interface Reach {
  readonly noun: 'cluster' | 'profile' | 'target';
  readonly size: number;
}

export function reachOf(all: readonly Target[]): Reach {
  const targets = all.filter(({ placeholder }) => !placeholder);
  const noun = (['cluster', 'profile'] as const).find((key) => new Set(targets.map((one) => one[key])).size > 1);
  return { noun: noun ?? 'target', size: placesOf(targets, noun ?? 'target').length };
}

function placesOf(targets: readonly Target[], noun: Reach['noun']): string[] {
  if (noun === 'target') return targets.map(() => '');
  return [...new Set(targets.map((target) => target[noun] ?? `(no ${noun})`))].sort(compareNaturally);
}

/** `all 33 clusters`, `1 of 33 clusters` */
export function shareText(targets: readonly Target[], reach: Reach): string {
  const count = placesOf(targets, reach.noun).length;
  const { size, noun } = reach;
  if (count < size) return `${count} of ${size} ${noun}s`;
  return size === 2 ? `both ${noun}s` : `all ${size} ${noun}s`;
}

/** ` in 1 of 33 clusters`. Empty in a plan of one target. */
export function inShare(targets: readonly Target[], reach: Reach): string {
  return reach.size > 1 && targets.length > 0 ? ` in ${shareText(targets, reach)}` : '';
}

/** `, in 1 of 33 clusters (prod-7)`, with the names where they are few. Empty for what holds in all. */
export function wherePhrase(targets: readonly Target[], reach: Reach): Phrase {
  const names = placesOf(targets, reach.noun);
  if (names.length === 0 || names.length >= reach.size) return [];
  const share = inShare(targets, reach);
  const isNamed = names.length <= MOST_NAMED && reach.noun !== 'target';
  return isNamed ? phrase`,${share} (${someQuoted(names, MOST_NAMED)})` : phrase`,${share}`;
}

export function byClusterName(a: Target, b: Target): number {
  return compareNaturally(a.cluster ?? '', b.cluster ?? '');
}
