// What the parts of a plan for Flux share.
import type { Cluster } from '../../../cluster/cluster.js';
import type { Destination } from '../../../gitops/destination.js';
import type { RunOnCluster } from '../../../gitops/run.js';
import type { Intent, Step } from '../../../intent/step.js';
import type { KubeObject } from '../../../objects/object.js';
import type { SecretLedger } from '../../../secrets/ledger.js';
import type { Installation } from './installation.js';
import type { CommonSpec } from './specs.js';

/** For one cluster that runs Flux. */
export interface Scope extends RunOnCluster {
  readonly decrypts: boolean;
  readonly home: Destination;
  /** That cluster, for ConfigMaps and Secrets, each of which is read once. */
  readonly reads: Cluster;
  /** Flux's objects, by id. */
  readonly live: ReadonlyMap<string, KubeObject>;
  readonly installation: Installation;
  readonly ledger: SecretLedger;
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
