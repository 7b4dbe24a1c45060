// What the parts of a plan for Argo CD share.
import type { Destination } from '../../../gitops/destination.js';
import type { Linked } from '../../../gitops/links.js';
import type { RunOnCluster } from '../../../gitops/run.js';
import type { RunJq } from '../../../host/jq.js';
import type { Intent, Step } from '../../../intent/step.js';
import type { JsonObject } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import type { Render } from '../../../sources/go-template/batch.js';
import type { Registration } from './registrations.js';
import type { Settings } from './settings.js';

/** From the flags. */
export interface Choices {
  /** Globs for the names of the only Applications to plan. */
  readonly named: readonly string[];
  /** The user's contexts, by a cluster's name or server. */
  readonly contexts: ReadonlyMap<string, string>;
}

/** For one cluster that runs Argo CD. */
export interface Scope extends RunOnCluster, Choices {
  readonly home: Destination;
  /** Applications, sets, projects and the Secrets of clusters and repositories, by id. */
  readonly live: ReadonlyMap<string, KubeObject>;
  readonly settings: Settings;
  readonly canReadSecrets: boolean;
  /** The checkout with its links followed, and the paths at which that differs from the base. */
  readonly merged: Linked & { readonly changes: ReadonlySet<string> };
  readonly runJq: RunJq;
  readonly renderTemplate: Render;
  open(cluster: Registration): Promise<Destination>;
}

/** An Application or an ApplicationSet that the merge reaches, and what its controller does. */
export interface Unit {
  readonly id: string;
  /** As planned; as it is now, if it is removed. */
  readonly object: KubeObject;
  readonly isRemoved: boolean;
  /** Only its name, if the cluster cannot be opened. */
  readonly destination: Destination | string;
  /** What follows from the merge itself. */
  readonly intent: Intent;
  /** What waits for a sync by hand, a window or a confirmation. */
  readonly waiting?: Intent;
  /** The hooks that run if the sync fails. */
  readonly ifFailing?: readonly Step[];
  /** The Helm values that went into it, now and before. */
  readonly values?: readonly JsonObject[];
  /** What its service account may not do now, by the object's key. */
  readonly denied?: ReadonlyMap<string, string>;
}

export function stepsOf({ intent, waiting }: Unit, includesWaiting = true): readonly Step[] {
  return includesWaiting && waiting ? [...intent.steps, ...waiting.steps] : intent.steps;
}
