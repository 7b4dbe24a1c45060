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
export function dependenciesOf({ kind, metadata, spec }: KubeObject): Named[] {
  return listAt(spec, 'dependsOn').map((entry) => ({
    kind,
    namespace: stringAt(entry, 'namespace') ?? metadata.namespace,
    name: stringAt(entry, 'name') ?? '',
  }));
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
export function blockersIn({
  world,
  units,
  failed,
  sharesNewRevision,
}: Troubles): (object: KubeObject) => Problem | undefined {
  const awaited = new Map(
    units.map(({ id, intent }) => [
      id,
      intent.steps.flatMap(({ ref, wait }) =>
        wait && isFluxKind(ref) && idOf(ref) !== id ? (world.find(ref) ?? []) : [],
      ),
    ]),
  );
  const causes = new Map<string, string>();
  /** The id of the failure that keeps it from being ready. Empty if it will be. */
  const causeOf = (object: KubeObject): string =>
    once(causes, idOf(object), () => {
      const id = idOf(object);
      causes.set(id, '');
      if (failed.has(id) || flawOf(object)) return id;
      const others = [
        ...dependenciesOf(object).flatMap((named) => world.find(named) ?? []),
        ...(awaited.get(id) ?? []),
      ];
      return others.map(causeOf).find(Boolean) ?? '';
    });
  const flawOf = (object: KubeObject): Problem | undefined => {
    const details = { object: refOf(object), hint: 'Correct its dependsOn.' };
    const dependencies = dependenciesOf(object);
    const absent = dependencies.find((named) => !world.find(named));
    if (absent) {
      return problemOf('missing-dependency', `it depends on ${idOf(absent)}, which will not be there`, details);
    }
    if (dependsOnItself(object, world)) {
      return problemOf('missing-dependency', 'it depends on itself, through others', details);
    }
    const paused = dependencies
      .flatMap((named) => world.find(named) ?? [])
      .find((other) => isSuspended(other) && sharesNewRevision(object, other));
    return (
      paused &&
      problemOf(
        'reconciliation-stops',
        `it waits for ${idOf(paused)}, which is suspended and so never gets to the new revision`,
        { object: refOf(object) },
      )
    );
  };
  return (object) => {
    const cause = dependenciesOf(object)
      .flatMap((named) => world.find(named) ?? [])
      .map(causeOf)
      .find(Boolean);
    const waiting = cause
      ? problemOf('reconciliation-stops', `it is not reconciled, since ${cause} will not be ready`, {
          object: refOf(object),
        })
      : undefined;
    return flawOf(object) ?? waiting;
  };
}

function isSuspended({ spec }: KubeObject): boolean {
  return getIn(spec, ['suspend']) === true;
}

/** All that an object depends on, directly or not. */
export function allDependenciesOf(object: KubeObject, world: World): Set<KubeObject> {
  const directOf = (one: KubeObject): KubeObject[] => dependenciesOf(one).flatMap((named) => world.find(named) ?? []);
  const all = new Set(directOf(object));
  // Iterating a set also visits what is added to it.
  for (const one of all) for (const other of directOf(one)) all.add(other);
  return all;
}

function dependsOnItself(object: KubeObject, world: World): boolean {
  return allDependenciesOf(object, world).has(object);
}
