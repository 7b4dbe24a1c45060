import type { Management } from '../../../fleet/management.js';
import { KplanError } from '../../../objects/errors.js';
import { entriesOf, getIn, stringAt } from '../../../objects/json.js';
import { describeRef, type KubeObject } from '../../../objects/object.js';
import { bytesAt } from '../../../objects/secret.js';
import { decodeText } from '../../../objects/text.js';
import type { InputText } from '../../../sources/files.js';

/** The kubeconfig that Sveltos reaches a cluster by, from its Secret in the management cluster. */
export async function kubeconfigOf(cluster: KubeObject, management: Management): Promise<InputText> {
  const { namespace, name } = cluster.metadata;
  const hint = 'Plan it by a kubeconfig context of your own, with -f and --clusters FILE.';
  if (getIn(cluster, ['spec', 'pullMode']) === true) {
    throw new KplanError('pull-mode', 'the cluster is in pull mode, so the management cluster has no way into it', {
      hint,
    });
  }
  if (getIn(cluster, ['spec', 'workloadIdentity'])) {
    throw new KplanError('workload-identity', "the cluster's credentials come from a cloud provider", { hint });
  }
  const isSveltos = cluster.kind === 'SveltosCluster';
  const secretName = isSveltos
    ? stringAt(cluster, 'spec', 'kubeconfigName') || `${name}-sveltos-kubeconfig`
    : `${name}-kubeconfig`;
  const ref = { apiVersion: 'v1', kind: 'Secret', namespace, name: secretName };
  const secret = await management.get(ref);
  const keys = entriesOf(secret?.data).map(([key]) => key);
  const key = stringAt(cluster, 'spec', 'kubeconfigKeyName') || (keys.includes('value') ? 'value' : keys[0]);
  const bytes = bytesAt(secret, key ?? '');
  if (bytes) return { text: decodeText(bytes), source: describeRef(ref) };
  const fault = secret ? `has no key ${key ?? 'at all'}` : 'does not exist';
  throw new KplanError('kubeconfig-not-found', `the cluster's kubeconfig ${describeRef(ref)} ${fault}`, { hint });
}
