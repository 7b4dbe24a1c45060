import type { OpenedCluster } from '../cluster/cluster.js';
import { connect } from '../cluster/connect.js';
import type { Host } from '../host/host.js';
import type { ToolCommand } from '../intent/tool.js';
import { headStartOn } from '../predict/head-start.js';
import { untilSettled } from '../predict/staleness.js';
import type { PlannedTarget } from './gating.js';
import { observedIntent } from './observing.js';
import type { PlanOptions } from './options.js';
import { managedElsewhere } from './other-managers.js';
import { planTarget } from './target.js';

/** Plans a tool's command on the cluster that its own flags name. */
export async function planCommand(command: ToolCommand, options: PlanOptions, host: Host): Promise<PlannedTarget> {
  const { connection } = command;
  return planOn(command, { cluster: await connect(connection, host), connection, host }, options);
}

/** Closes the cluster when done. */
export async function planOn(
  command: ToolCommand,
  opened: OpenedCluster & { readonly host: Host },
  options: PlanOptions,
): Promise<PlannedTarget> {
  const { cluster, host } = opened;
  const setting = { ...opened, mode: options.mode, showSecrets: options.showSecrets };
  // Beside the tool's own reads, so that it costs no round trip.
  void cluster.identify();
  try {
    return await untilSettled(async () => {
      host.progress({ activity: 'Reading the cluster' });
      const early = headStartOn(cluster);
      const headStart = gainsFromHeadStart(options, host) ? early.begin : undefined;
      const intent = await observedIntent({ ...setting, headStart }, (session) => command.intent(session));
      host.progress({ activity: `Checking ${intent.steps.length} objects` });
      const name = { cluster: cluster.context };
      const request = { name, intent, cluster: early.clusterFor(intent.steps), connection: opened.connection };
      const target = await planTarget(request, options);
      return { ...target, problems: [...target.problems, ...managedElsewhere(intent, target)] };
    });
  } finally {
    cluster.close();
  }
}

/** With many clusters, the others fill the time that one spends waiting. */
function gainsFromHeadStart({ mode }: PlanOptions, { fanOut }: Host): boolean {
  return (mode === 'server' || mode === 'full') && !fanOut;
}
