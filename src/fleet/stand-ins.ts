import path from 'node:path';
import type { Host } from '../host/host.js';
import { KplanError } from '../objects/errors.js';
import { parseManifests, type Manifest } from '../objects/manifests.js';
import { groupOf, withNamespace } from '../objects/object.js';
import { PROFILE_GROUP } from '../orchestrators/sveltos/model/profile.js';
import { readInputs } from '../sources/files.js';

/** Of the kinds that a profile is likely to read. With no management cluster, there is no server to ask. */
const CLUSTER_SCOPED = [
  'ClusterProfile',
  'ClusterSet',
  'Namespace',
  'CustomResourceDefinition',
  'ClusterRole',
  'ClusterRoleBinding',
];

/** The objects of `-f`, in the namespaces where `kubectl apply` would put them. */
export async function readStandIns(inputs: readonly string[], namespace: string, host: Host): Promise<Manifest[]> {
  const texts = await readInputs(inputs, { recursive: true }, host);
  // A folder of profiles often has a kustomization beside them, which is no object.
  const manifests = texts
    .filter(({ source }) => !/^kustomization\.ya?ml$/.test(path.basename(source)))
    .flatMap(({ text, source }) => parseManifests(text, source));
  if (manifests.length === 0) {
    throw new KplanError('no-objects', `${inputs.join(', ')}: holds no objects`, {
      hint: 'Pass profiles, ConfigMaps and Secrets.',
    });
  }
  return manifests.map(({ object, source }) => {
    if (object.kind === 'ClusterProfile' && groupOf(object.apiVersion) !== PROFILE_GROUP) {
      throw new KplanError(
        'invalid-profile',
        `${source}: the ClusterProfile ${object.metadata.name} is of ${object.apiVersion}, not Sveltos's`,
        {
          hint: `Its apiVersion must be ${PROFILE_GROUP}/v1beta1.`,
        },
      );
    }
    return {
      source,
      object: withNamespace(
        object,
        CLUSTER_SCOPED.includes(object.kind) ? undefined : (object.metadata.namespace ?? namespace),
      ),
    };
  });
}
