import type { Step } from '../intent/step.js';
import { counterpart, counterpartValue } from '../objects/counterpart.js';
import { equal, getIn, listAt, type Key, type Place } from '../objects/json.js';
import { groupKindOf, hasGeneratedName, type KubeObject } from '../objects/object.js';
import { findAll, parsePointer, toPointer } from '../objects/path.js';
import { foldStringData, isSecret } from '../objects/secret.js';
import type { Verdict } from './prediction.js';

/** Pointers into `predicted` at values that the real run will pick anew: allocations, and a chart's random values. */
export function unknownIn(step: Step, { predicted, recreated }: Verdict): string[] {
  if (!predicted || !step.submitted || predicted === step.live) return [];
  const submitted = foldStringData(step.submitted);
  const live = recreated ? null : step.live;
  const isFresh = (keys: Place): boolean =>
    !counterpartValue(predicted, keys, submitted) &&
    !equal(counterpartValue(predicted, keys, live), getIn(predicted, keys));

  const random = (step.unknown ?? []).flatMap((pointer) => {
    const keys = parsePointer(isSecret(submitted) ? pointer.replace(/^\/stringData/, '/data') : pointer);
    const found = counterpart(submitted, keys, predicted);
    return found ? [found] : [];
  });
  const generated = hasGeneratedName(step.ref) ? [['metadata', 'name']] : [];
  return [...new Set([...allocatedIn(predicted).filter(isFresh), ...random, ...generated].map(toPointer))];
}

function allocatedIn(object: KubeObject): Key[][] {
  const kind = groupKindOf(object);
  if (kind === 'Job.batch') return findAll(object, ['**', '*controller-uid']);
  if (kind !== 'Service') return [];
  const ports = listAt(object, 'spec', 'ports').map((_, index) => ['spec', 'ports', index, 'nodePort']);
  const addresses =
    getIn(object, ['spec', 'clusterIP']) === 'None'
      ? []
      : [
          ['spec', 'clusterIP'],
          ['spec', 'clusterIPs'],
        ];
  const pinned = (keys: Key[]): boolean => getIn(object, keys) !== undefined;
  return [...addresses, ['spec', 'healthCheckNodePort'], ...ports].filter(pinned);
}
