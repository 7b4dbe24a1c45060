import { groupKindOf, type Ref } from '../objects/object.js';
import type { Gate } from './gate-cases.js';

/** To delete one of these loses data. */
export const DATA_KINDS = [
  'PersistentVolumeClaim',
  'PersistentVolume',
  'Namespace',
  'CustomResourceDefinition.apiextensions.k8s.io',
];

/** The gates that the deletion of some object of a kind could trip. A StatefulSet may take its claims with it. */
export function gatesOfDeleting(type: Pick<Ref, 'apiVersion' | 'kind'>): Gate[] {
  const mayHoldData = [...DATA_KINDS, 'StatefulSet.apps'].includes(groupKindOf(type));
  return mayHoldData ? ['delete', 'loses-data'] : ['delete'];
}
