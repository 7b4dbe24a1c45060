// Where the tool waits for something that will not come up, and so fails.
import { fateOf, isAside, type Step, type Wait } from '../intent/step.js';
import { groupBy } from '../objects/grouping.js';
import { keyOf } from '../objects/object.js';
import { asError } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import { failsCommand, type Prediction } from '../predict/prediction.js';
import { assess, certainFaults, type Assessment } from './assessment.js';
import { backendFaults } from './checks/backends.js';
import { podCountOf } from './checks/nodes.js';
import { unboundClaimFaults } from './checks/storage.js';
import { problemAbout, type Fault } from './fault.js';
import { API_SERVICE, CLAIM, DAEMON_SET, DEPLOYMENT, isOneOf } from './kinds.js';
import { gathered, type Scene } from './scene.js';
import type { Scenes } from './scenes.js';
import { maxUnavailable, recreates, updatesOnDelete } from './strategy.js';
import { standing, subjectOf, type Subject } from './subjects.js';
import { healthOf, replicasOf, workloadOf, type Workload } from './workload.js';

export interface Timeout {
  readonly step: Step;
  readonly problems: readonly Problem[];
}

interface AwaitedStep {
  readonly prediction: Prediction;
  readonly wait: Wait;
  /** The index of the first step that comes after the wait. */
  readonly end: number;
}

/** Each is found as if all before it had come up. */
export function timeoutsIn(stepwise: readonly Prediction[], scenes: Scenes): Promise<Timeout[]> {
  const together = groupBy(awaitedAmong(stepwise), ({ end }) => end);
  return gathered(together, async (awaited) => {
    const scene = scenes.upTo(awaited[0].end);
    const [ofWorkloads, ofClaims, ofApis] = await Promise.all([
      workloadTimeouts(awaited, scene),
      gathered(awaited, (one) => claimTimeouts(one, scene)),
      gathered(awaited, (one) => apiTimeouts(one, scene)),
    ]);
    // A claim that is never bound is named by the workload that mounts it.
    return [...(ofWorkloads.length > 0 ? ofWorkloads : ofClaims), ...ofApis];
  });
}

/** The same for the steps that are all written before any is waited for. */
function batchOf(step: Step): string {
  return `${step.wave} ${fateOf(step)}`;
}

function awaitedAmong(stepwise: readonly Prediction[]): AwaitedStep[] {
  const lastWrite = new Map<string, number>();
  const firstFailure = new Map<string | undefined, number>();
  for (const [index, one] of stepwise.entries()) {
    const { isRecovery, onFailure, wave } = one.step;
    const fate = fateOf(one.step);
    if (wave !== undefined || (!isAside(one.step) && !isRecovery)) lastWrite.set(batchOf(one.step), index);
    if (failsCommand(one) && onFailure !== 'ignore' && !firstFailure.has(fate)) firstFailure.set(fate, index);
  }
  return stepwise.flatMap((prediction, index) => {
    const { wait, isRecovery } = prediction.step;
    const fate = fateOf(prediction.step);
    if (!wait || isRecovery || prediction.outcome !== 'applied') return [];
    const end = (wait.begins === 'at-once' ? index : (lastWrite.get(batchOf(prediction.step)) ?? index)) + 1;
    const failsFirst = (firstFailure.get(fate) ?? Infinity) < end;
    return failsFirst ? [] : [{ prediction, wait, end }];
  });
}

function subjectAwaited({ step, predicted, recreated }: Prediction): Subject | undefined {
  const subject = subjectOf({ before: step.live, after: predicted, isReplaced: recreated === true });
  if (subject?.starts) return subject;
  // The tool also waits for what it has not changed, so what is stuck already stops it.
  const live = workloadOf(step.live);
  return subject && live && healthOf(live) === 'unhealthy'
    ? { ...standing(subject.workload, true), previous: live }
    : undefined;
}

async function workloadTimeouts(awaited: readonly AwaitedStep[], scene: Scene): Promise<Timeout[]> {
  const waits = new Map<Subject, AwaitedStep>();
  for (const one of awaited) {
    const subject = subjectAwaited(one.prediction);
    if (subject) waits.set(subject, one);
  }
  return gathered(await assess([...waits.keys()], scene), async (assessment) => {
    const { subject, faults } = assessment;
    const one = waits.get(subject);
    if (!one) return [];
    const fatal = await fatalFaults(assessment, one.wait, scene);
    if (fatal.length === 0) return [];
    const problems = fatal.map((fault) =>
      faults.includes(fault)
        ? problemAbout(subject.workload.ref, fault, 'now')
        : problemAbout(subject.workload.ref, { ...fault, message: `${WAS_BROKEN}: ${fault.message}` }, undefined),
    );
    return [{ step: one.prediction.step, problems: problems.map(asError) }];
  });
}

const WAS_BROKEN = 'the command waits for it, and it was broken before';

async function fatalFaults(assessment: Assessment, { needs }: Wait, scene: Scene): Promise<Fault[]> {
  const { workload } = assessment.subject;
  const faults = certainFaults(assessment);
  if (faults.length === 0 || updatesOnDelete(workload)) return [];
  const isDaemon = isOneOf(workload.ref, DAEMON_SET);
  const pods = isDaemon ? ((await podCountOf(workload, scene.after)) ?? 0) : replicasOf(workload);
  const spared = podsSpared(workload, pods, needs);
  // Every pod of a DaemonSet must at least be made.
  return faults.filter(({ stalledPods = pods, preventsPods }) => stalledPods > (isDaemon && preventsPods ? 0 : spared));
}

/** How many of its `pods` may be missing when the wait ends. */
function podsSpared(workload: Workload, pods: number, needs: Wait['needs']): number {
  if (needs === 'any-pod') return pods - 1;
  const rollsGradually = isOneOf(workload.ref, DEPLOYMENT, DAEMON_SET) && !recreates(workload);
  return needs === 'available-pods' && rollsGradually ? maxUnavailable(workload, pods) : 0;
}

function timeoutOn({ step }: Prediction, faults: readonly Fault[]): Timeout[] {
  const problems = faults.filter(({ doubt }) => !doubt).map((fault) => asError(problemAbout(step.ref, fault, 'now')));
  return problems.length > 0 ? [{ step, problems }] : [];
}

async function claimTimeouts({ prediction }: AwaitedStep, scene: Scene): Promise<Timeout[]> {
  const { step, predicted } = prediction;
  if (!predicted || step.live || !isOneOf(predicted, CLAIM)) return [];
  return timeoutOn(prediction, await unboundClaimFaults(predicted, scene));
}

async function apiTimeouts({ prediction }: AwaitedStep, scene: Scene): Promise<Timeout[]> {
  const { step, predicted } = prediction;
  if (!predicted || !isOneOf(predicted, API_SERVICE) || !scene.changeTo(step.ref)) return [];
  return timeoutOn(prediction, await backendFaults(predicted, scene));
}

/** Tells a step from the others for the same object, and is the same in every walk. */
export function waitKeyOf({ ref, release, hook }: Step): string {
  return JSON.stringify([keyOf(ref), release, hook?.event]);
}
