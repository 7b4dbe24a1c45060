// Which objects Helm waits for, and for how many of their pods.
import { isOn, valueOf, type Arguments } from '../../flags/flags.js';
import type { Step, Wait } from '../../intent/step.js';
import { groupKindOf, type Ref } from '../../objects/object.js';
import { rollsBackOnFailure } from './flags.js';

const AWAITED = [
  'Deployment.apps',
  'StatefulSet.apps',
  'DaemonSet.apps',
  'ReplicaSet.apps',
  'ReplicationController',
  'Pod',
  'PersistentVolumeClaim',
];
const JOB = 'Job.batch';

/** A hook that runs pods must run to its end, whatever the flags. */
export function waitForHook(ref: Ref): Wait | undefined {
  return [JOB, 'Pod'].includes(groupKindOf(ref)) ? { begins: 'at-once', needs: 'all-pods' } : undefined;
}

/** The steps of a release's objects, with the waits that the flags ask for. */
export function withWaits(steps: readonly Step[], args: Arguments, major: number): readonly Step[] {
  const strategy = valueOf(args, 'wait');
  const isAsked = isOn(args, 'wait') || strategy === 'watcher' || strategy === 'legacy';
  if (!isAsked && !rollsBackOnFailure(args)) return steps;
  const isLegacy = major === 3 || strategy === 'legacy';
  const wait: Wait = { begins: 'after-writes', needs: isLegacy ? 'available-pods' : 'all-pods' };
  const kinds = isOn(args, 'wait-for-jobs') ? [...AWAITED, JOB] : AWAITED;
  return steps.map((step) => (step.desired && kinds.includes(groupKindOf(step.ref)) ? { ...step, wait } : step));
}
