import { backoffMs } from './pause.js';

interface QueueOptions {
  readonly concurrency: number;
  /** Changes come in bursts, as when a folder is applied; this long a wait makes one job of them. */
  readonly settleMs: number;
  readonly firstRetryMs: number;
  readonly longestRetryMs: number;
  /** Resolves with whether it succeeded. Never runs twice at once for one key. */
  readonly work: (key: string) => Promise<boolean>;
}

/** Keys to work on, each held once. A key that is added while it is worked on is worked on again. */
export class WorkQueue {
  private readonly ready = new Set<string>();
  private readonly running = new Map<string, Promise<void>>();
  private readonly timers = new Map<string, { readonly timer: NodeJS.Timeout; readonly due: number }>();
  private readonly failures = new Map<string, number>();
  private stopped = false;

  constructor(private readonly options: QueueOptions) {}

  /** Those that wait, for a worker or for their next try. */
  get depth(): number {
    return new Set([...this.ready, ...this.timers.keys()]).size;
  }

  add(key: string, delayMs = this.options.settleMs): void {
    const due = performance.now() + delayMs;
    const pending = this.timers.get(key);
    if (this.stopped || this.ready.has(key) || (pending && pending.due <= due)) return;
    clearTimeout(pending?.timer);
    const timer = setTimeout(() => {
      this.timers.delete(key);
      this.ready.add(key);
      this.dispatch();
    }, delayMs);
    this.timers.set(key, { timer, due });
  }

  /** Starts nothing more, and resolves once what is running has ended. */
  async stop(): Promise<void> {
    this.stopped = true;
    for (const { timer } of this.timers.values()) clearTimeout(timer);
    await Promise.all(this.running.values());
  }

  /** Keys that failed last time get half the workers at most, so that dead clusters cannot keep out live ones. */
  private dispatch(): void {
    const { concurrency } = this.options;
    const mostRetries = Math.max(1, Math.floor(concurrency / 2));
    for (const key of this.ready) {
      if (this.stopped || this.running.size >= concurrency) return;
      const retries = [...this.running.keys()].filter((other) => this.failures.has(other)).length;
      const hasFailed = this.failures.has(key);
      if (this.running.has(key) || (hasFailed && retries >= mostRetries)) continue;
      this.ready.delete(key);
      this.running.set(key, this.run(key));
    }
  }

  private async run(key: string): Promise<void> {
    const { work, firstRetryMs, longestRetryMs } = this.options;
    const succeeded = await work(key).catch(() => false);
    this.running.delete(key);
    if (succeeded) {
      this.failures.delete(key);
    } else {
      const failures = (this.failures.get(key) ?? 0) + 1;
      this.failures.set(key, failures);
      this.add(key, backoffMs(failures, firstRetryMs, longestRetryMs));
    }
    this.dispatch();
  }
}
