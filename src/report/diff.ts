import type { Json } from '../objects/json.js';
import { groupKindOf } from '../objects/object.js';
import { isChanged, releaseChanges } from '../plan/summary.js';
import type { Change, Plan, Release, Target } from '../plan/types.js';
import { joinLines, noticeLines } from './notices.js';
import type { RenderOptions } from './options.js';
import { hookDiffs } from './outline/hooks.js';
import { shownAfter } from './rows/change-rows.js';
import { unifiedDiff } from './unified.js';
import { visible } from './visible.js';
import { caveatTexts, refText, releaseText } from './wording.js';

/** A unified diff with a file for each object. What a diff cannot say is in `#` lines, which `patch` skips. */
export function renderDiff(plan: Plan, options: RenderOptions): string {
  const diffs = plan.targets.flatMap((target) => {
    const folder = plan.targets.length > 1 ? folderOf(target) : [];
    const diff = (
      path: readonly (string | undefined)[],
      before: Json | undefined,
      after: Json | undefined,
    ): string[] => {
      const file = [...folder, ...path].flatMap((part) => (part ? [fileName(part)] : [])).join('/');
      return unifiedDiff(
        { title: before == null ? '/dev/null' : `a/${file}.yaml`, value: before },
        { title: after == null ? '/dev/null' : `b/${file}.yaml`, value: after },
        options,
      );
    };
    const ofRelease = (release: Release): string[] => [
      `# ${releaseText(release)}`,
      ...diff([release.namespace, 'helm-values', release.name], ...valuesOf(release)),
    ];
    const ofChange = (change: Change): string[] => {
      const caveats = caveatTexts(change);
      return [
        ...(caveats.length > 0 ? [`# ${change.action} ${refText(change)}: ${caveats.join(', ')}`] : []),
        ...diff(pathOf(change), ...sidesOf(change)),
      ];
    };
    return [
      ...target.releases.filter(releaseChanges).flatMap(ofRelease),
      ...target.changes.filter(isChanged).flatMap(ofChange),
      ...hookDiffs(target.hooks).flatMap(({ change }) => diff(['hooks', ...pathOf(change)], ...sidesOf(change))),
    ];
  });
  return joinLines([...noticeLines(plan), ...diffs]);
}

/** An orphan stays in the cluster, and so must not read as deleted. */
export function sidesOf(change: Change): [Json, Json] {
  return [change.before, shownAfter(change) ?? (change.action === 'orphan' ? change.before : null)];
}

/** No values are no file, rather than a file that holds `{}`. */
export function valuesOf({ before, after }: Release): [Json, Json] {
  const some = (values: Json = {}): Json => (Object.keys(values ?? {}).length > 0 ? values : null);
  return [some(before?.values), some(after?.values)];
}

function pathOf(change: Change): (string | undefined)[] {
  return [change.namespace, groupKindOf(change), change.name || 'generated'];
}

function folderOf({ cluster, profile, waitsForSync }: Target): string[] {
  return [cluster, profile, waitsForSync && 'next-sync'].flatMap((name) => name?.split('/') ?? []);
}

function fileName(name: string): string {
  return visible(name).replace(/[\s/\\"]|^\.+$/g, '_');
}
