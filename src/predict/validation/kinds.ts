// The rules of each built-in kind that people commonly break. The server has many more.
import { entriesOf, getIn, own, stringAt } from '../../objects/json.js';
import { groupKindOf, type KubeObject } from '../../objects/object.js';
import {
  at,
  doubtful,
  faultIf,
  HIGHEST_PORT,
  inSyntax,
  itemsAt,
  NAME_SYNTAXES,
  repeats,
  required,
  within,
  type Fault,
  type Field,
} from './fault.js';
import { keyFaults, labelFaults } from './metadata.js';
import { podFaults } from './pods.js';
import { controllerFaults, cronJobFaults, deploymentFaults, jobFaults } from './workloads.js';

type KindCheck = (object: Field) => Fault[];

const DATA_BYTES = 1024 * 1024;
/** The server's default. */
const NODE_PORTS = [30_000, 32_767] as const;
const KEYS_OF_SECRET_TYPES: ReadonlyMap<unknown, readonly string[]> = new Map([
  ['kubernetes.io/tls', ['tls.crt', 'tls.key']],
  ['kubernetes.io/dockerconfigjson', ['.dockerconfigjson']],
]);

function serviceFaults(spec: Field): Fault[] {
  const type = own(spec.value, 'type') || 'ClusterIP';
  const isHeadless = own(spec.value, 'clusterIP') === 'None';
  const ports = itemsAt(spec, 'ports');
  const names = ports.map((port) => at(port, 'name'));
  const listeners = ports.map((port) => ({
    value: `${String(own(port.value, 'port'))}/${String(own(port.value, 'protocol') || 'TCP')}`,
    keys: port.keys,
  }));
  const nodePorts = ports.map((port) => at(port, 'nodePort')).filter(({ value }) => value);
  return [
    ...(type === 'ExternalName' ? required(at(spec, 'externalName')) : []),
    ...(type === 'ExternalName' || isHeadless ? [] : required(at(spec, 'ports'))),
    ...faultIf(
      isHeadless && (type === 'NodePort' || type === 'LoadBalancer'),
      at(spec, 'clusterIP'),
      `may not be None for the type ${String(type)}`,
    ),
    ...ports.flatMap(servicePortFaults),
    ...names.flatMap((name) => [
      ...(ports.length > 1 ? required(name) : []),
      ...inSyntax(name, NAME_SYNTAXES.dnsLabel),
    ]),
    ...repeats(names),
    ...repeats(listeners),
    ...doubtful(nodePorts.flatMap((port) => within(port, ...NODE_PORTS))),
    ...labelFaults(at(spec, 'selector')),
  ];
}

function servicePortFaults(port: Field): Fault[] {
  const target = at(port, 'targetPort');
  return [
    ...required(at(port, 'port')),
    ...within(at(port, 'port'), 1, HIGHEST_PORT),
    ...within(target, 0, HIGHEST_PORT),
    ...inSyntax(target, NAME_SYNTAXES.portName),
  ];
}

function dataFaults(object: Field, encodings: Readonly<Record<string, BufferEncoding>>): Fault[] {
  const entries = Object.entries(encodings).flatMap(([field, encoding]) =>
    entriesOf(own(object.value, field)).map(([key, value]) => ({
      key,
      field,
      bytes: Buffer.byteLength(String(value), encoding),
    })),
  );
  const bytes = entries.reduce((sum, entry) => sum + entry.bytes, 0);
  return [
    ...entries.flatMap(({ key, field }) => keyFaults(at(object, field, key), key, NAME_SYNTAXES.dataKey)),
    ...faultIf(bytes > DATA_BYTES, at(object, 'data'), `must take at most ${DATA_BYTES} bytes`),
  ];
}

const secretFaults: KindCheck = (object) => {
  const needed = (KEYS_OF_SECRET_TYPES.get(own(object.value, 'type')) ?? []).map((key) => at(object, 'data', key));
  return [
    ...dataFaults(object, { data: 'base64' }),
    ...needed.flatMap((key) => faultIf(key.value == null, key, 'is required')),
  ];
};

function claimFaults(spec: Field): Fault[] {
  return [...required(at(spec, 'accessModes')), ...required(at(spec, 'resources', 'requests', 'storage'))];
}

function ingressFaults(spec: Field): Fault[] {
  const rules = itemsAt(spec, 'rules');
  const hostFaults = ({ value, keys }: Field): Fault[] =>
    inSyntax({ value: typeof value === 'string' ? value.replace(/^\*\./, '') : value, keys }, NAME_SYNTAXES.subdomain);
  const pathFaults = (path: Field): Fault[] => {
    const isLiteral = ['Exact', 'Prefix'].includes(stringAt(path.value, 'pathType') ?? '');
    const isRelative = !stringAt(path.value, 'path')?.startsWith('/');
    return [
      ...required(at(path, 'pathType')),
      ...faultIf(isLiteral && isRelative, at(path, 'path'), 'must start with /'),
    ];
  };
  return [
    ...faultIf(rules.length === 0 && !own(spec.value, 'defaultBackend'), spec, 'needs rules or a defaultBackend'),
    ...rules.flatMap((rule) => [
      ...hostFaults(at(rule, 'host')),
      ...itemsAt(rule, 'http', 'paths').flatMap(pathFaults),
    ]),
  ];
}

function autoscalerFaults(spec: Field): Fault[] {
  const least = own(spec.value, 'minReplicas');
  const most = at(spec, 'maxReplicas');
  return [...required(most), ...within(most, typeof least === 'number' ? Math.max(1, least) : 1)];
}

function budgetFaults(spec: Field): Fault[] {
  const hasBoth = ['minAvailable', 'maxUnavailable'].every((field) => own(spec.value, field) != null);
  return faultIf(hasBoth, spec, 'may not have both minAvailable and maxUnavailable');
}

const roleFaults: KindCheck = (object) =>
  itemsAt(object, 'rules').flatMap((rule) => {
    const fields = itemsAt(rule, 'nonResourceURLs').length > 0 ? ['verbs'] : ['verbs', 'apiGroups', 'resources'];
    return fields.flatMap((field) => required(at(rule, field)));
  });

const bindingFaults: KindCheck = (object) => {
  const isClusterWide = own(object.value, 'kind') === 'ClusterRoleBinding';
  const subjectFaults = (subject: Field): Fault[] => {
    const needsNamespace = isClusterWide && getIn(subject.value, ['kind']) === 'ServiceAccount';
    return [...required(at(subject, 'name')), ...(needsNamespace ? required(at(subject, 'namespace')) : [])];
  };
  return [...required(at(object, 'roleRef', 'name')), ...itemsAt(object, 'subjects').flatMap(subjectFaults)];
};

const ofSpec =
  (rules: KindCheck): KindCheck =>
  (object) =>
    rules(at(object, 'spec'));

const RULES: ReadonlyMap<string, KindCheck> = new Map([
  ['Pod', ofSpec((spec) => podFaults(spec, { isPod: true }))],
  ['Deployment.apps', ofSpec(deploymentFaults)],
  ['StatefulSet.apps', ofSpec(controllerFaults)],
  ['DaemonSet.apps', ofSpec(controllerFaults)],
  ['ReplicaSet.apps', ofSpec(controllerFaults)],
  ['Job.batch', ofSpec(jobFaults)],
  ['CronJob.batch', ofSpec(cronJobFaults)],
  ['Service', ofSpec(serviceFaults)],
  ['ConfigMap', (object) => dataFaults(object, { data: 'utf8', binaryData: 'base64' })],
  ['Secret', secretFaults],
  ['PersistentVolumeClaim', ofSpec(claimFaults)],
  ['Ingress.networking.k8s.io', ofSpec(ingressFaults)],
  ['HorizontalPodAutoscaler.autoscaling', ofSpec(autoscalerFaults)],
  ['PodDisruptionBudget.policy', ofSpec(budgetFaults)],
  ['Role.rbac.authorization.k8s.io', roleFaults],
  ['ClusterRole.rbac.authorization.k8s.io', roleFaults],
  ['RoleBinding.rbac.authorization.k8s.io', bindingFaults],
  ['ClusterRoleBinding.rbac.authorization.k8s.io', bindingFaults],
]);

export function kindFaults(object: KubeObject): Fault[] {
  return RULES.get(groupKindOf(object))?.({ value: object, keys: [] }) ?? [];
}
