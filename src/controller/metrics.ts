import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';

/** No label names a cluster or profile: a thousand clusters would be a thousand series each. */
export interface Metrics {
  readonly registry: Registry;
  readonly leader: Gauge;
  readonly queueDepth: Gauge;
  readonly plans: Counter<'result'>;
  readonly seconds: Histogram;
  readonly errors: Counter;
  readonly parts: Counter<'verb'>;
  readonly watchBreaks: Counter<'kind'>;
}

export function createMetrics(): Metrics {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const named = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
    name: `kplan_${name}`,
    help,
    registers: [registry],
  });
  return {
    registry,
    leader: new Gauge(named('leader', '1 while this replica holds the Lease')),
    queueDepth: new Gauge(named('queue_depth', 'Clusters that wait to be planned, or for their next try')),
    plans: new Counter({ ...named('plans_total', 'Reports stored, by result'), labelNames: ['result'] }),
    seconds: new Histogram({
      ...named('cluster_plan_seconds', "Time to plan all of one cluster's profiles"),
      buckets: [0.5, 1, 2, 5, 10, 30, 60, 120, 300],
    }),
    errors: new Counter(named('reconcile_errors_total', 'Failures to read or write the management cluster')),
    parts: new Counter({ ...named('parts_total', 'Parts of reports written and deleted'), labelNames: ['verb'] }),
    watchBreaks: new Counter({
      ...named('watch_breaks_total', 'Watches that had to list again'),
      labelNames: ['kind'],
    }),
  };
}
