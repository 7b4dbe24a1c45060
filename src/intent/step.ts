import type { Verb } from '../cluster/access.js';
import type { FieldValidation, ResourceType, TypeSchema } from '../cluster/cluster.js';
import type { Json, JsonObject, Place } from '../objects/json.js';
import type { Manifest } from '../objects/manifests.js';
import type { KubeObject, Ref } from '../objects/object.js';
import type { CommandHook, Hook, Problem, Release, Unchecked } from '../plan/types.js';

/** What a tool means to do to one cluster. A tool decides this; what comes of it is found out without knowing the tool. */
export interface Intent {
  /** In the order in which the tool works. */
  readonly steps: readonly Step[];
  readonly releases?: readonly Release[];
  /** Found by the tool itself. To make an error keep steps from running, also mark those `blocked`. */
  readonly problems?: readonly Problem[];
  /** What the tool needed to know, and kplan could not read. */
  readonly unchecked?: readonly Unchecked[];
  /** Added only if the command turns out to fail. */
  readonly ifFailing?: readonly Problem[];
  /** What the tool does about a release that fails. */
  readonly recoveries?: readonly Recovery[];
  /** Text to keep out of the plan, beyond what the steps' own Secrets and the releases' values hold. */
  readonly secrets?: readonly string[];
  /** Places that are secret whatever they hold, for values too short or too common to be looked for as text. */
  readonly secretPlaces?: {
    readonly inObject: (object: KubeObject) => readonly Place[];
    readonly inValues: (values: JsonObject) => readonly Place[];
  };
  /** All of a release's hooks, whether they run or not: as recorded, and as rendered. helm-diff compares them. */
  readonly hookManifests?: { readonly recorded: readonly Manifest[]; readonly rendered: readonly Manifest[] };
  /** Of a whole target, so they are added once its parts are joined. */
  readonly commandHooks?: readonly CommandHook[];
  /** Some part could not be evaluated; a problem says which. */
  readonly incomplete?: boolean;
  /** Work that is still under way, and seldom changes anything. The dry runs need not wait for it. */
  readonly amendment?: Promise<Amendment | undefined>;
}

/** Takes the place of the same fields of an intent. */
export type Amendment = Pick<Intent, 'steps' | 'problems'>;

/** A deploy of its own, such as a rollback, which follows the refusal of a step that `startsRecovery`. */
export interface Recovery {
  readonly release: string;
  /** Added if that release fails: "a rollback follows". */
  readonly warning?: Problem;
  /** `created` are the objects that the release's steps have created by then. */
  steps(created: readonly Ref[]): Promise<readonly Step[]>;
}

/** Waits for the amendment. Whoever reads or joins an intent needs its final form. */
export async function amended({ amendment, ...intent }: Intent): Promise<Intent> {
  return { ...intent, ...(await amendment) };
}

export interface Step {
  readonly ref: Ref;
  /** Undefined where the cluster does not serve the kind. It may yet be defined by an earlier step. */
  readonly type: ResourceType | undefined;
  /** What the tool recorded last time. */
  readonly previous: KubeObject | null;
  /** What is rendered now, with its namespace filled in; null for an object that goes. */
  readonly desired: KubeObject | null;
  /** Desired, after injected metadata and rebase rules: the body of a create, apply or replace. */
  readonly submitted: KubeObject | null;
  /** As read, with its managedFields. Not needed in `source` mode. */
  readonly live: KubeObject | null;
  readonly write: Write;
  /** What the tool does instead, where an earlier step has written the object. Without this, it sends the same. */
  readonly decideOver?: (live: KubeObject | null, schema: TypeSchema | undefined) => Decision;
  /** Requests that the tool also makes for the object. They alter nothing that a plan shows, but can be forbidden. */
  readonly alsoSends?: readonly Verb[];
  /** The field manager that the tool writes as. */
  readonly manager: string;
  /** Other field managers whose fields are the tool's own, and so no one's edits. */
  readonly alliedManagers?: readonly string[];
  readonly fieldValidation?: FieldValidation;
  /** Whether the tool goes on to the next step after this one is refused. With `ignore` it even succeeds. */
  readonly onFailure: 'stop' | 'continue' | 'ignore';
  /** Runs only if no earlier step was refused. It may need that only of those that write, or that delete. */
  readonly needsSuccess?: true | 'of-writes' | 'of-deletions';
  /** A failure keeps the unit's later waves from running, but not the rest of its own. */
  readonly wave?: number;
  /** Runs only if these earlier steps were applied. */
  readonly waitsFor?: readonly Ref[];
  /** The tool waits for the object to come up, and fails if it does not. */
  readonly wait?: Wait;
  /** That wait is known to fail. The step is applied all the same. */
  readonly timesOut?: true;
  /** Runs only once these earlier objects have come up. */
  readonly needsReady?: readonly Ref[];
  /** The tool gives up before it gets here, for a reason among the intent's problems. */
  readonly blocked?: true;
  /** The object leaves the tool's care but stays. `write` is what the tool does to it on the way, if anything. */
  readonly orphan?: true;
  /** No part of what the tool deploys, but something that it sees to first: a namespace, or a chart's `crds/`. */
  readonly setUp?: 'namespace' | 'definition';
  /** By the tool's record the object is in the cluster, so if it is not, someone has deleted it. */
  readonly isExpectedLive?: true;
  /** If the server finds the update invalid (422), the tool deletes the object and creates it. */
  readonly recreateIfInvalid?: true;
  /** If that creation is refused too, the tool creates the old object again. */
  readonly restoresOnFailure?: true;
  /** What the tool creates after such a deletion, where that is not `submitted`. */
  readonly recreatedAs?: KubeObject;
  /** If it is refused, the recovery of its release follows. */
  readonly startsRecovery?: true;
  /** It is one of a recovery's steps. */
  readonly isRecovery?: true;
  /** The tool sends nothing for it: the server deletes it along with another object. */
  readonly isCascade?: true;
  /** The step runs this hook. */
  readonly hook?: Hook;
  /** The hook has run before, but nothing tells what it was then. */
  readonly lacksRecord?: boolean;
  /** The tool's own record, or the removal of a hook that has run. */
  readonly isBookkeeping?: true;
  /** Pointers into `submitted` whose values will differ in the real run. */
  readonly unknown?: readonly string[];
  /** A program that kplan does not run comes first, and may make what the object needs. Names that program. */
  readonly preparedBy?: string;
  /** Whatever a controller makes for this object is in the plan too, so nothing more can come of it. */
  readonly isFollowed?: boolean;
  /** The tool does not look at the object, so even a field that it would put back stays removed. */
  readonly isLeftAlone?: true;
  /** Why the tool's model may be wrong about this object. */
  readonly unverified?: string;
  /** "namespace/name" of its Helm release. A refusal acts only on the steps of the same release, but see `haltsOthers`. */
  readonly release?: string;
  /** A refusal here, or earlier in the same release, stops all later releases too. */
  readonly haltsOthers?: true;
  /** The object on whose behalf an orchestrator takes the step, such as "Kustomization flux-system/apps". */
  readonly unit?: string;
  readonly source?: string;
}

/** The steps for which this is the same succeed or fail together. */
export function fateOf({ unit, release }: Step): string | undefined {
  return unit ?? release;
}

export interface Wait {
  /** Before the next step, or once all the objects of its release or its wave are written. */
  readonly begins: 'at-once' | 'after-writes';
  /** `available-pods` are all but those that its rolling update may take down. */
  readonly needs: 'all-pods' | 'available-pods' | 'any-pod';
}

/** The part of a step that depends on the live object. */
export type Decision = Pick<Step, 'write'> &
  Partial<
    Pick<Step, 'submitted' | 'fieldValidation' | 'onFailure' | 'orphan' | 'recreateIfInvalid' | 'restoresOnFailure'>
  >;

/** Whether the step sends an object or a patch, which a dry run can stand for. */
export function isSent({ write }: Step): boolean {
  return !['none', 'delete', 'refuse'].includes(write.mechanism);
}

/** The same step, on which the tool fails whatever it finds. */
export function refused(step: Step, problem: Problem): Step {
  return { ...step, write: { mechanism: 'refuse', problem }, decideOver: undefined };
}

/** Hooks and bookkeeping can fail the command, but are never among its changes. */
export function isAside({ hook, isBookkeeping }: Step): boolean {
  return hook !== undefined || isBookkeeping === true;
}

/** Whether the object is one of those that the tool deploys, rather than something that it needs on the way. */
export function isDeployed(step: Step): boolean {
  return !isAside(step) && step.setUp === undefined;
}

/** A mechanism, and what it needs beyond the step. */
export type Write =
  | { readonly mechanism: 'create' }
  /** PUT. The live resourceVersion is filled in if `submitted` has none. */
  | { readonly mechanism: 'replace' }
  /** DELETE, and then POST or, with `byApply`, a server-side apply. */
  | { readonly mechanism: 'recreate'; readonly byApply?: boolean }
  /** `doubt`: why the tool's own patch may differ from this one. */
  | { readonly mechanism: 'strategic-patch' | 'merge-patch'; readonly patch: JsonObject; readonly doubt?: string }
  | { readonly mechanism: 'json-patch'; readonly patch: readonly Json[] }
  | {
      readonly mechanism: 'apply';
      readonly force: boolean;
      /** Client-side managers whose fields the tool first hands to its own: the move to server-side apply. */
      readonly adopts?: readonly string[];
      /** It takes what those have applied server-side too. */
      readonly adoptsApplied?: true;
      /** The tool applies once before the hand-over too, so that apply must succeed by itself. */
      readonly appliesFirst?: true;
    }
  | { readonly mechanism: 'delete' }
  /** The tool sends no request. */
  | { readonly mechanism: 'none' }
  /** The tool itself fails on this object. */
  | { readonly mechanism: 'refuse'; readonly problem: Problem };

/** How a write makes its object where there is none. */
export function creatingWrite(write: Write): Write {
  if (write.mechanism === 'apply') return write;
  const isApply = write.mechanism === 'recreate' && write.byApply;
  return isApply ? { mechanism: 'apply', force: false } : { mechanism: 'create' };
}

/** The second half of a step that deletes its object and creates it anew. */
export function creationOf<S extends Step>(step: S): S {
  return { ...step, live: null, submitted: step.recreatedAs ?? step.submitted, write: creatingWrite(step.write) };
}
