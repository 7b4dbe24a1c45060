// What two renders of one chart disagree on. Pure.
import { differences } from '../../../objects/differences.js';
import type { Manifest } from '../../../objects/manifests.js';
import { keyOfObject, withNamespace, type KubeObject } from '../../../objects/object.js';
import { toPointer } from '../../../objects/path.js';

interface Randomness {
  /** Pointers to the values that another render draws anew. */
  randomIn(object: KubeObject): readonly string[];
  /** Another render gives other objects altogether. */
  readonly isErratic: boolean;
}

export function randomness(first: readonly Manifest[], second: readonly Manifest[]): Randomness {
  const byKey = new Map(second.map(({ object }) => [keyOfObject(object), object]));
  const isErratic = first.length !== second.length;
  const random = new Map<string, readonly string[]>();
  const ifClusterScoped = new Map<string, readonly string[]>();
  first.forEach(({ object }, index) => {
    // An object with a random name is known by its place.
    const twin = byKey.get(keyOfObject(object)) ?? (isErratic ? object : second[index]?.object);
    const pointers = differences(object, twin).flatMap(({ beforeKeys }) =>
      beforeKeys?.length ? [toPointer(beforeKeys)] : [],
    );
    random.set(keyOfObject(object), pointers);
    ifClusterScoped.set(keyWithoutNamespace(object), pointers);
  });
  // By the time it is asked about, an object has had its namespace filled in, or removed if it is cluster-scoped.
  const randomIn = (object: KubeObject): readonly string[] => {
    const key = keyOfObject(object);
    if (!object.metadata.namespace) return ifClusterScoped.get(key) ?? [];
    return random.get(key) ?? random.get(keyWithoutNamespace(object)) ?? [];
  };
  return { randomIn, isErratic };
}

function keyWithoutNamespace(object: KubeObject): string {
  return keyOfObject(withNamespace(object, undefined));
}
