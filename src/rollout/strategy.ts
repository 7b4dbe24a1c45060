// How a workload goes from its old pods to its new ones.
import { getIn, own, stringAt, type Json } from '../objects/json.js';
import { DAEMON_SET, DEPLOYMENT, isOneOf, STATEFUL_SET } from './kinds.js';
import { numberAt, replicasOf, SERVERS, type Workload } from './workload.js';

function strategyOf({ object }: Workload): Json | undefined {
  return own(object.spec, isOneOf(object, DEPLOYMENT) ? 'strategy' : 'updateStrategy');
}

export function updatesOnDelete(workload: Workload): boolean {
  return stringAt(strategyOf(workload), 'type') === 'OnDelete';
}

export function isPaused({ object }: Workload): boolean {
  return own(object.spec, 'paused') === true;
}

/** Whether a new template replaces the pods that run, with no one's help. */
export function rollsOut(workload: Workload): boolean {
  const partition = numberAt(strategyOf(workload), 'rollingUpdate', 'partition') ?? 0;
  const isHeld = isPaused(workload) || updatesOnDelete(workload) || partition >= replicasOf(workload);
  return isOneOf(workload.ref, ...SERVERS) && !isHeld;
}

/** A number, or a percentage of `total`. */
export function scaled(amount: Json, total: number, round: (share: number) => number): number {
  return typeof amount === 'string' && amount.endsWith('%') ? round((parseInt(amount) * total) / 100) : Number(amount);
}

export function recreates(workload: Workload): boolean {
  return stringAt(strategyOf(workload), 'type') === 'Recreate';
}

/** How many of its `pods` a rolling update takes down before their successors are ready. */
export function maxUnavailable(workload: Workload, pods: number): number {
  const setting = (name: string): Json | undefined => getIn(strategyOf(workload), ['rollingUpdate', name]);
  if (isOneOf(workload.ref, DAEMON_SET, STATEFUL_SET)) return scaled(setting('maxUnavailable') ?? 1, pods, Math.ceil);
  const unavailable = scaled(setting('maxUnavailable') ?? '25%', pods, Math.floor);
  const surge = scaled(setting('maxSurge') ?? '25%', pods, Math.ceil);
  return unavailable === 0 && surge === 0 ? 1 : unavailable;
}

/** Whether no old pod goes until a new one is ready beside it. */
export function mustSurge(workload: Workload): boolean {
  return !recreates(workload) && maxUnavailable(workload, replicasOf(workload)) === 0;
}
