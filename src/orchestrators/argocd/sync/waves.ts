// The order of a sync, and what each wave waits for. Pure.
import type { Step } from '../../../intent/step.js';
import { CRD, kindDefinedBy } from '../../../merge/definitions.js';
import { groupBy, type Group } from '../../../objects/grouping.js';
import { groupKindOf } from '../../../objects/object.js';
import { compareText } from '../../../objects/text.js';
import { syncOptionsOf } from '../model/kinds.js';
import { waveOf } from './phases.js';

export const SYNC_PHASES = ['PreSync', 'Sync', 'PostSync'];

const KIND_ORDER = [
  ...['Namespace', 'NetworkPolicy', 'ResourceQuota', 'LimitRange', 'PodSecurityPolicy', 'PodDisruptionBudget'],
  ...['ServiceAccount', 'Secret', 'ConfigMap', 'StorageClass', 'PersistentVolume', 'PersistentVolumeClaim'],
  ...['CustomResourceDefinition', 'ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding', 'Service', 'DaemonSet'],
  ...['Pod', 'ReplicationController', 'ReplicaSet', 'Deployment', 'HorizontalPodAutoscaler', 'StatefulSet', 'Job'],
  ...['CronJob', 'IngressClass', 'Ingress', 'APIService'],
];

interface Task {
  readonly step: Step;
  readonly phase: number;
  readonly wave: number;
}

function isPrune({ submitted }: Step): boolean {
  return submitted === null;
}

function taskOf(step: Step): Task {
  const object = step.desired ?? step.live;
  return { step, phase: SYNC_PHASES.indexOf(step.hook?.event ?? 'Sync'), wave: object ? waveOf(object) : 0 };
}

function byTurn(a: Task, b: Task): number {
  const rank = ({ step }: Task): number => [...KIND_ORDER, step.ref.kind].indexOf(step.ref.kind);
  return a.phase - b.phase || a.wave - b.wave || rank(a) - rank(b) || compareText(a.step.ref.name, b.step.ref.name);
}

/** What was made last is pruned first. */
function withPrunesMirrored(tasks: readonly Task[], prunesLast: boolean): Task[] {
  const waves = [...new Set(tasks.filter(({ step }) => isPrune(step)).map(({ wave }) => wave))].sort((a, b) => a - b);
  const last = Math.max(0, ...tasks.map(({ wave }) => wave)) + 1;
  return tasks.map((task) => {
    if (!isPrune(task.step)) return task;
    const isLast = prunesLast || syncOptionsOf(task.step.live).includes('PruneLast=true');
    return { ...task, wave: isLast ? last : (waves.at(-1 - waves.indexOf(task.wave)) ?? 0) };
  });
}

/** A namespace or a definition moves up into the first wave that needs it. */
function withProvidersFirst(sorted: readonly Task[]): Task[] {
  const needs = ({ ref }: Step, { ref: provider, submitted }: Step): boolean => {
    if (!submitted) return false;
    if (groupKindOf(provider) === 'Namespace') return ref.namespace === provider.name;
    return groupKindOf(ref) === kindDefinedBy(submitted);
  };
  const moved = sorted.map((task) => {
    const isProvider = ['Namespace', CRD].includes(groupKindOf(task.step.ref));
    const first = isProvider ? sorted.find(({ step }) => step.submitted && needs(step, task.step)) : undefined;
    return first && byTurn(first, task) < 0 ? { ...task, phase: first.phase, wave: first.wave } : task;
  });
  return moved.sort(byTurn);
}

/** Each wave's pruning counts as a wave of its own, since a failure there stops its applies too. */
export function inWaves(steps: readonly Step[], prunesLast: boolean): Step[] {
  const tasks = withProvidersFirst(withPrunesMirrored(steps.map(taskOf), prunesLast).sort(byTurn));
  const waves = groupBy(tasks, ({ phase, wave }) => `${phase} ${wave}`);
  const isAwaited = (step: Step, wave: Group<Task>): boolean => {
    if (isPrune(step) || step.write.mechanism === 'none') return false;
    if (step.hook || wave !== waves.at(-1)) return true;
    return waves.length > 1 && wave.some((task) => task.step.hook);
  };
  return waves.flatMap((wave, index) =>
    wave
      .map(({ step }): Step => ({
        ...step,
        wave: 2 * index + (isPrune(step) ? 1 : 2),
        ...(isAwaited(step, wave) && { wait: { begins: 'after-writes', needs: 'all-pods' } }),
      }))
      .sort((a, b) => Number(isPrune(b)) - Number(isPrune(a))),
  );
}
