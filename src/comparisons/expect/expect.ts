// Is this still the plan that was approved? Pure.
import { KplanError } from '../../objects/errors.js';
import { keyOf } from '../../objects/object.js';
import { isJoined, joinComparisons, targetsOf } from '../../plan/join.js';
import type { Comparison, Departure, Plan, Target } from '../../plan/types.js';
import { NOTHING_FOUND } from '../clusters.js';
import { anotherCluster, isSameCluster, NO_IDENTITY } from '../identity.js';
import { compareTargets } from './targets.js';

/** The plan, with its comparison. Throws if the approved one is for another cluster. */
export function comparedWith(approved: Plan, plan: Plan): Plan {
  if (approved.comparison && approved.comparison.kind !== 'expect') {
    throw new KplanError(
      'invalid-plan',
      `--expect: that is a report of kplan ${approved.comparison.kind}, and no plan of a deploy`,
      {
        hint: 'Give it the file that --out saved when the deploy was planned.',
      },
    );
  }
  const isReal = ({ placeholder }: Target): boolean => !placeholder;
  const expected = targetsOf(approved).filter(isReal);
  const found = targetsOf(plan).filter(isReal);
  const isOfOneCluster = [expected, found].every(
    (targets) => new Set(targets.map(({ cluster }) => cluster)).size === 1,
  );
  const unpaired = new Set(expected);
  const pairs = found.map((target) => {
    const partner = partnerOf(target, [...unpaired], isOfOneCluster);
    if (partner) unpaired.delete(partner);
    return { target, partner };
  });
  const stranger = found.find((target) =>
    isStranger(target, expected, { isOfOneCluster, isAlone: found.length === 1 }),
  );
  if (stranger) throw anotherCluster(expected, stranger);

  const parts = pairs.map(({ target, partner }) => {
    if (!target.complete) return NOTHING_FOUND;
    if (!partner) return only(target, 'the approved plan does not cover it');
    const compared = compareTargets(partner, target);
    const isUnidentified = target.identity && !partner.identity;
    return isUnidentified ? { ...compared, reservations: [NO_IDENTITY, ...compared.reservations] } : compared;
  });
  // A joined plan approves several commands, and each is held to its own part.
  const isOfThisCommand = !isJoined(approved) || isJoined(plan);
  const left = isOfThisCommand
    ? [...unpaired].map((target) => only(target, 'it is in the approved plan, and not in this one'))
    : [];
  return { ...plan, comparison: joinComparisons('expect', [...parts, ...left]) };
}

function only({ cluster, profile }: Target, message: string): Omit<Comparison, 'kind'> {
  const departure: Departure = { ...(cluster && { cluster }), ...(profile && { profile }), message, fields: [] };
  return { ...NOTHING_FOUND, departures: [departure] };
}

/** Contexts may be named otherwise where the deploy runs, so a name counts only where nothing better tells. */
function mayBeSame(one: Target, other: Target, isOfOneCluster: boolean): boolean {
  const bothHaveOne = (one.cluster === null) === (other.cluster === null);
  return isSameCluster(one, other) ?? (one.cluster === other.cluster || (isOfOneCluster && bothHaveOne));
}

function partnerOf<T extends Target>(target: Target, candidates: readonly T[], isOfOneCluster: boolean): T | undefined {
  const own = new Set(contentsOf(target));
  const ranked = candidates
    .filter(({ profile, waitsForSync }) => profile === target.profile && waitsForSync === target.waitsForSync)
    .filter((one) => mayBeSame(one, target, isOfOneCluster))
    .map((one) => ({ one, shared: contentsOf(one).filter((key) => own.has(key)).length }));
  const isNamesake = ({ one }: { one: T }): number => Number(one.cluster === target.cluster);
  return ranked.sort((a, b) => isNamesake(b) - isNamesake(a) || b.shared - a.shared)[0]?.one;
}

function contentsOf({ changes, releases }: Target): string[] {
  return [...changes.map(keyOf), ...releases.map(({ namespace, name }) => `${namespace}/${name}`)];
}

/** A cluster that has joined a fleet is a difference. One in the place of an approved cluster is a mistake. */
function isStranger(
  target: Target,
  expected: readonly Target[],
  { isOfOneCluster, isAlone }: Record<'isOfOneCluster' | 'isAlone', boolean>,
): boolean {
  if (!target.complete || expected.length === 0 || expected.some((one) => mayBeSame(one, target, isOfOneCluster))) {
    return false;
  }
  return isAlone || isOfOneCluster || expected.some(({ cluster }) => cluster === target.cluster);
}
