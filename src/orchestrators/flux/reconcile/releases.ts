// The HelmReleases that the merge reaches. Each is rendered on the cluster as the Kustomizations and its dependencies leave it.
import { optionalReads } from '../../../cluster/optional-reads.js';
import type { Destination } from '../../../gitops/destination.js';
import { UNPLANNED } from '../../../gitops/failure.js';
import { definitionsIn, joinIntents } from '../../../intent/join.js';
import { groupBy, once } from '../../../objects/grouping.js';
import type { KubeObject } from '../../../objects/object.js';
import type { SessionSetting } from '../../../planner/observing.js';
import { sessionAfter } from '../../../planner/session-after.js';
import type { Scope, Unit } from '../model/scope.js';
import { idOf, type World } from '../model/world.js';
import { isReleaseReached, releaseUnit, removedRelease, type Surroundings } from '../release/unit.js';
import { dependenciesOf } from './readiness.js';

export async function releaseUnits(world: World, kustomizations: readonly Unit[], scope: Scope): Promise<Unit[]> {
  const all = world.all('HelmRelease');
  const reach = await Promise.all(all.map((object) => isReleaseReached(object, world, scope)));
  const reached = all.filter((_, index) => reach[index]);
  const asItIs = surroundingsAfter([], 'first', scope);
  const units = await Promise.all(world.removed('HelmRelease').map((object) => removedRelease(object, asItIs, scope)));

  const depthOf = depthsIn(world);
  const shallowFirst = reached.toSorted((a, b) => depthOf(a) - depthOf(b));
  for (const wave of groupBy(shallowFirst, depthOf)) {
    const surroundings = surroundingsAfter([...kustomizations, ...units], 'first', scope);
    units.push(...(await Promise.all(wave.map((object) => releaseUnit(object, world, surroundings, scope)))));
  }
  // Flux tries again, so a release gets the kinds of another even if it does not depend on that.
  const lacksKind = ({ intent }: Unit): boolean =>
    intent.problems?.some(({ code }) => code === 'missing-kind') === true;
  const later = surroundingsAfter([...kustomizations, ...units.filter((unit) => !lacksKind(unit))], 'again', scope);
  return Promise.all(
    units.map((unit) => (lacksKind(unit) && !unit.isRemoved ? releaseUnit(unit.object, world, later, scope) : unit)),
  );
}

function depthsIn(world: World): (object: KubeObject) => number {
  const depths = new Map<string, number>();
  const depthOf = (object: KubeObject): number =>
    once(depths, idOf(object), () => {
      // A circle is reported elsewhere.
      depths.set(idOf(object), 0);
      const needed = dependenciesOf(object, world);
      return Math.max(0, ...needed.map((other) => depthOf(other) + 1));
    });
  return depthOf;
}

function surroundingsAfter(
  earlier: readonly Unit[],
  round: Surroundings['round'],
  { options, host }: Scope,
): Surroundings {
  const settings = new Map<Destination, SessionSetting>();
  const settingOn = (destination: Destination): SessionSetting => {
    const soFar = joinIntents(earlier.filter((unit) => unit.destination === destination).map(({ intent }) => intent));
    const { cluster, connection } = destination;
    const session = { ...options, cluster, connection, host, optional: optionalReads() };
    const isInDoubt = round === 'again' && earlier.some(({ intent }) => intent.incomplete);
    return {
      ...sessionAfter(soFar, session, []),
      definitions: definitionsIn(soFar.steps),
      preparedBy: isInDoubt ? UNPLANNED : undefined,
    };
  };
  return { round, settingOn: (destination) => once(settings, destination, () => settingOn(destination)) };
}
