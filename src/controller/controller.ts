import os from 'node:os';
import type { ConnectionOptions } from '../cluster/cluster.js';
import { connector } from '../cluster/connect.js';
import { loadKubeconfig } from '../cluster/kubeconfig.js';
import { resolveSettings } from '../cluster/settings.js';
import type { Host } from '../host/host.js';
import type { Mode } from '../plan/types.js';
import { sharedDownloads } from '../sources/download-cache.js';
import { openApi } from './api.js';
import { LeaderTerm } from './leader-term.js';
import { whileLeading } from './lease.js';
import type { Log } from './log.js';
import { createMetrics } from './metrics.js';
import { serveProbes, type Address } from './probes.js';
import { shortDigest } from './reports/format.js';

interface ControllerOptions {
  /** For the management cluster. */
  readonly connection: ConnectionOptions;
  readonly mode: Mode;
  /** False leaves out whether the workloads will still run. */
  readonly forecast?: boolean;
  readonly shardKey: string;
  readonly concurrency: number;
  readonly resyncMs: number;
  readonly clusterTimeLimitMs: number;
  /** That of the pod or the context if absent. */
  readonly leaseNamespace: string | undefined;
  readonly leaseDurationMs: number;
  readonly listen: Address;
}

/** A download that failed is tried again about when its clusters are. */
const FAILURE_KEPT_MS = 2000;

/** A key that is long, or that holds a character which a name may not, is replaced by its digest. */
export function leaseNameOf(shardKey: string): string {
  if (!shardKey) return 'kplan-controller';
  const fitsName = /^[a-z\d]([a-z\d-]{0,18}[a-z\d])?$/.test(shardKey);
  return `kplan-controller-${fitsName ? shardKey : shortDigest(shardKey)}`;
}

/** Keeps the reports of one shard until `host.signal` aborts. */
export async function runController(options: ControllerOptions, log: Log, host: Host): Promise<void> {
  const { connection, shardKey, concurrency, resyncMs, clusterTimeLimitMs, mode, forecast } = options;
  const kubeconfig = await loadKubeconfig(connection, host);
  const settings = resolveSettings(kubeconfig, connection, host);
  const api = openApi(settings, host);
  const metrics = createMetrics();
  // A replica that stands by is ready, or a rolling update would wait for ever on the new pod.
  const healthy = { lease: false, survey: true };
  const probes = await serveProbes(
    options.listen,
    metrics,
    () => healthy.lease && healthy.survey && !host.signal.aborted,
  );
  const identity = `${os.hostname()}_${crypto.randomUUID()}`;
  log('info', 'started', { identity, shard: shardKey || undefined, port: probes.port });

  const lead = async (signal: AbortSignal): Promise<void> => {
    const termHost = { ...host, signal, interactive: false, progress: (): void => {} };
    const fleet = {
      own: { connect: connector(kubeconfig, termHost), options: connection },
      hasManagement: true,
      trust: 'nothing',
      options: { mode, forecast, omitsStamps: true },
      downloads: sharedDownloads(termHost, { result: resyncMs, failure: FAILURE_KEPT_MS }),
      host: termHost,
    } as const;
    const onSurvey = (succeeded: boolean): void => void (healthy.survey = succeeded);
    healthy.survey = false;
    metrics.leader.set(1);
    await new LeaderTerm({
      fleet,
      api,
      shardKey,
      concurrency,
      resyncMs,
      clusterTimeLimitMs,
      log,
      metrics,
      onSurvey,
    }).run();
    metrics.leader.set(0);
    healthy.survey = true;
  };
  const election = {
    api,
    namespace: options.leaseNamespace ?? settings.namespace,
    name: leaseNameOf(shardKey),
    identity,
    durationMs: options.leaseDurationMs,
    log,
    onRound: (succeeded: boolean): void => void (healthy.lease = succeeded),
  };
  try {
    await whileLeading(election, host.signal, lead);
    log('info', 'stopped');
  } finally {
    probes.close();
  }
}
