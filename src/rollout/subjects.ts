// The workloads that a command can affect: its own, and those that use what it takes away.
import { entriesOf, equal, listAt, own } from '../objects/json.js';
import { keyOf, type KubeObject } from '../objects/object.js';
import {
  CLAIM,
  CONFIG_MAP,
  CRON_JOB,
  isOneOf,
  JOB,
  LIMIT_RANGE,
  NAMESPACE,
  NODE,
  POD,
  PRIORITY_CLASS,
  QUOTA,
  RUNTIME_CLASS,
  SECRET,
  SERVICE_ACCOUNT,
} from './kinds.js';
import { differsAt, gathered, namespacesOf, type Scene, type Transition } from './scene.js';
import { SECRET_MAKERS } from './secret-makers.js';
import { isPaused, mustSurge, rollsOut } from './strategy.js';
import { healthOf, replicasOf, SERVERS, workloadOf, workloadsAmong, workloadsIn, type Workload } from './workload.js';

export interface Subject {
  readonly workload: Workload;
  /** The same before the command. A Job or a Pod that is made anew has none. */
  readonly previous: Workload | undefined;
  /** It makes pods as soon as it is written. */
  readonly starts: boolean;
  /** Those take the place of pods that run. */
  readonly rolls: boolean;
  /** All about its pods is checked. Otherwise only what the command changes around it is. */
  readonly isCheckedInFull: boolean;
}

export function subjectOf({ before, after, isReplaced }: Omit<Transition, 'ref' | 'isHook'>): Subject | undefined {
  const workload = workloadOf(after);
  if (!workload || replicasOf(workload) === 0) return undefined;
  const runsOnce = isOneOf(workload.ref, JOB, POD);
  const previous = runsOnce && isReplaced ? undefined : workloadOf(before);
  const grows = replicasOf(workload) > (previous ? replicasOf(previous) : 0);
  if (runsOnce && !grows) return undefined;

  const isEdited = previous !== undefined && !equal(previous.template, workload.template);
  const rolls = previous !== undefined && !isReplaced && replacesPods(previous, workload, isEdited);
  const isWaiting = isOneOf(workload.ref, CRON_JOB) || isPaused(workload);
  const starts = (rolls || grows || isReplaced) && !isWaiting;
  return { workload, previous, starts, rolls, isCheckedInFull: starts || grows || isEdited };
}

function replacesPods(previous: Workload, next: Workload, isEdited: boolean): boolean {
  const isResumed = isPaused(previous) && !isPaused(next);
  return (isEdited || isResumed) && rollsOut(next) && replicasOf(previous) > 0;
}

/** A workload that the command leaves as it is. */
export function standing(workload: Workload, isCheckedInFull = false): Subject {
  return { workload, previous: workload, starts: false, rolls: false, isCheckedInFull };
}

/** Its previous self, where the rollout needs room for an old pod and a new one side by side. */
export function surgesFrom({ workload, previous, rolls }: Subject): Workload | undefined {
  // Old pods that are not ready are taken down at once.
  return rolls && previous && mustSurge(workload) && healthOf(previous) !== 'unhealthy' ? previous : undefined;
}

/** Hooks are no subjects here: each is judged at the time at which it runs. */
export async function subjectsIn(scene: Scene): Promise<Subject[]> {
  const changed = scene.changes.filter(({ isHook }) => !isHook).flatMap((change) => subjectOf(change) ?? []);
  const scopes = scopesAffected(scene.changes);
  if (scopes.length === 0) return changed;

  const listed = await gathered(scopes, (namespace) => workloadsIn(scene.after, namespace, [...SERVERS, CRON_JOB]));
  // The command's own are known even where none may be listed.
  const ownUnchanged = workloadsAmong(scene.deployed).filter(({ ref }) => isOneOf(ref, ...SERVERS, CRON_JOB));
  const others = new Map([...ownUnchanged, ...listed].map((workload) => [keyOf(workload.ref), workload]));
  const stands = (workload: Workload): boolean =>
    !scene.changeTo(workload.ref) && replicasOf(workload) > 0 && !followsChangedOwner(workload.object, scene);
  return [...changed, ...[...others.values()].filter(stands).map((workload) => standing(workload))];
}

/** An operator will rewrite it, in a way that cannot be foreseen. */
export function followsChangedOwner({ metadata }: KubeObject, { changes }: Scene): boolean {
  const owners = listAt(metadata, 'ownerReferences');
  return owners.some((owner) => changes.some(({ before }) => before?.metadata.uid === own(owner, 'uid')));
}

/** Namespaces, or undefined for all. */
function scopesAffected(changes: readonly Transition[]): (string | undefined)[] {
  if (changes.some(affectsAllNamespaces)) return [undefined];
  const relabelled = changes.filter((change) => change.before && changesPodSecurity(change));
  return [...new Set([...namespacesOf(changes.filter(affectsItsNamespace)), ...relabelled.map(({ ref }) => ref.name)])];
}

function affectsAllNamespaces(change: Transition): boolean {
  return isOneOf(change.ref, PRIORITY_CLASS, RUNTIME_CLASS) ? !change.after : changesNode(change);
}

export function changesNode(change: Transition): boolean {
  const isMoved = differsAt(change, 'metadata', 'labels') || differsAt(change, 'spec', 'taints');
  return isOneOf(change.ref, NODE) && change.before !== null && isMoved;
}

export function changesPodSecurity(change: Transition): boolean {
  const labels = ['pod-security.kubernetes.io/enforce', 'pod-security.kubernetes.io/enforce-version'];
  const isRelabelled = labels.some((label) => differsAt(change, 'metadata', 'labels', label));
  return isOneOf(change.ref, NAMESPACE) && change.after !== null && isRelabelled;
}

function affectsItsNamespace(change: Transition): boolean {
  const { ref, before, after } = change;
  if (isOneOf(ref, LIMIT_RANGE, QUOTA)) return differsAt(change, 'spec');
  if (!after) return isOneOf(ref, CONFIG_MAP, SECRET, SERVICE_ACCOUNT, CLAIM, ...SECRET_MAKERS);
  if (!before || !isOneOf(ref, CONFIG_MAP, SECRET)) return false;
  const kept = entriesIn(after);
  return [...entriesIn(before).keys()].some((key) => !kept.has(key));
}

/** What a ConfigMap or a Secret holds. */
export function entriesIn(object: KubeObject | null | undefined): Map<string, unknown> {
  return new Map(['data', 'binaryData', 'stringData'].flatMap((field) => entriesOf(own(object, field))));
}
