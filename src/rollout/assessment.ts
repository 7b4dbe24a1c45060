// Runs the checks of a workload's pods, and tells what the command breaks from what was broken before.
import { firstOfEach } from '../objects/grouping.js';
import type { Problem } from '../plan/types.js';
import { admissionFaults } from './checks/admission.js';
import { containerFaults } from './checks/containers.js';
import { podCountOf } from './checks/nodes.js';
import { quotaFaults } from './checks/quota.js';
import { referenceFaults } from './checks/references.js';
import { schedulingFaults } from './checks/scheduling.js';
import { storageFaults } from './checks/storage.js';
import { trialOf } from './checks/trial.js';
import { isAmong, problemAbout, type Fault } from './fault.js';
import { unchanged, type Scene } from './scene.js';
import { standing, type Subject } from './subjects.js';
import { healthOf, type Pod } from './workload.js';

export interface Assessment {
  readonly subject: Subject;
  /** As admission will leave it, where that is known. */
  readonly pod: Pod;
  /** Those that the command causes, or brings to bear. */
  readonly faults: readonly Fault[];
  /** Those that are none of its doing. */
  readonly inherited: readonly Fault[];
}

export async function assess(subjects: readonly Subject[], scene: Scene): Promise<Assessment[]> {
  const examined = await examine(subjects, scene);
  return Promise.all(examined.map((found) => (found.faults.length > 0 ? attributed(found, scene) : found)));
}

function examine(subjects: readonly Subject[], scene: Scene): Promise<Assessment[]> {
  const overQuota = quotaFaults(subjects, scene);
  return Promise.all(
    subjects.map(async (subject) => {
      const trial = trialOf(subject, scene);
      const pod = trial.then(({ admitted }) => admitted ?? subject.workload.pod);
      const faults = await Promise.all([
        referenceFaults(subject, scene),
        storageFaults(subject, scene),
        pod.then((admitted) => containerFaults(subject, admitted)),
        trial.then((done) => admissionFaults(subject, done, scene)),
        overQuota.then((found) => found.get(subject) ?? []),
        schedulingFaults(subject, pod, scene),
      ]);
      return { subject, pod: await pod, faults: firstOfEach(faults.flat(), ({ about }) => about), inherited: [] };
    }),
  );
}

async function attributed(found: Assessment, scene: Scene): Promise<Assessment> {
  const { subject } = found;
  const { workload, previous, starts } = subject;
  // A DaemonSet for nodes that the cluster does not have makes no pods.
  const isIdle = (await podCountOf(workload, scene.after)) === 0;
  const faults = isIdle ? found.faults.filter(({ stalledPods }) => stalledPods === 0) : found.faults;
  if (!previous || faults.length === 0) return { ...found, faults };

  const [earlier] = await examine([standing(previous, true)], unchanged(scene));
  const isOld = (fault: Fault): boolean => isAmong(earlier?.faults ?? [], fault);
  const health = healthOf(previous);
  if (health === 'unhealthy' && faults.some(isOld)) return { ...found, faults: [], inherited: faults };
  const credible = faults.filter((fault) => !(fault.isEstimate && isOld(fault)));
  // A fault that has done no harm so far stops the rollout that this command begins.
  if (health === 'healthy' && starts) return { ...found, faults: credible };
  return { ...found, faults: credible.filter((fault) => !isOld(fault)), inherited: credible.filter(isOld) };
}

export function problemsOf({ subject, faults }: Assessment): Problem[] {
  const breaks = subject.starts ? 'now' : 'next-start';
  return faults.map((fault) => problemAbout(subject.workload.ref, fault, breaks));
}

/** All that will stop its pods, whoever's doing it is. */
export function certainFaults({ faults, inherited }: Assessment): Fault[] {
  return [...faults, ...inherited].filter(({ doubt }) => !doubt);
}
