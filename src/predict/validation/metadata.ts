import { isBuiltIn } from '../../merge/built-in.js';
import { entriesOf } from '../../objects/json.js';
import { groupKindOf, type KubeObject } from '../../objects/object.js';
import { at, doubtful, faultIf, inSyntax, NAME_SYNTAXES, type Fault, type Field, type NameSyntax } from './fault.js';

const ANNOTATION_BYTES = 256 * 1024;

const NAMED_AS_SUBDOMAINS = `ConfigMap Secret ServiceAccount Pod PersistentVolume PersistentVolumeClaim LimitRange
  ResourceQuota Deployment.apps DaemonSet.apps ReplicaSet.apps StatefulSet.apps Job.batch Ingress.networking.k8s.io
  NetworkPolicy.networking.k8s.io HorizontalPodAutoscaler.autoscaling StorageClass.storage.k8s.io`.split(/\s+/);

/** Other built-in kinds, such as roles, take almost any name. */
function nameSyntaxOf(object: KubeObject, isCustom: boolean): NameSyntax | undefined {
  const kind = groupKindOf(object);
  if (kind === 'Service' || kind === 'Namespace') return NAME_SYNTAXES.dnsLabel;
  // The name of each of its Jobs must leave room for a suffix.
  if (kind === 'CronJob.batch') return { ...NAME_SYNTAXES.subdomain, longest: 52 };
  return NAMED_AS_SUBDOMAINS.includes(kind) || isCustom ? NAME_SYNTAXES.subdomain : undefined;
}

export function metadataFaults(object: KubeObject): Fault[] {
  const metadata = at({ value: object, keys: [] }, 'metadata');
  const isCustom = !isBuiltIn(object.apiVersion);
  const syntax = nameSyntaxOf(object, isCustom);
  const name = syntax ? inSyntax(at(metadata, 'name'), syntax) : [];
  // The kind may be an aggregated API's, with rules of its own for names.
  return [...(isCustom ? doubtful(name) : name), ...labelAndAnnotationFaults(metadata)];
}

/** Of an object's metadata, or of a pod template's. */
export function labelAndAnnotationFaults(metadata: Field): Fault[] {
  const annotations = at(metadata, 'annotations');
  const entries = entriesOf(annotations.value);
  const bytes = entries.reduce((sum, [key, value]) => sum + Buffer.byteLength(key + String(value)), 0);
  return [
    ...labelFaults(at(metadata, 'labels')),
    ...entries.flatMap(([key]) => keyFaults(at(annotations, key), key.toLowerCase(), NAME_SYNTAXES.labelKey)),
    ...faultIf(bytes > ANNOTATION_BYTES, annotations, `must take at most ${ANNOTATION_BYTES} bytes`),
  ];
}

export function labelFaults(labels: Field): Fault[] {
  return entriesOf(labels.value).flatMap(([key]) => [
    ...keyFaults(at(labels, key), key, NAME_SYNTAXES.labelKey),
    ...inSyntax(at(labels, key), NAME_SYNTAXES.labelValue),
  ]);
}

export function keyFaults({ keys }: Field, key: string, syntax: NameSyntax): Fault[] {
  return inSyntax({ value: key, keys }, syntax).map((fault) => ({
    ...fault,
    message: `has a key that ${fault.message}`,
  }));
}
