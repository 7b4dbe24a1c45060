// Is this still the plan that was approved? Pure.
import { keyOf } from '../../objects/object.js';
import { inTarget } from '../../plan/about.js';
import { isJoined, joinComparisons, targetsOf, type ComparisonPart } from '../../plan/join.js';
import type { Plan, Target } from '../../plan/types.js';
import { refuseReport } from '../deploy-plan.js';
import { NOTHING_FOUND } from '../findings.js';
import { anotherCluster, isSameCluster, NO_IDENTITY } from '../identity.js';
import { idOf } from './releases.js';
import { compareTargets } from './targets.js';

/** The plan, with its comparison. Throws if the approved one is for another cluster. */
export function comparedWith(approved: Plan, plan: Plan): Plan {
  refuseReport(approved, '--expect: ');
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
    if (!partner) return withoutPartner(target, 'the approved plan does not cover it');
    const compared = compareTargets(partner, target);
    const isUnidentified = target.identity && !partner.identity;
    return isUnidentified ? { ...compared, reservations: [NO_IDENTITY, ...compared.reservations] } : compared;
  });
  // A joined plan approves several commands, and each is held to its own part.
  const isOfThisCommand = !isJoined(approved) || isJoined(plan);
  const left = isOfThisCommand
    ? [...unpaired].map((target) => withoutPartner(target, 'it is in the approved plan, and not in this one'))
    : [];
  return { ...plan, comparison: joinComparisons('expect', [...parts, ...left]) };
}

/** For a target that only one of the plans has. */
function withoutPartner(target: Target, message: string): ComparisonPart {
  return { ...NOTHING_FOUND, departures: [{ ...inTarget(target), message, fields: [] }] };
}

/** Contexts may be named otherwise where the deploy runs, so a name counts only where nothing better tells. */
function mayBeSame(one: Target, other: Target, isOfOneCluster: boolean): boolean {
  const bothOrNeitherHaveOne = (one.cluster === null) === (other.cluster === null);
  const mayBeRenamed = isOfOneCluster && bothOrNeitherHaveOne;
  return isSameCluster(one, other) ?? (one.cluster === other.cluster || mayBeRenamed);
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
  return [...changes.map(keyOf), ...releases.map(idOf)];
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
