// What else may bring an object that is missing. A check that cries wolf is switched off, so these err towards silence.
import { namespaceRef } from '../../cluster/well-known.js';
import { isBuiltIn } from '../../merge/built-in.js';
import { isObject, isList, listAt, own, type Json } from '../../objects/json.js';
import { describeRef, keyOf, refOf, type KubeObject, type Ref } from '../../objects/object.js';
import { CONFIG_MAP, isOneOf, JOB, POD, PRIORITY_CLASS, SECRET, SERVICE_ACCOUNT } from '../kinds.js';
import { gathered, resultsOf, type Scene } from '../scene.js';
import { SECRET_MAKERS, secretsMadeBy } from '../secret-makers.js';
import { entriesIn } from '../subjects.js';
import { containersOf, workloadsAmong, type Workload } from '../workload.js';
import type { Need } from './needs.js';
import { writerAmong } from './powers.js';

export interface Supply {
  /** Something is there to make it, so nothing is said. */
  readonly isAssured?: true;
  /** What may make it, so that only a plain warning is given. */
  readonly doubt?: string;
}

const IN_EVERY_NAMESPACE = ['kube-root-ca.crt', 'openshift-service-ca.crt', 'istio-ca-root-cert'];

export function isAlwaysThere(ref: Ref): boolean {
  if (isOneOf(ref, SERVICE_ACCOUNT)) return ref.name === 'default';
  if (isOneOf(ref, PRIORITY_CLASS)) return ['system-cluster-critical', 'system-node-critical'].includes(ref.name);
  return isOneOf(ref, CONFIG_MAP) && IN_EVERY_NAMESPACE.includes(ref.name);
}

/** Custom resources that only describe or configure, and for which no operator makes pods, Services or Secrets. */
const INERT_KINDS = new Set(
  `ServiceMonitor PodMonitor Probe PrometheusRule ScrapeConfig AlertmanagerConfig VMServiceScrape VMPodScrape VMRule
  PodMonitoring GrafanaDashboard HTTPRoute GRPCRoute TCPRoute TLSRoute ReferenceGrant VirtualService DestinationRule
  ServiceEntry AuthorizationPolicy PeerAuthentication IngressRoute Middleware BackendConfig FrontendConfig Issuer
  ClusterIssuer SecretStore ClusterSecretStore ScaledObject TriggerAuthentication VerticalPodAutoscaler
  CiliumNetworkPolicy CustomResourceDefinition APIService`.split(/\s+/),
);

/** The custom resources among these for which an operator may make anything in the namespace. */
export function operatedAmong(objects: readonly (KubeObject | null)[], namespace: string | undefined): KubeObject[] {
  return objects.filter((object): object is KubeObject => {
    if (!object || isBuiltIn(object.apiVersion) || INERT_KINDS.has(object.kind)) return false;
    const isInReach = !namespace || !object.metadata.namespace || object.metadata.namespace === namespace;
    return isInReach && !isOneOf(object, ...SECRET_MAKERS);
  });
}

/** The first custom resource that the command creates or changes, and for which an operator may make anything. */
export function changedOperated({ changes }: Scene, namespace: string | undefined): KubeObject | undefined {
  return operatedAmong(resultsOf(changes), namespace).at(0);
}

export function operatorDoubt(operated: KubeObject | undefined, made: string): string | undefined {
  return operated && `an operator may make ${made} for ${describeRef(refOf(operated))}`;
}

export async function supplyOf(need: Need, user: Workload, scene: Scene): Promise<Supply> {
  const { ref, key } = need;
  const [before, after] = await Promise.all([scene.before.get(ref), scene.after.get(ref)]);
  const isTakenAway = Boolean(before) && (key === undefined || entriesIn(before).has(key));
  const others = workloadsAmong(scene.deployed).filter((other) => keyOf(other.ref) !== keyOf(user.ref));
  // What only runs once was made to prepare something.
  const jobs = others.filter((other) => isOneOf(other.ref, JOB, POD));

  const isAssured =
    (isOneOf(ref, SECRET) && (await hasMaker(ref, Boolean(after), scene))) ||
    (after ? isFilledIn(after) : scene.deployed.some((object) => annotatesFor(object, ref.name))) ||
    operatedAmong(scene.deployed, ref.namespace).some((object) => isNamedAfter(ref, object, isTakenAway)) ||
    jobs.some((job) => mentions(job, ref.name));
  if (isAssured) return { isAssured: true };
  if (scene.preparedBy && !isTakenAway) return { doubt: `${scene.preparedBy} may make it` };
  if (!isOneOf(ref, SECRET, CONFIG_MAP)) return {};

  const candidates = isTakenAway ? jobs : others;
  const writer = writerAmong(candidates, `${ref.kind.toLowerCase()}s`, scene);
  if (writer) return { doubt: `${describeRef(writer.ref)} of this command may write it` };
  return (await isCopiedIn(ref, scene)) ? { doubt: 'the cluster may copy it into the new namespace' } : {};
}

/** A maker that stays as it is has made its Secret already, and adds no key to it. */
async function hasMaker(ref: Ref, exists: boolean, scene: Scene): Promise<boolean> {
  const makes = (maker: KubeObject | null): boolean =>
    maker?.metadata.namespace === ref.namespace && secretsMadeBy(maker).includes(ref.name);
  if (scene.changes.some(({ after }) => makes(after))) return true;
  if (exists) return false;
  const makers = await gathered(SECRET_MAKERS, (kind) => scene.after.list(kind, { namespace: ref.namespace }));
  return makers.some(makes);
}

/** The object is a shell that asks a controller for its keys. */
function isFilledIn(object: KubeObject): boolean {
  const marks = Object.keys({ ...object.metadata.annotations, ...object.metadata.labels });
  const asks = /replicate-from|reflects|autogenerate|inject-(trusted-)?cabundle/;
  return object.type === 'kubernetes.io/service-account-token' || marks.some((mark) => asks.test(mark));
}

/** An annotation asks OpenShift or cert-manager for a certificate in the Secret of this name. */
function annotatesFor(object: KubeObject, name: string): boolean {
  return Object.entries(object.metadata.annotations ?? {}).some(([annotation, value]) => {
    if (annotation.endsWith('openshift.io/serving-cert-secret-name')) return value === name;
    const asksIssuer = /^cert-manager\.io\/(cluster-)?issuer$|^kubernetes\.io\/tls-acme$/.test(annotation);
    return asksIssuer && holdsText(object.spec, name);
  });
}

/** Operators name what they make after their resource, or as a field of it says. */
function isNamedAfter({ name }: Ref, operated: KubeObject, isTakenAway: boolean): boolean {
  const stem = operated.metadata.name;
  return (isTakenAway ? name === stem : name.includes(stem)) || holdsText(operated.spec, name);
}

function holdsText(value: Json | undefined, text: string): boolean {
  if (isList(value)) return value.some((item) => holdsText(item, text));
  return isObject(value) ? Object.values(value).some((item) => holdsText(item, text)) : value === text;
}

/** Its command line or its variables hold the name as a word. */
function mentions({ pod }: Workload, name: string): boolean {
  const texts = containersOf(pod.spec).flatMap(({ fields }) => [
    ...listAt(fields, 'command'),
    ...listAt(fields, 'args'),
    ...listAt(fields, 'env').map((variable) => own(variable, 'value')),
  ]);
  return texts.some((text) => typeof text === 'string' && text.split(/[^\w.-]+/).includes(name));
}

const COPYING_GROUPS = ['kyverno.io', 'trust.cert-manager.io', 'external-secrets.io'];

async function isCopiedIn({ namespace = '' }: Ref, scene: Scene): Promise<boolean> {
  if (scene.changeTo(namespaceRef(namespace))?.before !== null) return false;
  const served = await Promise.all(COPYING_GROUPS.map(scene.servesGroup));
  return served.includes(true);
}
