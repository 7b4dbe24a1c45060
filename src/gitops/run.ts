// What the parts of a merge's plan share, whichever controller deploys it.
import type { Host } from '../host/host.js';
import { once } from '../objects/grouping.js';
import { stringifyJson } from '../objects/json-text.js';
import type { PlanOptions } from '../planner/options.js';
import type { Downloads } from '../sources/download-cache.js';
import type { Base, Checkout } from './checkout.js';
import type { HostPolicy } from './hosts.js';

/** Does each piece of work once. `key` holds all that decides its result. */
export type Memo = <T>(key: readonly unknown[], work: () => Promise<T>) => Promise<T>;

export function memo(): Memo {
  const results = new Map<string, Promise<unknown>>();
  return <T>(key: readonly unknown[], work: () => Promise<T>) => once(results, stringifyJson(key), work) as Promise<T>;
}

/** The same for every cluster. */
export interface Run {
  readonly checkout: Checkout;
  readonly base: Base;
  /** The branch being merged into. */
  readonly branch: string;
  /** Folders that stand for sources, by the names that `--source` gives those. */
  readonly mapped: ReadonlyMap<string, string>;
  readonly plansAll: boolean;
  /** A private folder that lasts as long as the run. */
  readonly scratch: string;
  readonly downloads: Downloads;
  /** For what depends on no cluster. */
  readonly shared: Memo;
  /** Holds down the number of builds and renders at once. */
  readonly inTurn: <T>(work: () => Promise<T>) => Promise<T>;
  readonly options: PlanOptions;
}

/** For one cluster that runs the controller. */
export interface RunOnCluster extends Run {
  readonly policy: HostPolicy;
  /** For what depends on that cluster. */
  readonly once: Memo;
  readonly host: Host;
}
