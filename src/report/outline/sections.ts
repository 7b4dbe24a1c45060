import { groupBy, once, type Group } from '../../objects/grouping.js';
import { stringifyJson } from '../../objects/json-text.js';
import type { Change, Release, Target } from '../../plan/types.js';
import { changeRows, valuesRows, type Folding } from '../rows/change-rows.js';
import type { Detail, Row } from '../rows/row.js';
import { visible } from '../visible.js';
import { caveatsOf, releaseText } from '../wording.js';
import { changeSignature, commonestByDeploy, deployOf, isNotable, releaseSignature } from './alike.js';
import { hookDiffs, type HookDiff } from './hooks.js';
import { findLikenesses, type Likeness } from './likeness.js';
import { findShared, type Shared } from './shared.js';

/** What there is to tell of one or more targets with the same plan, each thing once. */
export interface Section {
  /** The first stands for all. */
  readonly targets: Group<Target>;
  readonly releases: readonly ShownRelease[];
  readonly shared: readonly Shared[];
  /** Objects with something of their own to show. */
  readonly shownChanges: readonly ShownChange[];
  /** Objects with shared changes and nothing else. */
  readonly routine: readonly ShownChange[];
  /** Objects that differ from one that is shown only in their names. */
  readonly copies: readonly Group<ShownChange>[];
  /** Those that are new or changed. */
  readonly hooks: readonly ShownHook[];
  /** Objects that change just as in the commonest plan of this profile, which a later section shows. */
  readonly usual?: { readonly title: string; readonly changes: readonly Change[] };
}

export interface ShownRelease {
  readonly release: Release;
  /** With its revisions, if all the section's clusters have the same. */
  readonly title: string;
  /** Of its values. */
  readonly rows: readonly Row[];
  /** The title of the commonest plan, if the values change just as they do there. */
  readonly asIn?: string;
}

export interface ShownChange {
  readonly change: Change;
  /** Without what is shared. */
  readonly rows: readonly Row[];
  readonly shared: readonly Shared[];
  readonly folding?: Folding;
  readonly like?: Likeness;
}

export interface ShownHook extends HookDiff, ShownChange {}

/** With fewer targets than this, referring from one to another costs the reader more than it saves. */
const LEAST_TARGETS_TO_REFER = 4;
const LEAST_COPIES = 2;

/** A section for each group of targets with the same plan. */
export function sectionsOf(groups: readonly Group<Target>[], detail: Detail): Section[] {
  const commonest = commonestByDeploy(groups.filter(([first]) => first.changes.some(isNotable)));
  const refers = groups.flat().length >= LEAST_TARGETS_TO_REFER;
  const signatures = new Map<Target, ReadonlySet<string>>();
  return groups.map((group) => {
    const model = commonest.get(deployOf(group[0]));
    const notable = group[0].changes.filter(isNotable);
    if (!model || model === group || !refers) return sectionOf(group, notable, detail);
    const known = once(signatures, model[0], () => new Set(model[0].changes.filter(isNotable).map(changeSignature)));
    const usual = new Set(notable.filter((change) => known.has(changeSignature(change))));
    const own = notable.filter((change) => !usual.has(change));
    const title = model.length > 1 ? `the ${model.length} clusters` : clusterNames(model).join();
    const section = sectionOf(group, own, detail);
    const isUsual = ({ release, rows }: ShownRelease): boolean =>
      rows.length > 0 &&
      model[0].releases.some(
        (one) => stringifyJson(releaseSignature(one)) === stringifyJson(releaseSignature(release)),
      );
    return {
      ...section,
      releases: section.releases.map((shown) => (isUsual(shown) ? { ...shown, asIn: title } : shown)),
      ...(usual.size > 0 && { usual: { title, changes: [...usual] } }),
    };
  });
}

function sectionOf(targets: Group<Target>, changes: readonly Change[], detail: Detail): Section {
  const { context } = detail;
  const folds = context !== Infinity;
  const hooks = hookDiffs(targets[0].hooks);
  const { shared, sharedBy, foldings } = findShared(
    folds ? [...changes, ...hooks.map(({ change }) => change)] : [],
    context,
  );
  const show = (change: Change): ShownChange => {
    const folding = foldings.get(change);
    return { change, rows: changeRows(change, detail, folding), shared: sharedBy.get(change) ?? [], folding };
  };
  const drawn = changes.map(show);
  const likenesses = findLikenesses(folds ? drawn : [], context);
  const all = drawn.map((shown) => ({ ...shown, like: likenesses.get(shown.change) }));
  const copies = groupBy(all.filter(isCopy), ({ like }) => like?.model).filter(({ length }) => length >= LEAST_COPIES);
  const copied = new Set<ShownChange>(copies.flat());
  return {
    targets,
    releases: targets[0].releases.map((release) => ({
      release,
      title: releaseTitle(release, targets),
      rows: valuesRows(release, detail),
    })),
    shared,
    shownChanges: all.filter((shown) => !isRoutine(shown) && !copied.has(shown)),
    routine: all.filter(isRoutine),
    copies,
    hooks: hooks.map((hook) => ({ ...hook, ...show(hook.change) })),
  };
}

function releaseTitle(release: Release, targets: readonly Target[]): string {
  const title = releaseText(release);
  const isOfAll = targets.every(({ releases }) => releases.some((one) => releaseText(one) === title));
  return isOfAll ? title : releaseText(release, false);
}

function isRoutine({ change, rows, shared }: ShownChange): boolean {
  const isPlainUpdate = change.action === 'update' && change.outcome !== 'rejected' && change.effects.length === 0;
  return isPlainUpdate && rows.length === 0 && shared.length > 0;
}

function isCopy({ change, like }: ShownChange): boolean {
  return like?.rows.length === 0 && change.effects.length === 0 && caveatsOf(change).length === 0;
}

export function clusterNames(targets: readonly Target[]): string[] {
  return targets.map(({ cluster }) => visible(cluster ?? '(no cluster)'));
}
