import type { Cluster, Discovery, ResourceType } from '../cluster/cluster.js';
import { managementOf } from '../fleet/management.js';
import { messageOf } from '../objects/errors.js';
import { once } from '../objects/grouping.js';
import { groupKindOf, groupOf } from '../objects/object.js';
import { isProfile } from '../orchestrators/sveltos/model/profile.js';
import { CLUSTER_KINDS } from '../orchestrators/sveltos/targets/inventory.js';
import { Dependencies } from './dependencies.js';
import { backoffMs, pause } from './pause.js';
import { WorkQueue } from './queue.js';
import { reconcile, workloadOf, type ClusterName, type Reconciler, type Workload } from './reconcile.js';
import { clusterSelectorOf, REPORTS } from './reports/format.js';
import { alwaysWatchedTypes, surveyClusters } from './survey.js';
import { watchKind, type Event } from './watch.js';

interface TermSetting extends Omit<Reconciler, 'reader'> {
  readonly concurrency: number;
  /** Told after each survey of the management cluster whether it succeeded. */
  readonly onSurvey: (succeeded: boolean) => void;
}

function jobOf({ kind, namespace, name }: ClusterName): string {
  return `${kind}/${namespace}/${name}`;
}

/** The work of a replica while it holds the Lease: watches, a queue of clusters and a timer. No state outlasts a term. */
export class LeaderTerm {
  private readonly signal: AbortSignal;
  private readonly queue: WorkQueue;
  private readonly dependencies = new Dependencies();
  private readonly watches = new Map<string, Promise<void>>();
  /** For each cluster whose reports are up to date, the profiles that they were planned from. */
  private readonly settled = new Map<string, string>();
  private readonly connection: Cluster;
  private discovery: Discovery | undefined;

  constructor(private readonly setting: TermSetting) {
    const { concurrency, resyncMs, fleet } = setting;
    this.signal = fleet.host.signal;
    this.queue = new WorkQueue({
      concurrency,
      settleMs: 200,
      firstRetryMs: 2000,
      longestRetryMs: resyncMs,
      work: (job) => this.work(job),
    });
    this.connection = this.connect();
  }

  private connect(): Cluster {
    const { connect, options } = this.setting.fleet.own;
    return connect(options, this.signal);
  }

  /** One connection for the whole term, but with the kinds that the last survey found. */
  private get reader(): Cluster {
    return { ...this.connection, discover: async () => this.discovery ?? this.connection.discover() };
  }

  /** Resolves once the term's signal has aborted and all work has stopped. */
  async run(): Promise<void> {
    const { resyncMs, log, metrics, onSurvey } = this.setting;
    let failures = 0;
    while (!this.signal.aborted) {
      try {
        await this.survey();
        failures = 0;
      } catch (error) {
        if (this.signal.aborted) break;
        failures++;
        metrics.errors.inc();
        log('error', 'cannot survey the management cluster', { error: messageOf(error) });
      }
      onSurvey(failures === 0);
      await pause(failures === 0 ? resyncMs : backoffMs(failures, 1000, 30_000), this.signal);
    }
    await this.queue.stop();
    this.connection.close();
    metrics.queueDepth.set(0);
  }

  /** Plans everything again, for drift, and finds kinds that have been installed since the last time. */
  private async survey(): Promise<void> {
    const fresh = this.connect();
    this.discovery = await fresh.discover().finally(() => fresh.close());
    await Promise.all(alwaysWatchedTypes(this.discovery).map((type) => this.watch(type)));
    for (const name of await surveyClusters(this.reader)) this.replan(jobOf(name));
  }

  private watch(type: ResourceType): Promise<void> {
    const { api, log, metrics } = this.setting;
    const kind = groupKindOf(type);
    const onBreak = (error: unknown): void => {
      metrics.watchBreaks.inc({ kind });
      log('warn', 'a watch broke, and will list again', { kind, error: messageOf(error) });
    };
    const watcher = { api, onEvent: (event: Event) => this.notice(event), onBreak, signal: this.signal };
    return once(this.watches, kind, () => watchKind(type, watcher));
  }

  private notice(event: Event): void {
    const { type, namespace = '', name } = event;
    if (type.kind === REPORTS.kind && !event.gone) return;
    if (CLUSTER_KINDS.some(({ group, kind }) => kind === type.kind && group === groupOf(type.apiVersion))) {
      this.replan(jobOf({ kind: type.kind, namespace, name }));
    }
    // Any cluster may match a changed profile, but only those whose workload turns out different are planned again.
    for (const job of this.dependencies.affectedBy(event)) {
      if (isProfile(type)) this.enqueue(job);
      else this.replan(job);
    }
  }

  private replan(job: string): void {
    this.settled.delete(job);
    this.enqueue(job);
  }

  private enqueue(job: string): void {
    this.queue.add(job);
    this.setting.metrics.queueDepth.set(this.queue.depth);
  }

  private async work(job: string): Promise<boolean> {
    const { shardKey, log, metrics } = this.setting;
    const [kind = '', namespace = '', name = ''] = job.split('/');
    const cluster = { kind, namespace, name };
    metrics.queueDepth.set(this.queue.depth);
    if (!this.settled.has(job)) this.dependencies.forget(job);
    // The watch starts before the read, so no change can fall between the two.
    const management = managementOf(this.reader, async (read) => {
      this.dependencies.add(job, read);
      await this.watch(read.type);
    });
    try {
      const workload = await workloadOf(cluster, management, shardKey);
      if (!workload) return true;
      const signature = signatureOf(workload);
      if (this.settled.get(job) === signature) return true;
      if (workload.cluster) {
        // Set beforehand: a change that comes in meanwhile takes it away again.
        this.settled.set(job, signature);
        this.dependencies.add(job, { type: REPORTS, namespace, labelSelector: clusterSelectorOf(cluster) });
      } else {
        this.dependencies.forget(job);
      }
      if (await reconcile(cluster, workload, management, { ...this.setting, reader: this.reader })) return true;
    } catch (error) {
      if (this.signal.aborted) return true;
      metrics.errors.inc();
      log('error', "cannot update a cluster's reports", { cluster: `${namespace}/${name}`, error: messageOf(error) });
    }
    this.settled.delete(job);
    return false;
  }
}

function signatureOf({ assignments }: Workload): string {
  return JSON.stringify(
    assignments.map(({ profile, withdrawn }) => {
      const { uid, generation, labels } = profile.object.metadata;
      return [uid, generation, labels, withdrawn];
    }),
  );
}
