// A Service that selects no pod, or whose pods lack the port that it names.
import { firstOfEach } from '../../objects/grouping.js';
import { entriesOf, listAt, objectAt, own } from '../../objects/json.js';
import { describeRef, keyOfObject, refOf, type KubeObject } from '../../objects/object.js';
import { formatPath } from '../../objects/path.js';
import { formatSelector, requirementsOf, type Selector } from '../../objects/selector.js';
import type { Problem } from '../../plan/types.js';
import type { Assessment } from '../assessment.js';
import { isAmong, problemAbout, type Fault } from '../fault.js';
import { POD, SERVICE } from '../kinds.js';
import {
  changesOf,
  differsAt,
  formerSelfOf,
  gathered,
  namespacesOf,
  resultsOf,
  type Moment,
  type Scene,
} from '../scene.js';
import { followsChangedOwner } from '../subjects.js';
import { hasReplicas, podOf, replicasOf, workloadsAmong, workloadsIn, type Pod, type Workload } from '../workload.js';
import { endpointsAfter, namedPortsOf, offeringLess, portName, type Endpoints } from './endpoints.js';
import { grantsWriting, podMakerAmong } from './powers.js';
import { changedOperated, operatedAmong, operatorDoubt } from './suppliers.js';

/** A controller adds these to its pods, so no template shows them. */
const CONTROLLER_LABEL =
  /^(statefulset|apps|batch)\.kubernetes\.io\/|^(pod-template-hash|controller-revision-hash|job-name)$/;

interface Setting {
  readonly scene: Scene;
  readonly endpoints: Endpoints;
  /** The command's own. */
  readonly workloads: readonly Workload[];
}

export async function emptyServices(scene: Scene, assessing: Promise<readonly Assessment[]>): Promise<Problem[]> {
  const servicesAround = (workloads: readonly Workload[]): Promise<KubeObject[]> =>
    gathered(namespacesOf(workloads), (namespace) => scene.after.list(SERVICE, { namespace }));
  // A Service has only the pods that come to be made. The likely lists are read meanwhile, which saves a round trip.
  const [assessments] = await Promise.all([assessing, servicesAround(offeringLess(scene))]);
  const endpoints = endpointsAfter(scene, assessments);
  const current = workloadsAmong(scene.deployed).filter(({ ref }) => scene.changeTo(ref)?.after !== null);
  const setting = { scene, endpoints, workloads: current };
  const edited = changesOf(scene, SERVICE).filter((change) => differsAt(change, 'spec'));
  const nearby = await servicesAround(endpoints.altered);
  const exposed = nearby.filter(
    (service) =>
      !followsChangedOwner(service, scene) && endpoints.altered.some(({ pod }) => mayComeToFind(service, pod)),
  );
  const services = firstOfEach([...resultsOf(edited), ...exposed], keyOfObject);
  return gathered(services.filter(selectsPods), (service) => problemsOfService(service, setting));
}

function selectsPods({ spec }: KubeObject): boolean {
  return own(spec, 'type') !== 'ExternalName' && entriesOf(own(spec, 'selector')).length > 0;
}

function selectorOf({ spec }: KubeObject): Selector {
  return requirementsOf({ matchLabels: own(spec, 'selector') });
}

function finds(service: KubeObject, pod: Pod): boolean {
  return matchesBut(service, pod, (key) => CONTROLLER_LABEL.test(key));
}

/** A label that the pod lacks is one that it may be given as it runs. */
function mayComeToFind(service: KubeObject, pod: Pod): boolean {
  return matchesBut(service, pod, (key) => !(key in pod.labels));
}

function matchesBut(service: KubeObject, pod: Pod, isExcused: (key: string) => boolean): boolean {
  if (pod.namespace !== service.metadata.namespace) return false;
  const wanted = objectAt(service, 'spec', 'selector');
  return Object.keys(wanted).every((key) => own(pod.labels, key) === wanted[key] || isExcused(key));
}

function faultsAmong(service: KubeObject, candidates: readonly Pod[]): Fault[] {
  const pods = candidates.filter((pod) => finds(service, pod));
  const code = 'no-endpoints';
  if (pods.length === 0) {
    const message = `no pod will have the labels ${formatSelector(selectorOf(service))}`;
    return [
      {
        code,
        about: 'selector',
        message,
        path: 'spec.selector',
        hint: "Make the selector and the pods' labels agree.",
      },
    ];
  }
  const offered = new Set(pods.flatMap(namedPortsOf));
  return listAt(service, 'spec', 'ports').flatMap((port): Fault[] => {
    const target = own(port, 'targetPort');
    if (typeof target !== 'string' || offered.has(portName(target, port))) return [];
    return [
      {
        code,
        about: `port ${target}`,
        message: `its port ${own(port, 'port')} leads to the port named ${JSON.stringify(target)}, which none of its pods will have`,
        path: formatPath(['spec', 'ports', { port: String(own(port, 'port')) }, 'targetPort']),
        hint: "Make targetPort and the name of the container's port agree.",
      },
    ];
  });
}

/** Pods are listed last, and only if the workloads leave a fault: there may be thousands. */
async function faultsIn(
  service: KubeObject,
  sources: readonly (() => Promise<readonly Pod[] | undefined>)[],
): Promise<Fault[]> {
  let pods: readonly Pod[] = [];
  for (const source of sources) {
    const more = await source();
    if (!more) return [];
    pods = [...pods, ...more];
    if (faultsAmong(service, pods).length === 0) return [];
  }
  return faultsAmong(service, pods);
}

function livePods(service: KubeObject, moment: Moment): Promise<readonly KubeObject[] | undefined> {
  const namesPort = listAt(service, 'spec', 'ports').some((port) => typeof own(port, 'targetPort') === 'string');
  const { namespace } = service.metadata;
  return moment.list(POD, { namespace, selector: selectorOf(service), metadataOnly: !namesPort });
}

async function problemsOfService(service: KubeObject, setting: Setting): Promise<Problem[]> {
  const { scene, endpoints, workloads } = setting;
  const { namespace } = service.metadata;
  const ref = refOf(service);
  const previous = formerSelfOf(service, scene);
  // A new Service for a workload with no replicas was meant so.
  const podsOf = (workload: Workload): Pod[] =>
    !previous && replicasOf(workload) === 0 ? [workload.pod] : endpoints.ofWorkload(workload);
  const faults = await faultsIn(service, [
    async () => workloads.flatMap(podsOf),
    async () => (await workloadsIn(scene.after, namespace)).flatMap(podsOf),
    async () => (await livePods(service, scene.after))?.flatMap(endpoints.ofLivePod),
  ]);
  if (faults.length === 0) return [];
  const caused = previous ? await notBefore(faults, previous, setting) : ofNewService(faults, service, setting);
  return caused.map((fault) => problemAbout(ref, withCause(fault, service, setting), 'now'));
}

async function notBefore(
  faults: readonly Fault[],
  previous: KubeObject,
  { scene, workloads }: Setting,
): Promise<Fault[]> {
  const { namespace } = previous.metadata;
  const running = async (): Promise<Pod[]> =>
    (await workloadsIn(scene.before, namespace)).filter(hasReplicas).map(({ pod }) => pod);
  const live = async (): Promise<Pod[] | undefined> =>
    (await livePods(previous, scene.before))?.map((pod) => podOf(pod));
  const earlier = selectsPods(previous) ? await faultsIn(previous, [running, live]) : [];
  if (earlier.some(({ about }) => about === 'selector')) return [];
  const hadWorkload = (await running()).some((pod) => finds(previous, pod));
  const doubt =
    operatorDoubt(changedOperated(scene, namespace), 'the pods') ??
    (hadWorkload ? undefined : makerDoubt(workloads, scene));
  return faults.filter((fault) => !isAmong(earlier, fault)).map((fault) => ({ ...fault, doubt }));
}

/** Charts come with Services for the pods of operators, of the control plane, and of a leader that is yet to be elected. */
function ofNewService(faults: readonly Fault[], service: KubeObject, { scene, workloads }: Setting): readonly Fault[] {
  const { namespace } = service.metadata;
  const beside = workloads.filter(({ pod }) => pod.namespace === namespace);
  if (beside.length === 0 || operatedAmong(scene.deployed, namespace).length > 0) return [];
  const sharesLabel = ({ labels }: Pod): boolean =>
    Object.keys(objectAt(service, 'spec', 'selector')).some((key) => key in labels);
  const mayLabelItself = beside.some(({ pod }) => sharesLabel(pod) && mayComeToFind(service, pod));
  const isAboutSelector = faults.some(({ about }) => about === 'selector');
  if (isAboutSelector && mayLabelItself && grantsWriting('pods', scene)) return [];
  if (isAboutSelector) return faults.map((fault) => ({ ...fault, doubt: makerDoubt(workloads, scene) }));
  const hasWorkingPort = faults.length < listAt(service, 'spec', 'ports').length;
  return hasWorkingPort ? faults.map((fault) => ({ ...fault, doubt: 'its other ports will work' })) : faults;
}

function makerDoubt(workloads: readonly Workload[], scene: Scene): string | undefined {
  const maker = podMakerAmong(workloads, scene);
  return maker && `${describeRef(maker.ref)} of this command may start such pods`;
}

/** Names the workload that was, or should have been, behind the Service. */
function withCause(fault: Fault, service: KubeObject, { scene, endpoints, workloads }: Setting): Fault {
  const source = [...endpoints.altered, ...workloads].find(({ pod }) => finds(service, pod));
  const change = source && scene.changeTo(source.ref);
  if (!source || !change) return fault;
  const [next] = workloadsAmong([change.after]);
  const name = describeRef(source.ref);
  let cause = `this command changes the pods of ${name}`;
  if (!next) cause = `this command deletes ${name}`;
  else if (replicasOf(next) === 0) cause = `this command scales ${name} to 0`;
  else if (endpoints.ofWorkload(next).length === 0) cause = `the pods of ${name} cannot be made`;
  else if (!endpoints.altered.includes(source)) return fault;
  return { ...fault, message: `${fault.message}: ${cause}` };
}
