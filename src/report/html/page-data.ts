// The outline, turned from sections of clusters into a table of items by clusters.
import { groupBy, once, type Group } from '../../objects/grouping.js';
import { keyOf } from '../../objects/object.js';
import { willFail } from '../../plan/summary.js';
import type { Change, Target } from '../../plan/types.js';
import { deployOf } from '../outline/alike.js';
import type { Outline } from '../outline/outline.js';
import { rowText, type Detail } from '../rows/row.js';
import { visible } from '../visible.js';
import { byClusterName } from '../where.js';
import { occurrencesIn, type ChangeFinder, type Occurrence } from './occurrences.js';
import type { Content, OwnContent, PageData, PageItem, PageVariant } from './page/data.js';

export type ColumnFinder = (target: Target) => number;

const ROLES: readonly PageItem['role'][] = ['release', 'shared', 'object'];

export function pageOf({ sections }: Outline, detail: Detail): { data: PageData; columnOf: ColumnFinder } {
  const clusters = groupBy(
    sections.flatMap(({ targets }) => targets),
    ({ cluster }) => cluster,
  );
  const columns = new Map(clusters.map(([{ cluster }], index) => [cluster, index]));
  const columnOf: ColumnFinder = ({ cluster }) => columns.get(cluster) ?? 0;
  const changes = new Map<Target, ReadonlyMap<string, Change>>();
  const changeIn: ChangeFinder = (target, ref) =>
    once(changes, target, () => new Map(target.changes.map((change) => [keyOf(change), change]))).get(keyOf(ref));
  const occurrences = sections.flatMap((section) => occurrencesIn(section, detail, changeIn));
  const items = groupBy(occurrences, ({ item }) => item.id).map((ofItem) => ({
    ...ofItem[0].item,
    variants: groupBy(ofItem, ({ targets, signature }) => ofItem.length > 1 && `${deployOf(targets[0])} ${signature()}`)
      .flatMap((alike) => variantOf(alike, columnOf) ?? [])
      .sort((a, b) => a.columns.length - b.columns.length),
  }));
  const rank = ({ role, variants }: PageItem): number =>
    ROLES.indexOf(role) + Number(variants.every(({ isRoutine }) => isRoutine));
  const data: PageData = {
    clusters: clusters.map((targets) => ({
      name: visible(targets[0].cluster ?? 'files'),
      ...(targets.some(willFail) && { state: 'fails' }),
      ...(targets.some(({ complete }) => !complete) && { state: 'incomplete' }),
    })),
    items: items.sort((a, b) => rank(a) - rank(b)),
  };
  return { data, columnOf };
}

/** Drawn as the commonest plan has it, which is the last. */
function variantOf(alike: Group<Occurrence>, columnOf: ColumnFinder): PageVariant | undefined {
  const model = alike.findLast(({ drawn }) => drawn);
  if (!model?.drawn) return undefined;
  const { variant, contentIn } = model.drawn;
  const targets = alike.flatMap((one) => one.targets).sort(byClusterName);
  const [sample] = model.targets;
  const ofProfile = sample.profile ? [`Profile ${visible(sample.profile)}`] : [];
  const own = targets.flatMap((target) => {
    const content = contentIn?.(target);
    const difference = content && differenceOf(variant, content);
    return difference ? [[columnOf(target), { ...difference, remarks: [...difference.remarks, ...ofProfile] }]] : [];
  });
  return {
    ...variant,
    remarks: [...variant.remarks, ...ofProfile],
    columns: targets.map(columnOf),
    sample: columnOf(sample),
    own: Object.fromEntries(own),
  };
}

/** Only the rows that differ, since a page may hold a thousand clusters. */
function differenceOf(sample: Content, own: Content): OwnContent | undefined {
  const [theirs = [], mine = []] = [sample, own].map(({ rows }) => rows.map(rowText));
  const most = Math.min(theirs.length, mine.length);
  let start = 0;
  let end = 0;
  while (start < most && theirs[start] === mine[start]) start++;
  while (end < most - start && theirs.at(-1 - end) === mine.at(-1 - end)) end++;
  const rows = own.rows.slice(start, mine.length - end);
  const count = theirs.length - end - start;
  const isSame = rows.length + count === 0 && sample.remarks.join() === own.remarks.join();
  return isSame ? undefined : { remarks: own.remarks, rows, start, count };
}
