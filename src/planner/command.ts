import type { Cluster, ConnectionOptions } from '../cluster/cluster.js';
import { connect } from '../cluster/connect.js';
import type { Host } from '../host/host.js';
import type { Target } from '../plan/types.js';
import { untilSettled } from '../predict/staleness.js';
import type { ToolCommand } from '../tools/tool.js';
import type { PlanOptions } from './options.js';
import { planTarget } from './target.js';

/** Plans a tool's command on the cluster that its own flags name. */
export async function planCommand(command: ToolCommand, options: PlanOptions, host: Host): Promise<Target> {
  const { connection } = command;
  return planOn(command, { cluster: await connect(connection, host), connection, host }, options);
}

export interface Opened {
  readonly cluster: Cluster;
  readonly connection: ConnectionOptions;
  readonly host: Host;
}

/** Closes the cluster when done. */
export async function planOn(command: ToolCommand, opened: Opened, options: PlanOptions): Promise<Target> {
  const { cluster, host } = opened;
  try {
    return await untilSettled(async () => {
      host.progress({ activity: 'Reading the cluster' });
      const intent = await command.intent({ ...opened, mode: options.mode, showSecrets: options.showSecrets });
      host.progress({ activity: `Checking ${intent.steps.length} objects` });
      return planTarget({ name: { cluster: cluster.context }, intent, cluster }, options);
    });
  } finally {
    cluster.close();
  }
}
