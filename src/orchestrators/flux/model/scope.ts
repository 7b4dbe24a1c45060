// What the parts of a plan for Flux share.
import type { Cluster, OpenedCluster } from '../../../cluster/cluster.js';
import type { Base, Checkout } from '../../../gitops/checkout.js';
import type { HostPolicy } from '../../../gitops/hosts.js';
import type { Host } from '../../../host/host.js';
import type { Intent, Step } from '../../../intent/step.js';
import { once } from '../../../objects/grouping.js';
import { stringifyJson } from '../../../objects/json-text.js';
import type { KubeObject } from '../../../objects/object.js';
import type { PlanOptions } from '../../../planner/options.js';
import type { SecretLedger } from '../../../secrets/ledger.js';
import type { Downloads } from '../../../sources/download-cache.js';
import type { Installation } from './installation.js';
import type { CommonSpec } from './specs.js';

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
  /** Folders that stand for sources, by "namespace/name". */
  readonly mapped: ReadonlyMap<string, string>;
  readonly plansAll: boolean;
  readonly decrypts: boolean;
  /** A private folder that lasts as long as the run. */
  readonly scratch: string;
  readonly downloads: Downloads;
  /** For what depends on no cluster. */
  readonly shared: Memo;
  /** Holds down the number of builds and renders at once. */
  readonly inTurn: <T>(work: () => Promise<T>) => Promise<T>;
  readonly options: PlanOptions;
}

/** A cluster that Flux applies to: its own, or one that a `kubeConfig` names. */
export interface Destination extends OpenedCluster {
  readonly name: string | null;
  readonly isRemote: boolean;
  /** The same cluster, as another user. */
  as(user: string): Cluster;
}

/** For one cluster that runs Flux. */
export interface Scope extends Run {
  readonly home: Destination;
  /** That cluster, for ConfigMaps and Secrets, each of which is read once. */
  readonly reads: Cluster;
  /** Flux's objects, by id. */
  readonly live: ReadonlyMap<string, KubeObject>;
  readonly installation: Installation;
  readonly policy: HostPolicy;
  readonly ledger: SecretLedger;
  readonly once: Memo;
  readonly host: Host;
  destinationOf(object: KubeObject, spec: CommonSpec): Promise<Destination>;
}

/** A Kustomization or a HelmRelease that the merge reaches, and what its controller does. */
export interface Unit {
  readonly id: string;
  /** As planned; as it is now, if it is removed. */
  readonly object: KubeObject;
  readonly isRemoved: boolean;
  readonly destination: Destination;
  readonly intent: Intent;
  /** A Kustomization's deletions, which follow the end of whatever they remove. */
  readonly prunes: readonly Step[];
  /** The ids of the ConfigMaps, Secrets and sources that it reads. */
  readonly inputs: readonly string[];
  /** What its service account may not do now, by the object's key. */
  readonly denied?: ReadonlyMap<string, string>;
}
