// What every check has to go by: the cluster before the command, and as it is at one point of the command.
import type { DryRunResult } from '../cluster/cluster.js';
import { equal, getIn, type Place } from '../objects/json.js';
import { refOf, type KubeObject, type Ref } from '../objects/object.js';
import type { Selector } from '../objects/selector.js';
import { isOneOf, type Kind } from './kinds.js';

/**
 * The cluster at one moment. What is being deleted counts as gone. A read that fails gives undefined, and the plan lists it
 * as unchecked, so a check never takes it for "none".
 */
export interface Moment {
  get(ref: Ref): Promise<KubeObject | null | undefined>;
  list(kind: Kind, query?: Query): Promise<readonly KubeObject[] | undefined>;
}

export interface Query {
  /** All namespaces if absent. */
  readonly namespace?: string;
  readonly selector?: Selector;
  readonly metadataOnly?: boolean;
}

/** One object that the command creates, changes or deletes. */
export interface Transition {
  readonly ref: Ref;
  readonly before: KubeObject | null;
  readonly after: KubeObject | null;
  /** It is deleted, then created. */
  readonly isReplaced: boolean;
  readonly isHook: boolean;
}

export interface Scene {
  readonly before: Moment;
  readonly after: Moment;
  /** As the command would leave it, if it went on from `after` to its end. */
  readonly final: Moment;
  /** What tells `after` from `before`, in the tool's order. */
  readonly changes: readonly Transition[];
  /** All that the command has deployed by then, hooks and unchanged objects included. */
  readonly deployed: readonly KubeObject[];
  /** A program that has run by then, and that kplan does not run. */
  readonly preparedBy?: string;
  changeTo(ref: Ref): Transition | undefined;
  servesGroup(group: string): Promise<boolean>;
  /** Meets the cluster as it is now. Undefined where no dry run can be had. */
  dryRunPod(pod: KubeObject): Promise<DryRunResult | undefined>;
}

/** The scene of a command that does nothing. A fault that is found in it was there before. */
export function unchanged(scene: Scene): Scene {
  const { before } = scene;
  return { ...scene, after: before, final: before, changes: [], deployed: [], changeTo: () => undefined };
}

export function changesOf({ changes }: Scene, ...kinds: readonly Kind[]): Transition[] {
  return changes.filter(({ ref }) => isOneOf(ref, ...kinds));
}

export function differsAt({ before, after }: Transition, ...place: Place): boolean {
  return !equal(getIn(before, place), getIn(after, place));
}

/** The objects that these changes create or update, as they leave them. */
export function resultsOf(changes: readonly Transition[]): KubeObject[] {
  return changes.flatMap(({ after }) => after ?? []);
}

/** An object of `after` as it was before the command. Null if the command creates it. */
export function formerSelfOf(object: KubeObject, scene: Scene): KubeObject | null {
  const change = scene.changeTo(refOf(object));
  return change ? change.before : object;
}

/** The distinct namespaces of these objects. */
export function namespacesOf(objects: readonly { readonly ref: Ref }[]): string[] {
  return [...new Set(objects.flatMap(({ ref }) => ref.namespace ?? []))];
}

/** As `flatMap`, with all the work under way at once. */
export async function gathered<T, R>(
  items: readonly T[],
  work: (item: T) => Promise<readonly R[] | undefined>,
): Promise<R[]> {
  return (await Promise.all(items.map(work))).flatMap((results) => results ?? []);
}

/** The end of a sentence that names an object which is not there. */
export async function whyAbsent(ref: Ref, { before, final }: Scene): Promise<string> {
  if (await final.get(ref)) return 'which this command creates only later';
  return (await before.get(ref)) ? 'which this command deletes' : 'which does not exist';
}
