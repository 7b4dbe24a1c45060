import { groupBy } from '../../objects/grouping.js';
import { groupKindOf, keyOf, type Ref } from '../../objects/object.js';
import { releaseChanges, willFail } from '../../plan/summary.js';
import type { Action, Change, Drift, Plan, Release, Target } from '../../plan/types.js';
import { changeSignature, groupAlike, isNotable } from '../outline/alike.js';
import { hookDiffs, hookTitle, type HookDiff } from '../outline/hooks.js';
import { findRepeats } from '../outline/repeated.js';
import { changeRows, driftRows, valuesRows } from '../rows/change-rows.js';
import { visible } from '../visible.js';
import { caveatsOf, effectOfChangeText, nameText, releaseText } from '../wording.js';
import type { PageData, PageObject, Variant } from './page/data.js';

interface Occurrence {
  readonly ref: Ref;
  readonly targets: readonly Target[];
  readonly signature: string;
  /** Called once for each signature. */
  readonly variant: () => Variant;
}

export function anchorOf(ref: Ref): string {
  const parts = [groupKindOf(ref), ref.namespace, ref.name].flatMap((part) => part ?? []);
  return parts.map((part) => part.replace(/[^\w.:-]/g, (character) => `~${character.charCodeAt(0)}~`)).join('/');
}

export function pageDataOf(plan: Plan, context: number): PageData {
  const groups = groupAlike(plan.targets);
  const clusters = groupBy(groups.flat(), ({ cluster }) => cluster);
  const columnOf = new Map(clusters.map(([{ cluster }], index) => [cluster, index]));
  const occurrences = groups.flatMap((targets) => occurrencesIn(targets, context));
  const objects = groupBy(occurrences, ({ ref }) => keyOf(ref)).map((same): PageObject => {
    const { ref } = same[0];
    const variants = groupBy(same, ({ targets, signature }) => `${targets[0]?.profile} ${signature}`).map((alike) => {
      const { remarks, ...variant } = alike[0].variant();
      const profile = alike[0].targets[0]?.profile;
      return {
        ...variant,
        remarks: profile ? [...remarks, `Profile ${visible(profile)}`] : remarks,
        clusters: alike.flatMap(({ targets }) => targets.map(({ cluster }) => columnOf.get(cluster) ?? 0)),
      };
    });
    return {
      id: anchorOf(ref),
      kind: visible(ref.kind),
      namespace: visible(ref.namespace ?? ''),
      name: nameText(ref),
      variants: variants.sort((a, b) => a.clusters.length - b.clusters.length),
    };
  });
  const isRoutine = ({ variants }: PageObject): number => Number(variants.every(({ routine }) => routine));
  return {
    clusters: clusters.map((targets) => ({
      name: visible(targets[0].cluster ?? 'files'),
      ...(targets.some(willFail) && { state: 'fails' }),
      ...(targets.some(({ complete }) => !complete) && { state: 'incomplete' }),
    })),
    objects: objects.sort((a, b) => isRoutine(a) - isRoutine(b)),
  };
}

function occurrencesIn(targets: readonly [Target, ...Target[]], context: number): Occurrence[] {
  const [{ releases, changes, drift, hooks }] = targets;
  const notable = changes.filter((change) => isNotable(change) || change.unverified !== undefined);
  const { numberOf } = findRepeats(notable);
  const seen = (ref: Ref, variant: Variant): Occurrence => ({
    ref,
    targets,
    signature: JSON.stringify([
      variant.action,
      variant.remarks,
      variant.rows.filter(({ sign }) => sign !== ' ' || variant.action === 'drift'),
    ]),
    variant: () => variant,
  });
  return [
    ...releases.map((release) =>
      seen({ ...release, apiVersion: '', kind: 'Helm release' }, releaseVariant(release, context)),
    ),
    ...notable.map((change) => ({
      ref: change,
      targets,
      signature: changeSignature(change),
      variant: () =>
        changeVariant(change, context, change.fields.length > 0 && change.fields.every((field) => numberOf.has(field))),
    })),
    ...hookDiffs(hooks).map((hook) => seen(hook.change, hookVariant(hook, context))),
    ...drift.map((one) => seen(one, driftVariant(one))),
  ];
}

function actionOnRelease(release: Release): Action {
  if (!releaseChanges(release)) return 'unchanged';
  if (!release.before) return 'create';
  return release.after ? 'update' : 'delete';
}

function releaseVariant(release: Release, context: number): Variant {
  const action = actionOnRelease(release);
  return {
    action,
    badges: release.action === 'conflict' ? [['grave', 'conflict']] : [],
    remarks: [releaseText(release, false)],
    rows: valuesRows(release, context),
  };
}

function changeVariant(change: Change, context: number, onlyRepeats: boolean): Variant {
  const { action, effects, fields, outcome, unverified, source } = change;
  const caused = (cause: string): boolean => fields.some((field) => field.cause === cause);
  const routine = outcome !== 'rejected' && (action === 'unchanged' || (onlyRepeats && effects.length === 0));
  return {
    action,
    badges: [
      ...effects.map(
        (effect) => [effect === 'loses-data' ? 'grave' : 'effect', effectOfChangeText(effect, change)] as const,
      ),
      ...caveatsOf(change).map(({ text, isGrave }) => [isGrave ? 'grave' : 'plain', text] as const),
      ...(caused('drift-reverted') ? [['cause', 'reverts drift'] as const] : []),
      ...(caused('server') ? [['cause', 'set by the server'] as const] : []),
      ...(onlyRepeats ? [['plain', 'repeated changes only'] as const] : []),
    ],
    remarks: [unverified && `Unverified: ${unverified}`, source && `From ${source}`].flatMap((remark) =>
      remark ? [visible(remark)] : [],
    ),
    rows: changeRows(change, context),
    routine,
  };
}

function hookVariant(hook: HookDiff, context: number): Variant {
  const { change } = hook;
  const remarks = [change.before ? "Against the last revision's hook" : 'The last revision has no such hook'];
  return { action: change.action, badges: [['plain', hookTitle(hook)]], remarks, rows: changeRows(change, context) };
}

function driftVariant(drift: Drift): Variant {
  const remarks = ['Edits in the cluster that this command leaves in place'];
  return { action: 'drift', badges: [['cause', 'drift stays']], remarks, rows: driftRows(drift) };
}
