// An order in which the units succeed, if there is one: Flux tries each again until it does. Pure.
import type { Intent, Step } from '../../../intent/step.js';
import { CRD, kindDefinedBy } from '../../../merge/definitions.js';
import { addTo, type Group } from '../../../objects/grouping.js';
import { groupKindOf, keyOf, type Ref } from '../../../objects/object.js';
import type { Unit } from '../model/scope.js';
import { idOf, type World } from '../model/world.js';
import { allDependenciesOf } from './readiness.js';

/** A unit's applies, or its deletions. */
export interface Part {
  readonly unit: Unit;
  readonly intent: Intent;
}

export function partsInOrder(units: readonly Unit[], world: World): Part[] {
  const byId = new Map(units.map((unit) => [unit.id, unit]));
  const providers = new Map<string, Group<Unit>>();
  for (const unit of units) for (const name of new Set(offersOf(unit))) addTo(providers, name, unit);
  const parentOf = (unit: Unit): Unit | undefined => providers.get(unit.id)?.find((other) => other !== unit);
  const removedBy = (parent: Unit): Unit[] => units.filter((unit) => unit.isRemoved && parentOf(unit) === parent);

  /** What must come first, whatever else does. */
  const prerequisitesOf = (unit: Unit): Set<Unit> => {
    const directOf = (one: Unit): Unit[] => [
      ...[parentOf(one)].filter((parent) => parent !== undefined),
      ...[...allDependenciesOf(one.object, world)].flatMap((other) => byId.get(idOf(other)) ?? []),
    ];
    const all = new Set(directOf(unit));
    for (const one of all) for (const other of directOf(one)) all.add(other);
    return all;
  };
  const prerequisites = new Map(units.map((unit) => [unit, prerequisitesOf(unit)]));

  const parts: Part[] = [];
  const begun = new Set<Unit>();
  const underWay = new Set<Unit>();
  const visit = (unit: Unit): void => {
    if (begun.has(unit)) return;
    begun.add(unit);
    underWay.add(unit);
    const first = [...(prerequisites.get(unit) ?? [])];
    first.forEach(visit);
    // What its dependencies bring through their own children, and whatever else it has a use for.
    const theirChildren = units.filter((other) =>
      first.some((one) => one !== parentOf(unit) && parentOf(other) === one),
    );
    const helpers = [...needsOf(unit).flatMap((name) => providers.get(name) ?? []), ...theirChildren];
    const canComeFirst = (helper: Unit): boolean =>
      ![...(prerequisites.get(helper) ?? [])].some((one) => underWay.has(one));
    helpers.filter(canComeFirst).forEach(visit);
    underWay.delete(unit);
    emit(unit);
  };
  const emitted = new Set<Unit>();
  const emit = (unit: Unit): void => {
    if (emitted.has(unit)) return;
    emitted.add(unit);
    parts.push({ unit, intent: unit.intent });
    removedBy(unit).forEach(emit);
    parts.push({ unit, intent: { steps: unit.prunes } });
  };
  units.forEach(visit);
  return parts;
}

/** Names the object's going, which one unit offers and another may need. */
function removalOf(ref: Ref): string {
  return `freed ${keyOf(ref)}`;
}

/** Ids of objects, and names of kinds, that a unit makes, changes or removes. */
function offersOf({ intent, prunes, isRemoved }: Unit): string[] {
  const ofStep = ({ ref, submitted }: Step): string[] => [
    idOf(ref),
    ...(submitted && groupKindOf(ref) === CRD ? [kindDefinedBy(submitted)] : []),
    ...(isRemoved || !submitted ? [removalOf(ref)] : []),
  ];
  return [...intent.steps, ...prunes].filter(({ isBookkeeping }) => !isBookkeeping).flatMap(ofStep);
}

function needsOf({ intent, inputs, object }: Unit): string[] {
  const ofStep = ({ ref }: Step): string[] => [
    groupKindOf(ref),
    idOf({ kind: 'Namespace', name: ref.namespace ?? '' }),
    // A release was rendered on a cluster from which these had gone.
    ...(object.kind === 'HelmRelease' ? [removalOf(ref)] : []),
  ];
  return [...new Set([...inputs, ...intent.steps.flatMap(ofStep)])];
}
