// Which of a plan's targets something holds for, in a reader's words: clusters, unless there is only one.
import { compareNaturally } from '../objects/natural-order.js';
import type { Target } from '../plan/types.js';
import { phrase, someQuoted, type Phrase } from './phrase.js';
import { AT_NEXT_SYNC } from './wording.js';

const MOST_NAMED = 2;

/** All that a plan covers. */
export interface Reach {
  readonly noun: 'cluster' | 'profile' | 'target';
  readonly size: number;
}

export function reachOf(all: readonly Target[]): Reach {
  const targets = all.filter(({ placeholder }) => !placeholder);
  const varies = (key: 'cluster' | 'profile'): boolean => new Set(targets.map((one) => one[key])).size > 1;
  const noun = (['cluster', 'profile'] as const).find(varies) ?? 'target';
  return { noun, size: namesOf(targets, noun).length };
}

function namesOf(targets: readonly Target[], noun: Reach['noun']): string[] {
  if (noun === 'target') return namesOnOneCluster(targets);
  return [...new Set(targets.map((target) => target[noun] ?? `(no ${noun})`))].sort(compareNaturally);
}

/** They have no names, and are only counted. What waits for a sync does not count beside the rest. */
function namesOnOneCluster(targets: readonly Target[]): string[] {
  const own = targets.filter(({ waitsForSync }) => !waitsForSync);
  return (own.length > 0 ? own : targets).map(() => '');
}

function allWaitForSync(targets: readonly Target[]): boolean {
  return targets.length > 0 && targets.every(({ waitsForSync }) => waitsForSync);
}

/** `all 33 clusters`, `1 of 33 clusters` */
export function shareText(targets: readonly Target[], reach: Reach): string {
  const count = namesOf(targets, reach.noun).length;
  const { size, noun } = reach;
  if (count < size) return `${count} of ${size} ${noun}s`;
  return size === 2 ? `both ${noun}s` : `all ${size} ${noun}s`;
}

/** ` in 1 of 33 clusters`. Empty in a plan of one target. */
export function inShare(targets: readonly Target[], reach: Reach): string {
  return reach.size > 1 && targets.length > 0 ? ` in ${shareText(targets, reach)}` : '';
}

/** The same, and ` at the next sync` for what the merge itself does not do. */
export function whereAndWhen(targets: readonly Target[], reach: Reach): string {
  return inShare(targets, reach) + (allWaitForSync(targets) ? ` ${AT_NEXT_SYNC}` : '');
}

/** `, in 1 of 33 clusters (prod-7)`, with the names where they are few. Empty for what holds in all. */
export function wherePhrase(targets: readonly Target[], reach: Reach): Phrase {
  return phrase`${sharePhrase(targets, reach)}${allWaitForSync(targets) ? `, ${AT_NEXT_SYNC}` : ''}`;
}

function sharePhrase(targets: readonly Target[], reach: Reach): Phrase {
  const names = namesOf(targets, reach.noun);
  if (names.length === 0 || names.length >= reach.size) return [];
  const share = inShare(targets, reach);
  const isNamed = names.length <= MOST_NAMED && reach.noun !== 'target';
  return isNamed ? phrase`,${share} (${someQuoted(names, MOST_NAMED)})` : phrase`,${share}`;
}

export function byClusterName(a: Target, b: Target): number {
  return compareNaturally(a.cluster ?? '', b.cluster ?? '');
}
