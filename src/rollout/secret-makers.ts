// The custom resources whose whole job is to make a Secret.
import { listAt, stringAt } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { isOneOf, type Kind } from './kinds.js';

interface SecretMaker extends Kind {
  /** Undefined stands for the resource's own name. */
  names(object: KubeObject): readonly (string | undefined)[];
}

export const SECRET_MAKERS: readonly SecretMaker[] = [
  { apiVersion: 'cert-manager.io/v1', kind: 'Certificate', names: ({ spec }) => [stringAt(spec, 'secretName')] },
  {
    apiVersion: 'external-secrets.io/v1',
    kind: 'ExternalSecret',
    names: ({ spec }) => [stringAt(spec, 'target', 'name')],
  },
  {
    apiVersion: 'bitnami.com/v1alpha1',
    kind: 'SealedSecret',
    names: ({ spec }) => [undefined, stringAt(spec, 'template', 'metadata', 'name')],
  },
  {
    apiVersion: 'secrets-store.csi.x-k8s.io/v1',
    kind: 'SecretProviderClass',
    names: ({ spec }) => listAt(spec, 'secretObjects').flatMap((secret) => stringAt(secret, 'secretName') ?? []),
  },
];

/** The names of the Secrets that the object makes in its namespace. */
export function secretsMadeBy(object: KubeObject | null): string[] {
  const maker = object && SECRET_MAKERS.find((kind) => isOneOf(object, kind));
  return maker ? maker.names(object).map((name) => name || object.metadata.name) : [];
}
