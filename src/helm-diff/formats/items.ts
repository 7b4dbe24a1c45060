import { groupBy } from '../../objects/grouping.js';
import type { KubeObject } from '../../objects/object.js';
import { diffLines, type DiffLine } from '../../objects/sequence-diff.js';
import { compareText } from '../../objects/text.js';
import type { Plan } from '../../plan/types.js';
import { visible } from '../../report/visible.js';
import type { HelmDiffOptions } from './options.js';
import { keyText, pairOf, type ItemName, type Pair, type ShownObject } from './shown-object.js';

const ORDER = { OWNERSHIP: 0, MODIFY: 1, MODIFY_SUPPRESSED: 1, REMOVE: 2, ADD: 3 } as const;
export type ChangeType = keyof typeof ORDER;

/** One item of helm-diff's report. */
export interface ReportItem extends Pair {
  readonly identity: ItemName;
  readonly type: ChangeType;
  readonly lines: readonly DiffLine[];
  /** Its kind is one whose bodies are hidden. */
  readonly suppressed: boolean;
}

/** In helm-diff's order. Any item at all means that there are changes. */
export function itemsOf(plan: Plan, options: HelmDiffOptions): ReportItem[] {
  const pairs = plan.targets
    .flatMap(({ changes }) => changes)
    .filter(({ action }) => action !== 'unchanged' && action !== 'orphan')
    .map((change) => pairOf(change, options));
  return withRenames(pairs, options.findRenames ?? 0)
    .flatMap((pair) => [...ownershipItem(pair), ...changeItem(pair, options)])
    .sort((a, b) => rankOf(a) - rankOf(b) || compareText(keyText(a.identity), keyText(b.identity)));
}

/** What is renamed comes after the other changes. */
function rankOf({ type, before, after }: ReportItem): number {
  const isRenamed = type !== 'OWNERSHIP' && before && after && keyText(before.identity) !== keyText(after.identity);
  return ORDER[type] + (isRenamed ? 0.5 : 0);
}

/** Joins a removed and an added object that share a `helm-diff/base-name`, or that are alike enough. */
function withRenames(pairs: readonly Pair[], threshold: number): Pair[] {
  const added = new Set(pairs.flatMap(({ before, after }) => (after && !before ? [after] : [])));
  const byKey = new Map([...added].map((shown) => [keyText(shown.identity), shown]));
  const byKind = new Map(groupBy(added, ({ identity }) => identity.kind).map((same) => [same[0].identity.kind, same]));
  const mostAlike = (before: ShownObject): ShownObject | undefined => {
    if (threshold === 0) return undefined;
    const unpaired = (byKind.get(before.identity.kind) ?? []).filter((shown) => added.has(shown));
    const [best] = unpaired
      .map((shown) => ({ shown, share: changedShare(before, shown) }))
      .sort((a, b) => a.share - b.share);
    return best && best.share < threshold ? best.shown : undefined;
  };
  const kept = pairs.flatMap((pair): Pair[] => {
    const { before } = pair;
    if (!before) return [];
    if (pair.after) return [pair];
    const after = byKey.get(keyText(before.identity)) ?? mostAlike(before);
    if (!after || !added.has(after)) return [pair];
    added.delete(after);
    return [{ before, after }];
  });
  return [...kept, ...[...added].map((after) => ({ after }))];
}

function changedShare(before: ShownObject, after: ShownObject): number {
  const lines = diffLines(before.lines, after.lines);
  return lines.filter(({ sign }) => sign !== ' ').length / lines.length;
}

function changeItem(pair: Pair, { suppress = [], suppressLines = [] }: HelmDiffOptions): ReportItem[] {
  const { before, after } = pair;
  const identity = (before ?? after)?.identity;
  // helm-diff compares a missing object as one empty line.
  const all = diffLines(before?.lines ?? [''], after?.lines ?? ['']);
  const hasChange = (lines: readonly DiffLine[]): boolean => lines.some(({ sign }) => sign !== ' ');
  if (!identity || !hasChange(all)) return [];
  const lines = all.filter(({ text }) => !suppressLines.some((pattern) => pattern.test(text)));
  const shown = hasChange(lines) ? lines : [];
  return [{ ...pair, identity, type: typeOf(pair, shown), lines: shown, suppressed: suppress.includes(identity.kind) }];
}

function typeOf({ before, after }: Pair, shown: readonly DiffLine[]): ChangeType {
  if (!before) return 'ADD';
  if (!after) return 'REMOVE';
  return shown.length > 0 ? 'MODIFY' : 'MODIFY_SUPPRESSED';
}

function ownerOf({ metadata: { annotations } }: KubeObject): string {
  const name = annotations?.['meta.helm.sh/release-name'];
  return name === undefined ? '' : visible(`${annotations?.['meta.helm.sh/release-namespace'] ?? ''}/${name}`);
}

function ownershipItem({ before, after }: Pair): ReportItem[] {
  if (!before || !after) return [];
  const was = ownerOf(before.object);
  const is = ownerOf(after.object);
  if (was === is || !is) return [];
  return [
    { before, after, identity: after.identity, type: 'OWNERSHIP', lines: diffLines([was], [is]), suppressed: false },
  ];
}
