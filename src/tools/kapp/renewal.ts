import { parseDuration } from '../../flags/flags.js';
import { stringAt } from '../../objects/json.js';
import { withAnnotations, type KubeObject } from '../../objects/object.js';
import { annotationOf, invalidAnnotation, PREFIX } from './marks.js';

/** Stamps an object whose `renew-duration` has passed, which makes kapp write it again. */
export function renewed(input: KubeObject, live: KubeObject | undefined, now: Date): KubeObject {
  const duration = annotationOf(input, 'renew-duration');
  if (duration === undefined) return input;
  const lifeMs = parseDuration(duration);
  if (lifeMs === undefined) {
    throw invalidAnnotation(input, `${PREFIX}renew-duration is not a duration`, 'Write it like 90m or 24h.');
  }
  if (!live) return input;
  const last = annotationOf(live, 'last-renewed-time');
  const timeOf = (text = ''): number => Date.parse(text) || 0;
  const since = Math.max(timeOf(last), timeOf(stringAt(live, 'metadata', 'creationTimestamp')));
  const isDue = now.getTime() >= since + lifeMs;
  const stamp = isDue ? now.toISOString().replace(/\.\d+/, '') : last;
  return stamp === undefined ? input : withAnnotations(input, { [`${PREFIX}last-renewed-time`]: stamp });
}
