import path from 'node:path';
import type { Host } from '../host/host.js';
import { parseManifests, type Manifest } from '../objects/manifests.js';
import { withNamespace } from '../objects/object.js';
import { readInputs } from '../sources/files.js';

/** Of the built-in kinds that such files are likely to hold. With no management cluster, there is no server to ask. */
const CLUSTER_SCOPED = ['Namespace', 'CustomResourceDefinition', 'ClusterRole', 'ClusterRoleBinding'];

interface StandInScopes {
  /** For an object that names none. */
  readonly namespace: string;
  /** The orchestrator's own kinds that have no namespace. */
  readonly clusterScoped: readonly string[];
}

/** The objects of `-f`, in the namespaces where `kubectl apply` would put them. */
export async function readStandIns(inputs: readonly string[], scopes: StandInScopes, host: Host): Promise<Manifest[]> {
  const texts = await readInputs(inputs, { recursive: true }, host);
  // Such a folder often has a kustomization beside its manifests, which is no object.
  const manifests = texts
    .filter(({ source }) => !/^kustomization\.ya?ml$/.test(path.basename(source)))
    .flatMap(({ text, source }) => parseManifests(text, source));
  const clusterScoped = [...CLUSTER_SCOPED, ...scopes.clusterScoped];
  return manifests.map(({ object, source }) => {
    const namespace = object.metadata.namespace ?? scopes.namespace;
    return { source, object: withNamespace(object, clusterScoped.includes(object.kind) ? undefined : namespace) };
  });
}
