// The rules of the kinds that run pods.
import { entriesOf, isEmpty, objectAt, own, stringAt } from '../../objects/json.js';
import { at, faultIf, itemsAt, required, within, type Fault, type Field } from './fault.js';
import { labelAndAnnotationFaults } from './metadata.js';
import { podFaults } from './pods.js';

function templateFaults(spec: Field, restartPolicies: readonly string[]): Fault[] {
  const pod = at(spec, 'template', 'spec');
  const policy = at(pod, 'restartPolicy');
  const otherVolumes = itemsAt(spec, 'volumeClaimTemplates').flatMap(
    ({ value }) => stringAt(value, 'metadata', 'name') ?? [],
  );
  return [
    ...labelAndAnnotationFaults(at(spec, 'template', 'metadata')),
    ...podFaults(pod, { otherVolumes }),
    ...faultIf(
      !restartPolicies.includes(String(policy.value || 'Always')),
      policy,
      `must be ${restartPolicies.join(' or ')}`,
    ),
  ];
}

/** Of a Deployment, StatefulSet, DaemonSet or ReplicaSet. */
export function controllerFaults(spec: Field): Fault[] {
  const selector = at(spec, 'selector');
  const labels = at(spec, 'template', 'metadata', 'labels');
  const wanted = objectAt(selector.value, 'matchLabels');
  const selectsNothing = isEmpty(wanted) && isEmpty(own(selector.value, 'matchExpressions'));
  const isUnselected = entriesOf(wanted).some(([key, value]) => (own(labels.value, key) ?? null) !== value);
  return [
    ...faultIf(selectsNothing, selector, 'is required'),
    ...faultIf(isUnselected, labels, 'must match the selector'),
    ...within(at(spec, 'replicas'), 0),
    ...templateFaults(spec, ['Always']),
  ];
}

export function deploymentFaults(spec: Field): Fault[] {
  const rolling = at(spec, 'strategy', 'rollingUpdate');
  const isZero = (field: string): boolean => [0, '0%'].some((zero) => own(rolling.value, field) === zero);
  return [
    ...controllerFaults(spec),
    ...faultIf(
      rolling.value && stringAt(spec.value, 'strategy', 'type') === 'Recreate',
      rolling,
      'may not be set for the type Recreate',
    ),
    ...faultIf(
      isZero('maxSurge') && isZero('maxUnavailable'),
      at(rolling, 'maxUnavailable'),
      'may not be 0 when maxSurge is 0',
    ),
  ];
}

export function jobFaults(spec: Field): Fault[] {
  return [
    ...['parallelism', 'completions', 'backoffLimit'].flatMap((field) => within(at(spec, field), 0)),
    ...templateFaults(spec, ['OnFailure', 'Never']),
  ];
}

/** The least and the most of the minute, hour, day, month and weekday. */
const SCHEDULE_BOUNDS = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12],
  [0, 6],
] as const;

export function cronJobFaults(spec: Field): Fault[] {
  const schedule = at(spec, 'schedule');
  return [
    ...required(schedule),
    ...faultIf(typeof schedule.value === 'string' && isBadSchedule(schedule.value), schedule, 'is not a cron schedule'),
    ...jobFaults(at(spec, 'jobTemplate', 'spec')),
  ];
}

function isBadSchedule(schedule: string): boolean {
  if (/^$|^@|TZ=/.test(schedule)) return false;
  const parts = schedule.trim().split(/\s+/);
  const isOutOfBounds = ([least, most]: readonly [number, number], index: number): boolean => {
    // The number after a slash is a step, which has no bounds.
    const numbers = parts[index]?.replace(/\/\d+/g, '').match(/\d+/g) ?? [];
    return numbers.map(Number).some((number) => number < least || number > most);
  };
  return parts.length !== SCHEDULE_BOUNDS.length || SCHEDULE_BOUNDS.some(isOutOfBounds);
}
