// What a pod asks about the other pods near it.
import { listAt, objectAt, own, stringAt, type Json } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import type { Path } from '../../objects/path.js';
import { matchesSelector, requirementsOf, type Selector } from '../../objects/selector.js';
import { containersOf, type Pod } from '../workload.js';

/** A required affinity, a required anti-affinity, or a spread that must hold. */
export interface Term {
  readonly path: Path;
  readonly fields: Json;
  /** The label whose value puts nodes in one domain. */
  readonly topologyKey: string;
  readonly selector: Selector;
  /** Undefined for all. */
  readonly namespaces: readonly string[] | undefined;
  /** It counts only the pods of its own revision. */
  readonly isPerRevision: boolean;
}

const REVISION_LABELS = ['pod-template-hash', 'controller-revision-hash'];

function termsAt(pod: Pod, path: readonly string[]): Term[] {
  return listAt(pod.spec, ...path).flatMap((fields, index): Term[] => {
    const labelSelector = own(fields, 'labelSelector');
    const namespaceSelector = own(fields, 'namespaceSelector');
    const picksNamespaces = requirementsOf(namespaceSelector).length > 0;
    if (!labelSelector || picksNamespaces || listAt(fields, 'mismatchLabelKeys').length > 0) return [];
    const named = listAt(fields, 'namespaces').map(String);
    const ownKeys = listAt(fields, 'matchLabelKeys').map(String);
    const sameValues = Object.fromEntries(Object.entries(pod.labels).filter(([key]) => ownKeys.includes(key)));
    const selector = [...requirementsOf(labelSelector), ...requirementsOf({ matchLabels: sameValues })];
    const listed = named.length > 0 ? named : [pod.namespace];
    return [
      {
        path: [...path, index],
        fields,
        topologyKey: stringAt(fields, 'topologyKey') ?? '',
        selector: selector.filter(({ key }) => !REVISION_LABELS.includes(key)),
        namespaces: namespaceSelector ? undefined : listed,
        isPerRevision: ownKeys.some((key) => REVISION_LABELS.includes(key)),
      },
    ];
  });
}

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';

export function affinitiesOf(pod: Pod): Term[] {
  return termsAt(pod, ['affinity', 'podAffinity', REQUIRED]);
}

export function antiAffinitiesOf(pod: Pod): Term[] {
  return termsAt(pod, ['affinity', 'podAntiAffinity', REQUIRED]);
}

export function spreadsOf(pod: Pod): Term[] {
  const terms = termsAt(pod, ['topologySpreadConstraints']);
  return terms.filter(({ fields }) => own(fields, 'whenUnsatisfiable') === 'DoNotSchedule');
}

export function selects({ selector, namespaces }: Term, { namespace, labels }: Pod): boolean {
  return (namespaces?.includes(namespace) ?? true) && matchesSelector(selector, labels);
}

export function domainOf(node: KubeObject, { topologyKey }: Term): string | undefined {
  return stringAt(objectAt(node, 'metadata', 'labels'), topologyKey);
}

export interface HostPort {
  readonly path: Path;
  /** "9100/TCP" */
  readonly name: string;
  /** Undefined for all of the node's addresses. */
  readonly address: string | undefined;
}

export function hostPortsOf({ spec }: Pod): HostPort[] {
  return containersOf(spec).flatMap(({ fields, path }) =>
    listAt(fields, 'ports').flatMap((port) => {
      const number = own(port, own(spec, 'hostNetwork') === true ? 'containerPort' : 'hostPort');
      const given = stringAt(port, 'hostIP');
      const address = given === '0.0.0.0' ? undefined : given;
      const name = `${number}/${stringAt(port, 'protocol') ?? 'TCP'}`;
      return number ? [{ path: [...path, 'ports'], name, address }] : [];
    }),
  );
}

export function takes(pod: Pod, { name, address }: HostPort): boolean {
  return hostPortsOf(pod).some((port) => port.name === name && (!port.address || !address || port.address === address));
}
