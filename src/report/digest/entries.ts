// From what is true of single objects to the lines of the digest: each thing once, for all its objects and clusters.
import { firstOfEach, groupBy, type Group } from '../../objects/grouping.js';
import { keyOf, type Ref } from '../../objects/object.js';
import { compareNaturally } from '../../objects/natural-order.js';
import type { Change, Target } from '../../plan/types.js';
import { phrase, plainText, quote, someJoined, type Phrase } from '../phrase.js';
import { wherePhrase, type Reach } from '../where.js';
import { nameText, outcomeText, pluralOf, refText } from '../wording.js';

/** One line of the digest. */
export interface Entry {
  readonly phrase: Phrase;
  /** The way out, on a line of its own. */
  readonly hint?: Phrase;
  /** All that it names or counts. */
  readonly objects: readonly Ref[];
  /** Where it holds. None for the whole run. */
  readonly targets: readonly Target[];
}

export interface Scope {
  readonly targets: readonly Target[];
  readonly reach: Reach;
}

/** A way to tell of changes. */
export interface Telling {
  /** What it finds in one change. Objects with equal findings share an entry. */
  readonly find: (change: Change) => readonly Phrase[];
  readonly tell: (finding: Phrase, changes: Group<Change>) => Phrase;
  /** Entries of greater weight come first. */
  readonly weigh?: (change: Change) => number;
  readonly changesOf?: (target: Target) => readonly Change[];
}

/** For a telling that has nothing to add to the objects themselves. */
export const PLAIN: readonly Phrase[] = [[]];

/** The weightiest come first, then those that few clusters have, then those with the most objects. */
export function entriesOf({ targets, reach }: Scope, { find, tell, weigh, changesOf }: Telling): Entry[] {
  const facts: { finding: Phrase; change: Change; target: Target; number: number }[] = [];
  for (const [number, target] of targets.entries()) {
    for (const change of changesOf?.(target) ?? target.changes) {
      for (const finding of find(change)) facts.push({ finding, change, target, number });
    }
  }
  // Objects share an entry if they have the same finding and outcome, in just the same targets.
  const alike = groupBy(facts, ({ finding, change }) => `${change.outcome} ${plainText(finding)}`).flatMap((same) => {
    const byObject = groupBy(same, ({ change }) => keyOf(change));
    return groupBy(byObject, (ofObject) => [...new Set(ofObject.map(({ number }) => number))].join());
  });
  const entries = alike.map(([ofFirst, ...ofOthers]) => {
    const [{ finding, change }] = ofFirst;
    const objects: Group<Change> = [change, ...ofOthers.map(([one]) => one.change)];
    const holders = [...new Set(ofFirst.map(({ target }) => target))];
    const outcome = ['applied', 'waiting'].includes(change.outcome) ? '' : ` (${outcomeText(change.outcome)})`;
    const text = phrase`${tell(finding, objects)}${outcome}${wherePhrase(holders, reach)}`;
    return { phrase: text, objects, targets: holders, weight: weigh?.(change) ?? 0 };
  });
  return entries.sort(
    (a, b) => b.weight - a.weight || a.targets.length - b.targets.length || b.objects.length - a.objects.length,
  );
}

const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'Job', 'CronJob', 'Pod'];

export function named(ref: Ref): Phrase {
  return quote(refText(ref), ref);
}

/** `Deployment web`, `6 Services`: for lines in which the object matters less than what happens to it. */
export function brieflyCounted(refs: Group<Ref>): Phrase {
  const [first] = refs;
  return refs.length === 1 ? quote(`${first.kind} ${nameText(first)}`, first) : countedObjects(refs);
}

/** `Deployment shop/web`, `6 Services`, `7 workloads` or `9 objects`. */
export function countedObjects(all: readonly Ref[]): Phrase {
  const refs = firstOfEach(all, keyOf);
  const [first] = refs;
  if (!first) return [];
  if (refs.length === 1) return named(first);
  if (refs.every(({ kind }) => WORKLOADS.includes(kind))) return phrase`${refs.length} workloads`;
  return refs.every(({ kind }) => kind === first.kind) ? countedOfKind(refs) : phrase`${refs.length} objects`;
}

export function countedOfKind(refs: readonly Ref[]): Phrase {
  const plural = pluralOf(refs[0]?.kind ?? '');
  // A kind that is a plain word needs no quoting.
  return phrase`${refs.length} ${/^[A-Za-z\d]+$/.test(plural) ? plural : quote(plural)}`;
}

/** Objects of one kind, with as many names as `room` takes: `3 Services: a, b, c`. */
export function listedObjects(refs: Group<Ref>, room: number): Phrase {
  const [first] = refs;
  if (refs.length === 1) return named(first);
  const isSpread = refs.some(({ namespace }) => namespace !== first.namespace);
  const names = refs
    .map((ref) => quote(`${isSpread ? `${ref.namespace}/` : ''}${nameText(ref)}`, ref))
    .sort((a, b) => compareNaturally(plainText(a), plainText(b)));
  const longest = names.reduce((most, name) => Math.max(most, plainText(name).length), 0);
  const fitting = Math.max(1, Math.floor(room / longest));
  return phrase`${countedOfKind(refs)}: ${someJoined(names, fitting)}`;
}

/** A finding that only keeps the kinds apart. */
export function ofKind({ kind }: Change): readonly Phrase[] {
  return [quote(kind)];
}
