// Whether the nodes that are there now are all that a pod will have.
import { stringAt } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import { CONFIG_MAP, DAEMON_SET, isOneOf, refTo } from '../kinds.js';
import { changesOf, type Scene } from '../scene.js';
import { containersOf, workloadsAmong, workloadsIn, type Workload } from '../workload.js';
import { requestsOf, type Scheduling } from './nodes.js';

const AUTOSCALER_GROUPS = ['karpenter.sh', 'autoscaling.x-k8s.io', 'autoscaling.openshift.io', 'auto.gke.io'];
const AUTOSCALER_MARK = /^karpenter\.sh\/|cluster-autoscaler|^eks\.amazonaws\.com\/compute-type|virtual-kubelet/;
const AUTOSCALER_STATUS = refTo(CONFIG_MAP, 'cluster-autoscaler-status', 'kube-system');

export async function whyNodesMayCome({ subject, pod, nodes, scene }: Scheduling): Promise<string | undefined> {
  const { workload } = subject;
  const isWithoutRuntimeClass = pod === workload.pod || !stringAt(pod.spec, 'runtimeClassName');
  if (stringAt(workload.pod.spec, 'runtimeClassName') && isWithoutRuntimeClass) {
    return 'its RuntimeClass may place it otherwise';
  }
  const wantsDevice = [...requestsOf(pod.spec).keys()].some((resource) => resource.includes('/'));
  if (wantsDevice && changesOf(scene, DAEMON_SET).some(({ after }) => after && after !== workload.object)) {
    return 'a DaemonSet of this command may give the nodes what it asks for';
  }
  // New nodes do not help a DaemonSet on those that it has.
  if (isOneOf(workload.ref, DAEMON_SET)) return undefined;
  return (await mayAutoscale(nodes, scene)) ? 'an autoscaler may add nodes' : undefined;
}

async function mayAutoscale(nodes: readonly KubeObject[], scene: Scene): Promise<boolean> {
  const marks = nodes.flatMap(({ metadata }) => Object.keys({ ...metadata.labels, ...metadata.annotations }));
  if (marks.some((mark) => AUTOSCALER_MARK.test(mark))) return true;
  if ((await Promise.all(AUTOSCALER_GROUPS.map(scene.servesGroup))).includes(true)) return true;
  const [status, system] = await Promise.all([
    scene.after.get(AUTOSCALER_STATUS),
    workloadsIn(scene.after, 'kube-system'),
  ]);
  return status !== null || [...system, ...workloadsAmong(scene.deployed)].some(isAutoscaler);
}

function isAutoscaler({ ref, pod }: Workload): boolean {
  const images = containersOf(pod.spec).map(({ fields }) => stringAt(fields, 'image') ?? '');
  return [ref.name, ...images].some((name) => /cluster-autoscaler|karpenter/.test(name));
}
