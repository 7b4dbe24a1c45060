// The first NetworkPolicy to select a pod cuts it off from all that no policy allows.
import { isEmpty, listAt, own } from '../../objects/json.js';
import { describeRef, refOf, type KubeObject, type Ref, type StringMap } from '../../objects/object.js';
import { matchesSelector, requirementsOf, type Selector } from '../../objects/selector.js';
import { firstAndCount } from '../../objects/text.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { NETWORK_POLICY, POD } from '../kinds.js';
import { changesOf, differsAt, gathered, resultsOf, type Scene } from '../scene.js';
import { owns, replicasOf, workloadsAmong, workloadsIn } from '../workload.js';

const DIRECTIONS = [
  { type: 'Ingress', rules: 'ingress', peers: 'from', traffic: 'incoming' },
  { type: 'Egress', rules: 'egress', peers: 'to', traffic: 'outgoing' },
] as const;
type Direction = (typeof DIRECTIONS)[number];

/** A workload, or a pod, that runs now and goes on running. */
interface Running {
  readonly ref: Ref;
  readonly labels: StringMap | undefined;
}

function selectorOf({ spec }: KubeObject): Selector {
  return requirementsOf(own(spec, 'podSelector'));
}

function governs(policy: KubeObject, { type, rules }: Direction, { labels }: Running): boolean {
  const types = listAt(policy, 'spec', 'policyTypes');
  const byDefault = type === 'Ingress' || listAt(policy, 'spec', rules).length > 0;
  return (types.length > 0 ? types.includes(type) : byDefault) && matchesSelector(selectorOf(policy), labels);
}

function allowsAll(policy: KubeObject, { rules, peers }: Direction): boolean {
  return listAt(policy, 'spec', rules).some((rule) => isEmpty(own(rule, peers)) && isEmpty(own(rule, 'ports')));
}

export function newIsolation(scene: Scene): Promise<Problem[]> {
  const edited = changesOf(scene, NETWORK_POLICY).filter(
    (change) => differsAt(change, 'spec', 'podSelector') || differsAt(change, 'spec', 'policyTypes') || !change.before,
  );
  return gathered(resultsOf(edited), (policy) => isolationBy(policy, scene));
}

async function isolationBy(policy: KubeObject, scene: Scene): Promise<Problem[]> {
  const { namespace } = policy.metadata;
  const [before, after, running] = await Promise.all([
    scene.before.list(NETWORK_POLICY, { namespace }),
    scene.after.list(NETWORK_POLICY, { namespace }),
    runningUnder(policy, scene),
  ]);
  if (!before || !after) return [];
  const isCutOff = (one: Running, direction: Direction): boolean =>
    governs(policy, direction, one) &&
    !before.some((other) => governs(other, direction, one)) &&
    !after.some((other) => governs(other, direction, one) && allowsAll(other, direction));
  const directions = DIRECTIONS.filter((direction) => running.some((one) => isCutOff(one, direction)));
  if (directions.length === 0) return [];
  const names = running
    .filter((one) => directions.some((way) => isCutOff(one, way)))
    .map(({ ref }) => describeRef(ref));
  const traffic = directions.map((direction) => direction.traffic).join(' and ');
  return [
    problemOf(
      'pods-isolated',
      `it is the first policy for the ${traffic} traffic of ${firstAndCount(names, 3)}, so all that no policy allows stops`,
      { object: refOf(policy), path: 'spec.podSelector', hint: 'Check that its rules allow all that these pods need.' },
    ),
  ];
}

/** Pods are listed only where no workload is selected, since there may be thousands. */
async function runningUnder(policy: KubeObject, scene: Scene): Promise<Running[]> {
  const { namespace } = policy.metadata;
  const selector = selectorOf(policy);
  const leaving = workloadsAmong(scene.changes.map(({ before, after }) => (after ? null : before)));
  const workloads = (await workloadsIn(scene.before, namespace))
    .filter((workload) => replicasOf(workload) > 0 && scene.changeTo(workload.ref)?.after !== null)
    .filter(({ pod }) => matchesSelector(selector, pod.labels));
  if (workloads.length > 0) return workloads.map(({ ref, pod }) => ({ ref, labels: pod.labels }));
  const pods = (await scene.before.list(POD, { namespace, selector, metadataOnly: true })) ?? [];
  return pods
    .filter((pod) => !leaving.some((workload) => owns(workload, pod)))
    .map((pod) => ({ ref: refOf(pod), labels: pod.metadata.labels }));
}
