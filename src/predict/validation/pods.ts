// The rules of a pod's spec that people commonly break.
import { entriesOf, own, stringAt } from '../../objects/json.js';
import { parseQuantity } from '../../objects/quantity.js';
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

const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'];
const HANDLERS = ['exec', 'httpGet', 'tcpSocket', 'grpc'];

export interface PodSetting {
  /** Volumes that the pod gets from elsewhere: a StatefulSet's claims. */
  readonly otherVolumes?: readonly string[];
  /** It is a pod itself, to which admission commonly adds volumes. */
  readonly isPod?: true;
}

export function podFaults(spec: Field, { otherVolumes = [], isPod }: PodSetting = {}): Fault[] {
  const containers = [...itemsAt(spec, 'initContainers'), ...itemsAt(spec, 'containers')];
  const volumes = itemsAt(spec, 'volumes');
  const volumeNames = [...volumes.map(({ value }) => own(value, 'name')), ...otherVolumes];
  const unmounted = containers
    .flatMap((container) => itemsAt(container, 'volumeMounts').map((mount) => at(mount, 'name')))
    .flatMap((name) => faultIf(name.value && !volumeNames.includes(name.value), name, 'names no volume of the pod'));
  return [
    ...required(at(spec, 'containers')),
    ...repeats(containers.map((container) => at(container, 'name'))),
    ...containers.flatMap(containerFaults),
    ...repeats(volumes.map((volume) => at(volume, 'name'))),
    ...volumes.flatMap(volumeFaults),
    ...(isPod ? doubtful(unmounted) : unmounted),
    ...inSyntax(at(spec, 'serviceAccountName'), NAME_SYNTAXES.subdomain),
  ];
}

function volumeFaults(volume: Field): Fault[] {
  const sources = entriesOf(volume.value).filter(([key, source]) => key !== 'name' && source !== null);
  return [
    ...required(at(volume, 'name')),
    ...inSyntax(at(volume, 'name'), NAME_SYNTAXES.dnsLabel),
    ...faultIf(sources.length > 1, volume, 'may have only one source'),
  ];
}

function containerFaults(container: Field): Fault[] {
  const ports = itemsAt(container, 'ports');
  const mounts = itemsAt(container, 'volumeMounts');
  return [
    ...required(at(container, 'name')),
    ...inSyntax(at(container, 'name'), NAME_SYNTAXES.dnsLabel),
    ...required(at(container, 'image')),
    ...ports.flatMap(portFaults),
    ...repeats(ports.map((port) => at(port, 'name'))),
    ...itemsAt(container, 'env').flatMap(variableFaults),
    ...mounts.flatMap((mount) => [...required(at(mount, 'name')), ...required(at(mount, 'mountPath'))]),
    ...repeats(mounts.map((mount) => at(mount, 'mountPath'))),
    ...resourceFaults(at(container, 'resources')),
    ...PROBES.flatMap((probe) => probeFaults(at(container, probe))),
  ];
}

function portFaults(port: Field): Fault[] {
  return [
    ...required(at(port, 'containerPort')),
    ...within(at(port, 'containerPort'), 1, HIGHEST_PORT),
    ...within(at(port, 'hostPort'), 0, HIGHEST_PORT),
    ...inSyntax(at(port, 'name'), NAME_SYNTAXES.portName),
  ];
}

function variableFaults(variable: Field): Fault[] {
  const source = at(variable, 'valueFrom');
  const references = ['secretKeyRef', 'configMapKeyRef'].map((kind) => at(source, kind)).filter(({ value }) => value);
  return [
    ...required(at(variable, 'name')),
    ...faultIf(source.value && stringAt(variable.value, 'value'), source, 'may not be set beside a value'),
    ...references.flatMap((reference) => [...required(at(reference, 'name')), ...required(at(reference, 'key'))]),
  ];
}

function resourceFaults(resources: Field): Fault[] {
  const amounts = ['requests', 'limits'].flatMap((side) =>
    entriesOf(own(resources.value, side)).map(([name]) => at(resources, side, name)),
  );
  const excesses = entriesOf(own(resources.value, 'requests')).flatMap(([name, asked]) => {
    const request = parseQuantity(asked);
    const limit = parseQuantity(at(resources, 'limits', name).value);
    const isOver = request !== undefined && limit !== undefined && request > limit;
    return faultIf(isOver, at(resources, 'requests', name), 'must not be above its limit');
  });
  return [
    ...amounts.flatMap((one) => faultIf((parseQuantity(one.value) ?? 0n) < 0n, one, 'must not be negative')),
    ...excesses,
  ];
}

function probeFaults(probe: Field): Fault[] {
  if (!probe.value) return [];
  const handlers = HANDLERS.map((handler) => at(probe, handler)).filter(({ value }) => value);
  const ports = handlers.map((handler) => at(handler, 'port'));
  return [
    ...faultIf(handlers.length !== 1, probe, `must have exactly one of ${HANDLERS.join(', ')}`),
    ...ports.flatMap((port) => [...within(port, 1, HIGHEST_PORT), ...inSyntax(port, NAME_SYNTAXES.portName)]),
  ];
}
