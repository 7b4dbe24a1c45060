// One member's profiles share their connections, and so also the finding that a cluster is down.
import type { Cluster, OpenedCluster } from '../../../cluster/cluster.js';
import { openerFor, openerFromKubeconfig, type AccessSetting, type Opener } from '../../../fleet/access.js';
import type { Management } from '../../../fleet/management.js';
import { KplanError } from '../../../objects/errors.js';
import { once } from '../../../objects/grouping.js';
import type { KubeObject } from '../../../objects/object.js';
import { REASON_LABEL } from '../deploy/marks.js';
import type { DeploymentType } from '../model/scope.js';
import type { Member } from './inventory.js';
import { kubeconfigOf } from './kubeconfig.js';

export interface MemberConnections {
  /** `Remote` is the member, and `Local` the management cluster. `as` is the tenant, if there is one. */
  open(deploymentType: DeploymentType, as: string | undefined): Promise<OpenedCluster>;
  close(): Promise<void>;
}

interface ConnectionSetting extends AccessSetting {
  readonly management: Management;
  /** Whether `own` leads to a management cluster, or only to the contexts of a clusters file. */
  readonly hasManagement: boolean;
}

export function connectionsTo(member: Member, setting: ConnectionSetting): MemberConnections {
  let remote: Promise<Opener> | undefined;
  const connect = async (deploymentType: DeploymentType, as: string | undefined): Promise<OpenedCluster> => {
    if (deploymentType === 'Local') return managementOpener(setting)(as);
    remote ??= memberOpener(member, setting);
    return (await remote)(as);
  };
  const openings = new Map<string, Promise<OpenedCluster>>();
  return {
    open(deploymentType, as) {
      return once(openings, `${deploymentType} ${as}`, () => connect(deploymentType, as).then(sweepingOnce));
    },
    async close() {
      await Promise.allSettled([...openings.values()].map(async (opening) => (await opening).cluster.close()));
    },
  };
}

/** Each profile looks for its own among all the objects that Sveltos has marked, so those are listed once. */
function sweepingOnce({ cluster, connection }: OpenedCluster): OpenedCluster {
  const sweeps = new Map<string, Promise<KubeObject[]>>();
  const list: Cluster['list'] = (type, query) => {
    if (query?.labelSelector !== REASON_LABEL) return cluster.list(type, query);
    const key = JSON.stringify([type.apiVersion, type.resource, query]);
    return once(sweeps, key, () => cluster.list(type, query));
  };
  return { cluster: { ...cluster, list }, connection };
}

async function memberOpener({ object, context }: Member, setting: ConnectionSetting): Promise<Opener> {
  const { own, management, host } = setting;
  if (context !== undefined) return openerFor({ ...own, options: { ...own.options, context } }, host);
  return openerFromKubeconfig(await kubeconfigOf(object, management), setting);
}

function managementOpener({ hasManagement, own, host }: ConnectionSetting): Opener {
  if (hasManagement) return openerFor(own, host);
  const message = 'a Local reference deploys to the management cluster, and --clusters names none';
  throw new KplanError('no-management-cluster', message, {
    hint: 'Leave --clusters out to plan against the management cluster.',
  });
}
