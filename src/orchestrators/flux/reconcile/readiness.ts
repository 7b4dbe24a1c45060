// Which Kustomizations and HelmReleases never get their turn, for the sake of what they depend on. Pure.
import { once } from '../../../objects/grouping.js';
import { getIn, listAt, stringAt } from '../../../objects/json.js';
import { refOf, type KubeObject } from '../../../objects/object.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';
import { isFluxKind } from '../model/kinds.js';
import type { Unit } from '../model/scope.js';
import { idOf, type Named, type World } from '../model/world.js';

/** Read without the spec's schema, so that one which is refused for another field costs only itself. */
function dependenciesNamedBy({ kind, metadata, spec }: KubeObject): Named[] {
  return listAt(spec, 'dependsOn').map((entry) => ({
    kind,
    namespace: stringAt(entry, 'namespace') ?? metadata.namespace,
    name: stringAt(entry, 'name') ?? '',
  }));
}

/** Those of its direct dependencies that will be there. */
export function dependenciesOf(object: KubeObject, world: World): KubeObject[] {
  return dependenciesNamedBy(object).flatMap((named) => world.find(named) ?? []);
}

export interface Troubles {
  readonly world: World;
  readonly units: readonly Unit[];
  /** The ids of those that fail by themselves. */
  readonly failed: ReadonlySet<string>;
  /** Whether two read one source, to which the merge gives a new revision. */
  sharesNewRevision(one: KubeObject, other: KubeObject): boolean;
}

/** Gives the reason for which an object is not reconciled, if there is one. */
export function blockersIn(troubles: Troubles): (object: KubeObject) => Problem | undefined {
  const { world, units, failed } = troubles;
  const awaited = new Map(units.map((unit) => [unit.id, awaitedBy(unit, world)]));
  const causes = new Map<string, string>();
  /** The id of the failure that keeps it from being ready. Empty if it will be. */
  const causeOf = (object: KubeObject): string =>
    once(causes, idOf(object), () => {
      const id = idOf(object);
      // A circle ends here.
      causes.set(id, '');
      if (failed.has(id) || flawInDependencies(object, troubles)) return id;
      const others = [...dependenciesOf(object, world), ...(awaited.get(id) ?? [])];
      return others.map(causeOf).find(Boolean) ?? '';
    });
  return (object) => {
    const cause = dependenciesOf(object, world).map(causeOf).find(Boolean);
    const flaw = flawInDependencies(object, troubles);
    if (flaw || !cause) return flaw;
    const message = `it is not reconciled, since ${cause} will not be ready`;
    return problemOf('reconciliation-stops', message, { object: refOf(object) });
  };
}

/** The other objects of Flux's whose health the unit waits for. */
function awaitedBy({ id, intent }: Unit, world: World): KubeObject[] {
  const steps = intent.steps.filter(({ ref, wait }) => wait && isFluxKind(ref) && idOf(ref) !== id);
  return steps.flatMap(({ ref }) => world.find(ref) ?? []);
}

/** What keeps the object waiting even if nothing fails. */
function flawInDependencies(object: KubeObject, { world, sharesNewRevision }: Troubles): Problem | undefined {
  const details = { object: refOf(object), hint: 'Correct its dependsOn.' };
  const absent = dependenciesNamedBy(object).find((named) => !world.find(named));
  if (absent) {
    return problemOf('missing-dependency', `it depends on ${idOf(absent)}, which will not be there`, details);
  }
  if (allDependenciesOf(object, world).has(object)) {
    return problemOf('missing-dependency', 'it depends on itself, through others', details);
  }
  const paused = dependenciesOf(object, world).find((other) => isSuspended(other) && sharesNewRevision(object, other));
  if (!paused) return undefined;
  const message = `it waits for ${idOf(paused)}, which is suspended and so never gets to the new revision`;
  return problemOf('reconciliation-stops', message, { object: refOf(object) });
}

function isSuspended({ spec }: KubeObject): boolean {
  return getIn(spec, ['suspend']) === true;
}

/** All that an object depends on, directly or not. */
export function allDependenciesOf(object: KubeObject, world: World): Set<KubeObject> {
  const all = new Set(dependenciesOf(object, world));
  // Iterating a set also visits what is added to it.
  for (const one of all) for (const other of dependenciesOf(one, world)) all.add(other);
  return all;
}
