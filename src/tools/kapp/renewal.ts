import { parseDuration } from '../../flags/flags.js';
import { KplanError } from '../../objects/errors.js';
import { stringAt } from '../../objects/json.js';
import { describeRef, refOf, withAnnotations, type KubeObject } from '../../objects/object.js';
import { annotationOf, PREFIX } from './marks.js';

/** Stamps an object whose `renew-duration` has passed, which makes kapp write it again. */
export function renewed(input: KubeObject, live: KubeObject | undefined, now: Date): KubeObject {
  const duration = annotationOf(input, 'renew-duration');
  if (duration === undefined) return input;
  const lifeMs = parseDuration(duration);
  if (lifeMs === undefined) {
    throw new KplanError(
      'invalid-manifest',
      `${describeRef(refOf(input))}: ${PREFIX}renew-duration is not a duration`,
      {
        hint: 'Write it like 90m or 24h.',
      },
    );
  }
  if (!live) return input;
  const last = annotationOf(live, 'last-renewed-time');
  const since = Math.max(
    ...[last, stringAt(live, 'metadata', 'creationTimestamp')].map((time) => Date.parse(time ?? '') || 0),
  );
  const stamp = now.getTime() < since + lifeMs ? last : now.toISOString().replace(/\.\d+/, '');
  return stamp === undefined ? input : withAnnotations(input, { [`${PREFIX}last-renewed-time`]: stamp });
}
