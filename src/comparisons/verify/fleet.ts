// A fleet's plan names its members, which are reached through the management cluster.
import { connector } from '../../cluster/connect.js';
import { loadKubeconfig } from '../../cluster/kubeconfig.js';
import type { Trust } from '../../fleet/access.js';
import { managementOf } from '../../fleet/management.js';
import type { Host } from '../../host/host.js';
import { planningLimit } from '../../host/time-limit.js';
import { KplanError } from '../../objects/errors.js';
import { groupBy } from '../../objects/grouping.js';
import { connectionsTo, type MemberConnections } from '../../orchestrators/sveltos/targets/connections.js';
import { listMembers, LOCAL_SUFFIX, nameOf } from '../../orchestrators/sveltos/targets/inventory.js';
import type { TargetWithMode } from '../../plan/join.js';
import { fanOut } from '../../planner/fan-out.js';
import type { PlanOptions } from '../../planner/options.js';
import { unexamined, type ClusterChoice, type Examined } from '../clusters.js';
import { verifyTarget } from './target.js';

const CLUSTERS_AT_ONCE = 8;
const TIMEOUT_MS = 300_000;

export async function verifyFleet(
  targets: readonly TargetWithMode[],
  request: ClusterChoice & { readonly trust: Trust },
  options: PlanOptions,
  host: Host,
): Promise<Examined[]> {
  const { connection, trust, concurrency = CLUSTERS_AT_ONCE, timeoutMs = TIMEOUT_MS } = request;
  const own = { connect: connector(await loadKubeconfig(connection, host), host), options: connection };
  const managementCluster = own.connect(connection);
  try {
    const management = managementOf(managementCluster);
    const members = await listMembers(management);
    const limits = { concurrency, timeLimit: planningLimit(timeoutMs) };
    const found = await fanOut(groupBy(targets, memberNameOf), limits, host, async (ofMember, memberHost) => {
      const member = members.find(({ object }) => nameOf(object) === memberNameOf(ofMember[0]));
      const setting = { own, trust, host: memberHost, management, hasManagement: true };
      const connections = member && connectionsTo(member, setting);
      const all = ofMember.map((target) =>
        verifyMember(target, connections, options, memberHost).catch((error: unknown) =>
          unexamined({ cluster: target.cluster, profile: target.profile }, error),
        ),
      );
      return Promise.all(all).finally(() => connections?.close());
    });
    return found.flat();
  } finally {
    managementCluster.close();
  }
}

function memberNameOf({ cluster }: TargetWithMode): string {
  return (cluster ?? '').replace(LOCAL_SUFFIX, '');
}

async function verifyMember(
  target: TargetWithMode,
  connections: MemberConnections | undefined,
  options: PlanOptions,
  host: Host,
): Promise<Examined> {
  if (!connections) {
    throw new KplanError('another-cluster', `the management cluster has no member ${memberNameOf(target)}`, {
      hint: 'Name the management cluster with --context, or the members themselves with --contexts.',
    });
  }
  const opened = await connections.open(target.cluster?.endsWith(LOCAL_SUFFIX) ? 'Local' : 'Remote', undefined);
  return verifyTarget(target, { ...opened, host }, options);
}
