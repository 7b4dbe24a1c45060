import { removeIn } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { parsePointer } from '../../../objects/path.js';
import { isTarget } from '../../../sources/patch-target.js';
import type { DriftExclusion } from '../model/profile-schema.js';

/** Sveltos leaves these fields out of what it sends. */
export function withoutExcluded(object: KubeObject, exclusions: readonly DriftExclusion[]): KubeObject {
  return exclusions
    .filter(({ target }) => isTarget(object, target))
    .flatMap(({ paths }) => paths)
    .reduce((rest, pointer) => removeIn(rest, parsePointer(pointer)), object);
}
