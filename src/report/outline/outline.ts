import type { Group } from '../../objects/grouping.js';
import type { Change, Plan, Release, Target } from '../../plan/types.js';
import { changeRows, valuesRows } from '../rows/change-rows.js';
import type { Row } from '../rows/row.js';
import { visible } from '../visible.js';
import { someOf } from '../wording.js';
import { changeSignature, groupAlike, isNotable } from './alike.js';
import { hookDiffs, type HookDiff } from './hooks.js';
import { findRepeats, type Repeated } from './repeated.js';

/** What there is to tell of one or more targets with the same plan, each thing once. Text and Markdown both draw this. */
export interface Section {
  /** The first stands for all. */
  readonly targets: Group<Target>;
  readonly releases: readonly { readonly release: Release; readonly rows: readonly Row[] }[];
  readonly repeated: readonly Repeated[];
  /** Objects with something of their own to show. */
  readonly shownChanges: readonly ShownChange[];
  /** Objects with repeated changes and nothing else. */
  readonly routine: readonly ShownChange[];
  /** Those that are new or changed. */
  readonly hooks: readonly ShownHook[];
  /** Objects that change just as in the commonest plan of this profile, which a later section shows. */
  readonly usual?: { readonly title: string; readonly changes: readonly Change[] };
}

export interface ShownChange {
  readonly change: Change;
  readonly rows: readonly Row[];
  /** The numbers of the repeated changes that it has too. */
  readonly repeats: readonly number[];
}

export interface ShownHook extends HookDiff, ShownChange {}

/** With fewer targets than this, referring from one to another costs the reader more than it saves. */
const LEAST_TARGETS_TO_REFER = 4;

export function outlineOf({ targets }: Plan, context: number): Section[] {
  const groups = groupAlike(targets);
  const commonest = new Map(
    groups.filter(([first]) => first.changes.some(isNotable)).map((group) => [group[0].profile, group]),
  );
  const signatures = new Map<Target, ReadonlySet<string>>();
  return groups.map((group) => {
    const model = commonest.get(group[0].profile);
    const notable = group[0].changes.filter(isNotable);
    if (!model || model === group || targets.length < LEAST_TARGETS_TO_REFER) return sectionOf(group, notable, context);
    const known = signatures.get(model[0]) ?? new Set(model[0].changes.filter(isNotable).map(changeSignature));
    signatures.set(model[0], known);
    const usual = new Set(notable.filter((change) => known.has(changeSignature(change))));
    const own = notable.filter((change) => !usual.has(change));
    const title = model.length > 1 ? `the ${model.length} clusters` : clusterNames(model).join();
    return { ...sectionOf(group, own, context), ...(usual.size > 0 && { usual: { title, changes: [...usual] } }) };
  });
}

function sectionOf(targets: Group<Target>, changes: readonly Change[], context: number): Section {
  const hooks = hookDiffs(targets[0].hooks);
  const { repeated, numberOf } = findRepeats(
    context === Infinity ? [] : [...changes, ...hooks.map(({ change }) => change)],
  );
  const show = (change: Change): ShownChange => ({
    change,
    rows: changeRows(change, context, (field) => !field || !numberOf.has(field)),
    repeats: [...new Set(change.fields.flatMap((field) => numberOf.get(field) ?? []))].sort((a, b) => a - b),
  });
  const all = changes.map(show);
  const isRoutine = ({ change, rows, repeats }: ShownChange): boolean =>
    rows.length === 0 &&
    repeats.length > 0 &&
    change.action === 'update' &&
    change.outcome !== 'rejected' &&
    change.effects.length === 0;
  return {
    targets,
    releases: targets[0].releases.map((release) => ({ release, rows: valuesRows(release, context) })),
    repeated,
    shownChanges: all.filter((shown) => !isRoutine(shown)),
    routine: all.filter(isRoutine),
    hooks: hooks.map((hook) => ({ ...hook, ...show(hook.change) })),
  };
}

export function clusterNames(targets: readonly Target[]): string[] {
  return targets.map(({ cluster }) => visible(cluster ?? '(no cluster)'));
}

/** `47 clusters: a, b, c and 44 more`, or `Cluster a`. */
export function clustersText(targets: readonly Target[], most: number): string {
  const names = someOf(clusterNames(targets), most);
  return targets.length > 1 ? `${targets.length} clusters: ${names}` : `Cluster ${names}`;
}
