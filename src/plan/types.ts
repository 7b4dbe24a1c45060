import type { Json, JsonObject } from '../objects/json.js';
import type { KubeObject, Ref } from '../objects/object.js';

export const FORMAT_VERSION = 1;

export const MODES = ['server', 'three-way', 'full', 'source'] as const;
export type Mode = (typeof MODES)[number];

/** `replace` is deleted, then created. `orphan` leaves the tool's care but stays in the cluster. */
export const ACTIONS = ['create', 'update', 'replace', 'delete', 'orphan', 'unchanged'] as const;
export type Action = (typeof ACTIONS)[number];

export const EFFECTS = ['loses-data', 'widens-rbac', 'exposes-service', 'scales-down', 'restarts-pods'] as const;
export type Effect = (typeof EFFECTS)[number];

/**
 * A failed command still applies some of its changes. `rolled-back`: applied, then undone by the tool's clean-up.
 * `waiting` takes the place of `applied` in a target that waits for a sync.
 */
export type Outcome = 'applied' | 'rejected' | 'not-reached' | 'rolled-back' | 'waiting';
/** One dry run of the real request; dry runs of other requests, combined; no dry run. */
export type Evidence = 'server' | 'emulated' | 'local';
export type Cause = 'edit' | 'drift-reverted' | 'server' | 'unknown';

/** Every output is drawn from this value and nothing else. It is masked before it exists. */
export interface Plan extends Provenance {
  readonly formatVersion: typeof FORMAT_VERSION;
  /** In a joined plan, the least exact of its targets'. */
  readonly mode: Mode;
  readonly targets: readonly Target[];
  /** Absent if the plan was made with no gate, and no case was accepted. */
  readonly gates?: GateRecord;
  /** The answer of `--expect`, `verify` or `drift`. A plan that has one is drawn as that answer. */
  readonly comparison?: Comparison;
}

/** How a plan was made. Each target of a joined plan keeps its own. */
export interface Provenance {
  /** As in RFC 3339. Absent where no cluster was read. */
  readonly plannedAt?: string;
  /** The rules and view filters, each in words. Absent when there are none. */
  readonly rules?: readonly string[];
}

export const COMPARISON_KINDS = ['expect', 'verify', 'drift'] as const;
export const MOVED_PARTS = ['source', 'cluster', 'both', 'options'] as const;
export type Moved = (typeof MOVED_PARTS)[number];

export interface Comparison {
  readonly kind: (typeof COMPARISON_KINDS)[number];
  readonly departures: readonly Departure[];
  /** How many objects were compared. */
  readonly objects: number;
  /** Fields that are masked, or were known only after the apply. */
  readonly uncheckedFields: number;
  /** What else could not be compared. */
  readonly reservations: readonly string[];
}

/** One thing that is not as expected. */
export interface Departure {
  /** Those of its target. */
  readonly cluster?: string;
  readonly profile?: string;
  readonly object?: Ref;
  /** "namespace/name" of the Helm release that it is about, or that holds the object. */
  readonly release?: string;
  readonly message: string;
  /** For `--expect`: what has changed since the approval. */
  readonly moved?: Moved;
  readonly fields: readonly DepartingField[];
}

/** A side is absent where it has no such field. */
export interface DepartingField {
  readonly path: string;
  readonly expected?: Json;
  readonly found?: Json;
  /** Who owns the field now. */
  readonly manager?: string;
  /** The values are those from before the deploy, and not its result. */
  readonly isBefore?: true;
}

export interface GateRecord {
  /** The gates that the plan was made with, by flag or by kplan.yaml. */
  readonly failOn: readonly string[];
  readonly tripped: readonly GateCase[];
  readonly accepted: readonly AcceptedCase[];
}

/** One thing that a gate stops. */
export interface GateCase {
  readonly gate: string;
  /** Those of its target. Absent for what concerns the whole run. */
  readonly cluster?: string;
  readonly profile?: string;
  readonly object?: Ref;
  /** For a problem: its code. */
  readonly code?: string;
  /** Why the gate trips, where the object's own entry in the plan does not show it. */
  readonly detail?: string;
}

export interface AcceptedCase extends GateCase {
  readonly reason: string;
  /** A kplan.yaml that `--config` did not name accepts it. That opens only the gates that the file itself sets. */
  readonly forFileGatesOnly?: true;
}

export interface Target extends Provenance {
  /** A context name, or "namespace/name" in a fleet; null with no cluster. */
  readonly cluster: string | null;
  /** "ClusterProfile/deploy-kyverno" */
  readonly profile?: string;
  /** It is what Argo CD's next sync will do, which the merge itself does not start. */
  readonly waitsForSync?: true;
  readonly identity?: ClusterIdentity;
  /** Only in a joined plan: the mode that this target was planned in. */
  readonly mode?: Mode;
  /** False when this target could not be planned in full; a problem says why. */
  readonly complete: boolean;
  readonly releases: readonly Release[];
  /** In the order of the tool's requests. */
  readonly changes: readonly Change[];
  /** Edits in the cluster that this command will leave in place. */
  readonly drift: readonly Drift[];
  /** Hooks that will run, in order; never among the changes. */
  readonly hooks: readonly Hook[];
  /** Programs that helmfile runs around the deploy. Absent when there are none. */
  readonly commandHooks?: readonly CommandHook[];
  readonly problems: readonly Problem[];
  /** What a failed read kept kplan from checking. Absent when there is nothing. */
  readonly unchecked?: readonly Unchecked[];
  /** It stands for no cluster: nothing was planned, and what concerns the whole run needs a target. */
  readonly placeholder?: true;
  /** What rules and view filters took out. Absent when they took nothing. */
  readonly hidden?: Hidden;
  /** The gates tripped by what view filters hide, or a kplan.yaml that `--config` did not name. Neither opens a gate. */
  readonly gatesOutOfView?: readonly string[];
}

/** What tells one cluster from another, whatever its context is called. */
export interface ClusterIdentity {
  /** The API server's address. */
  readonly server: string;
  /** Of the namespace kube-system. Absent where that cannot be read. */
  readonly uid?: string;
}

export interface CommandHook {
  /** presync, prepare and so on. A hook that runs for two events is listed twice. */
  readonly event: string;
  readonly name?: string;
  /** The program and its arguments, as the state gives them. */
  readonly command: string;
  /** "namespace/name". Absent for a hook of a whole state file. */
  readonly release?: string;
  /** It ran while the plan was made. The others run only in the real deploy. */
  readonly ran: boolean;
}

export interface Unchecked {
  /** "the quotas of the namespace shop" */
  readonly what: string;
  readonly reason: string;
  /** Those that the missing answer could have tripped. They do trip. */
  readonly gates: readonly string[];
  readonly object?: Ref;
  /** It concerns the whole run, and not the target that holds it. */
  readonly runWide?: true;
}

export interface Hidden {
  /** Changed objects that are left out, or that now read as unchanged. */
  readonly objects: number;
  /** Changed fields that are left out. */
  readonly fields: number;
}

export interface Release {
  readonly name: string;
  readonly namespace: string;
  /** `none`: the tool will leave the release alone. `conflict`: another profile owns it. */
  readonly action: 'install' | 'upgrade' | 'rollback' | 'uninstall' | 'none' | 'conflict';
  readonly before: ReleaseState | null;
  readonly after: ReleaseState | null;
  /** Where its records are, if that is not `namespace`. */
  readonly storageNamespace?: string;
  readonly applyMethod?: 'client-side' | 'server-side';
}

export interface ReleaseState {
  readonly chart: string;
  /** The chart's version. */
  readonly version: string;
  readonly appVersion?: string;
  readonly revision: number;
  /** The user's values, without the chart's defaults. */
  readonly values: JsonObject;
}

/** An unchanged object carries no states and no fields. */
export interface Change extends Ref {
  readonly action: Action;
  readonly outcome: Outcome;
  readonly evidence: Evidence;
  /** Live, or previous in `source` mode; without `status`, bookkeeping and the tools' records. */
  readonly before: KubeObject | null;
  /** Predicted, or desired in `source` mode; likewise. For a rejected change, what was asked for. */
  readonly after: KubeObject | null;
  /** What the tool will send, without its record annotations. */
  readonly submitted: KubeObject | null;
  /** What was rendered; absent where that equals `submitted`. */
  readonly desired?: KubeObject;
  /** Empty for a creation and a deletion. */
  readonly fields: readonly FieldChange[];
  /** JSON pointers into `after`, known only once applied. */
  readonly unknown: readonly string[];
  readonly effects: readonly Effect[];
  /** What `loses-data` comes to, where it was counted. */
  readonly lostData?: LostData;
  /** The tool had deployed the object, and someone has deleted it since. Creating it reverts that drift. */
  readonly deletedByHand?: true;
  /** Why the server did not check this very request, in a mode that asks it to. */
  readonly unverified?: string;
  /** "namespace/name" of the Helm release that holds the object. */
  readonly release?: string;
  /** The object that makes the change, such as "Kustomization flux-system/apps". */
  readonly unit?: string;
  /** The file, chart template or reference that the object came from. */
  readonly source?: string;
  /** Those of the live object. */
  readonly uid?: string;
  readonly resourceVersion?: string;
  /** For an unchanged object: its field managers, by which a later write can be told. */
  readonly writers?: readonly Writer[];
}

export interface Writer {
  readonly manager: string;
  /** When it last changed the object. */
  readonly time?: string;
  /** How many fields it owns. */
  readonly fields: number;
  /** The command may write as this manager, though that changes none of the object's content. */
  readonly writesAgain?: true;
}

export interface LostData {
  /** How many objects go with a definition or a namespace, or lose a field. */
  readonly objects: number;
  /** The fields that a definition drops, and that those objects hold. */
  readonly fields?: readonly string[];
}

export interface FieldChange {
  /** spec.template.spec.containers[name=main].image */
  readonly path: string;
  readonly before?: Json;
  readonly after?: Json;
  readonly cause: Cause;
  /** Who owns the field now. */
  readonly manager?: string;
  /** The items of the list at `path` change their order; `before` and `after` are their keys. */
  readonly reordered?: true;
}

export interface Drift extends Ref {
  readonly fields: readonly DriftedField[];
}

export interface DriftedField {
  readonly path: string;
  /** What the source says; absent for a field that was added in the cluster. */
  readonly desired?: Json;
  /** Absent for a field that was removed in the cluster. */
  readonly live?: Json;
  readonly manager?: string;
}

export interface Hook extends Ref {
  /** pre-upgrade, post-install and so on. A hook that runs for two events is listed twice. */
  readonly event: string;
  readonly weight: number;
  readonly deletePolicies: readonly string[];
  readonly release?: string;
  /** How it compares with the last revision's hook, random values aside. Absent if that is unknown, or filtered out. */
  readonly change?: 'new' | 'changed' | 'unchanged';
  /** The last revision's manifest of a changed hook; and this revision's, of a new or a changed one. */
  readonly before?: KubeObject;
  readonly after?: KubeObject;
  readonly fields?: readonly FieldChange[];
}

/** `now`: the rollout or the traffic stops at once. `next-start`: what runs goes on, until a pod is next made. */
export const BREAKS = ['now', 'next-start'] as const;
export type Breaks = (typeof BREAKS)[number];

/** In a complete target, severity `error` means that the real command will fail. docs/problems.md lists the codes. */
export interface Problem {
  readonly severity: 'error' | 'warning';
  readonly code: string;
  readonly message: string;
  readonly object?: Ref;
  readonly path?: string;
  readonly hint?: string;
  /** For a field conflict: who owns the field. */
  readonly manager?: string;
  /** When `object` stops working. */
  readonly breaks?: Breaks;
  /** The object that it needs, and that will not be there. */
  readonly lacks?: Ref;
  /** It concerns the whole run, and not the target that holds it, which is the first. */
  readonly runWide?: true;
}
