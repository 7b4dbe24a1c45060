// The pods of a namespace's workloads, together, outgrow a quota.
import { groupBy } from '../../objects/grouping.js';
import { entriesOf, getIn, listAt, own, type Json } from '../../objects/json.js';
import { keyOf, type KubeObject } from '../../objects/object.js';
import { formatQuantity, ONE, parseQuantity } from '../../objects/quantity.js';
import { counted } from '../../objects/text.js';
import { claimUsage, podUsage, total, type Usage } from '../../predict/quota-usage.js';
import type { Fault } from '../fault.js';
import { CRON_JOB, DAEMON_SET, isOneOf, JOB, LIMIT_RANGE, POD, QUOTA } from '../kinds.js';
import { changesOf, type Moment, type Scene } from '../scene.js';
import { surgesFrom, type Subject } from '../subjects.js';
import { numberAt, podPath, REPLICATED, workloadOf, type Workload } from '../workload.js';
import { changesSpecOf } from './admission.js';
import { withResourceDefaults } from './limit-ranges.js';
import { podCountOf } from './nodes.js';
import { covers } from './quota-scopes.js';

/** The pods of one workload, on one side of the command. */
interface Pods {
  readonly count: number;
  /** What one of them takes from this quota. */
  each(quota: KubeObject): Usage;
}

interface Demand {
  /** Undefined for a workload that goes, or that has no pods left. */
  readonly subject: Subject | undefined;
  readonly held: Pods;
  readonly wanted: Pods;
}

const NO_PODS: Pods = { count: 0, each: () => new Map() };

export async function quotaFaults(subjects: readonly Subject[], scene: Scene): Promise<Map<Subject, Fault[]>> {
  const faults = new Map<Subject, Fault[]>();
  // A Pod has been charged as a step.
  const charged = subjects.filter(({ workload }) => !isOneOf(workload.ref, POD));
  const namespaces = groupBy(charged, ({ workload }) => workload.pod.namespace).map(async (all) => {
    const { namespace } = all[0].workload.pod;
    const isChanged = changesSpecOf([QUOTA, LIMIT_RANGE], namespace, scene);
    const atStake = all.filter(({ isCheckedInFull }) => isCheckedInFull || isChanged);
    const quotas = atStake.length > 0 ? await scene.after.list(QUOTA, { namespace }) : [];
    if (!quotas?.length) return;
    const demands = await demandsIn(namespace, atStake, scene);
    for (const quota of quotas) {
      const used = await usedOf(quota, scene);
      for (const [name, limit] of entriesOf(getIn(quota, ['spec', 'hard']))) {
        for (const [subject, fault] of overdrawn({ quota, name, limit, used: own(used, name) }, demands)) {
          faults.set(subject, [...(faults.get(subject) ?? []), fault]);
        }
      }
    }
  });
  await Promise.all(namespaces);
  return faults;
}

/** A controller counts what is in use. A quota that is new has no count yet, so only the subjects are counted. */
async function usedOf({ metadata }: KubeObject, { before }: Scene): Promise<Json | undefined> {
  const quotas = await before.list(QUOTA, { namespace: metadata.namespace });
  const stored = quotas?.find((quota) => quota.metadata.name === metadata.name);
  return getIn(stored, ['status', 'used']);
}

async function demandsIn(namespace: string, subjects: readonly Subject[], scene: Scene): Promise<Demand[]> {
  const keys = new Set(subjects.map(({ workload }) => keyOf(workload.ref)));
  const others = changesOf(scene, ...REPLICATED, DAEMON_SET).filter(
    ({ ref }) => ref.namespace === namespace && !keys.has(keyOf(ref)),
  );
  const demandOf = async (previous?: Workload, next?: Workload, subject?: Subject): Promise<Demand> => ({
    subject,
    held: await heldBy(previous, scene.before),
    wanted: await podsOf(next, scene.after),
  });
  return Promise.all([
    ...others.map(({ before, after }) => demandOf(workloadOf(before), workloadOf(after))),
    ...subjects.map((subject) => demandOf(subject.previous, subject.workload, subject)),
  ]);
}

function runsBriefly({ ref }: Workload): boolean {
  return isOneOf(ref, JOB, CRON_JOB);
}

async function heldBy(workload: Workload | undefined, moment: Moment): Promise<Pods> {
  if (!workload || runsBriefly(workload)) return NO_PODS;
  const { status } = workload.object;
  const pods = await podsOf(workload, moment);
  if (numberAt(status, 'observedGeneration') === undefined) return pods;
  return { ...pods, count: numberAt(status, 'replicas') ?? numberAt(status, 'currentNumberScheduled') ?? 0 };
}

async function podsOf(workload: Workload | undefined, moment: Moment): Promise<Pods> {
  if (!workload) return NO_PODS;
  const [ranges = [], count = 0] = await Promise.all([
    moment.list(LIMIT_RANGE, { namespace: workload.pod.namespace }),
    podCountOf(workload, moment),
  ]);
  const spec = withResourceDefaults(workload.pod.spec, ranges);
  const claims = listAt(workload.object, 'spec', 'volumeClaimTemplates');
  const usage = total([...podUsage(spec), ['count/pods', ONE], ...claims.flatMap(claimUsage)]);
  return { count, each: (quota) => (covers(quota, spec) ? usage : new Map()) };
}

/** One line of one quota. */
interface Allowance {
  readonly quota: KubeObject;
  readonly name: string;
  readonly limit: Json;
  readonly used: Json | undefined;
}

/** What shrinks makes room first, since a controller tries again and again. Then each workload grows in turn. */
function overdrawn(allowance: Allowance, demands: readonly Demand[]): [Subject, Fault][] {
  const { quota, name, limit, used } = allowance;
  const hard = parseQuantity(limit) ?? 0n;
  const shares = demands.map(({ subject, held, wanted }) => {
    const oldPod = held.each(quota).get(name) ?? 0n;
    const newPod = wanted.each(quota).get(name) ?? 0n;
    return {
      subject,
      held,
      wanted,
      oldPod,
      newPod,
      oldTotal: oldPod * BigInt(held.count),
      newTotal: newPod * BigInt(wanted.count),
    };
  });
  const sum = (amounts: readonly bigint[]): bigint => amounts.reduce((a, b) => a + b, 0n);
  const inUse = larger(parseQuantity(used) ?? 0n, sum(shares.map(({ oldTotal }) => oldTotal)));
  let level = inUse - sum(shares.map(({ oldTotal, newTotal }) => larger(oldTotal - newTotal, 0n)));

  const found: [Subject, Fault][] = [];
  for (const { subject, held, wanted, oldPod, newPod, oldTotal, newTotal } of shares) {
    if (!subject || newTotal === 0n) continue;
    const ofOthers = level - smaller(oldTotal, newTotal);
    const needed = ofOthers + newTotal;
    if (needed > hard) {
      const fitting = Number(larger(hard - ofOthers, 0n) / newPod);
      const fault = overQuota(allowance, subject, `with its ${counted(wanted.count, 'pod')}`, needed);
      found.push([
        subject,
        { ...fault, stalledPods: wanted.count - fitting, ...(fitting === 0 && { preventsPods: true }) },
      ]);
      continue;
    }
    // A rolling update is at its largest as the first new pod comes, or the last.
    const first = oldPod * BigInt(Math.min(held.count, wanted.count)) + newPod;
    const peak = ofOthers + larger(first, newTotal + oldPod);
    if (surgesFrom(subject) && peak > hard) {
      const fault = overQuota(allowance, subject, 'with the extra pod that its rolling update needs', peak);
      found.push([subject, { ...fault, hint: 'Raise the quota, or let the update go ahead with maxUnavailable: 1.' }]);
    }
    if (!runsBriefly(subject.workload)) level = needed;
  }
  return found;
}

function smaller(a: bigint, b: bigint): bigint {
  return a < b ? a : b;
}

function larger(a: bigint, b: bigint): bigint {
  return a > b ? a : b;
}

function overQuota({ quota, name, limit }: Allowance, { workload }: Subject, cause: string, needed: bigint): Fault {
  const reached = formatQuantity(needed, String(limit).endsWith('i'));
  const isCount = name.endsWith('pods') && isOneOf(workload.ref, ...REPLICATED);
  return {
    code: 'pods-exceed-quota',
    about: `quota ${quota.metadata.name} ${name}`,
    message: `the quota "${quota.metadata.name}" allows ${name}=${limit}, and ${cause} the namespace would reach ${reached}`,
    path: isCount ? 'spec.replicas' : podPath(workload),
    hint: 'Raise the quota, or ask for less.',
  };
}
