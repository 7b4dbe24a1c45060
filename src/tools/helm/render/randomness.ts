// What two renders of one chart disagree on. Pure.
import { differences } from '../../../objects/differences.js';
import type { Manifest } from '../../../objects/manifests.js';
import { keyOfObject, withNamespace, type KubeObject } from '../../../objects/object.js';
import { toPointer } from '../../../objects/path.js';

export interface Randomness {
  /** Pointers to the values that another render draws anew. */
  randomIn(object: KubeObject): readonly string[];
  /** Another render gives other objects altogether. */
  readonly isErratic: boolean;
}

export function randomness(first: readonly Manifest[], second: readonly Manifest[]): Randomness {
  const byKey = new Map(second.map(({ object }) => [keyOfObject(object), object]));
  const isErratic = first.length !== second.length;
  const entries = first.map(({ object }, index) => {
    // An object with a random name is known by its place.
    const twin = byKey.get(keyOfObject(object)) ?? (isErratic ? object : second[index]?.object);
    const pointers = differences(object, twin).flatMap(({ beforeKeys }) =>
      beforeKeys?.length ? [toPointer(beforeKeys)] : [],
    );
    return [keyOfObject(object), pointers] as const;
  });
  const random = new Map(entries);
  // By the time it is asked about, an object has had its namespace filled in.
  const randomIn = (object: KubeObject): readonly string[] =>
    random.get(keyOfObject(object)) ?? random.get(keyOfObject(withNamespace(object, undefined))) ?? [];
  return { randomIn, isErratic };
}
