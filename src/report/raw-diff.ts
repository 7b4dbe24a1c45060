import type { Json } from '../objects/json.js';
import { isChanged, releaseChanges } from '../plan/summary.js';
import type { Plan, Target } from '../plan/types.js';
import { sidesOf, valuesOf } from './diff.js';
import { joinLines, noticeLines } from './notices.js';
import type { RenderOptions } from './options.js';
import { hookDiffs } from './outline/hooks.js';
import { unifiedDiff } from './unified.js';
import { visible } from './visible.js';

/** As `sveltosctl show dryrun --raw-diff` prints, and also for a chart's objects, creations and deletions. */
export function renderRawDiff(plan: Plan, options: RenderOptions): string {
  const diffs = plan.targets.flatMap((target) => {
    const diff = (what: string, [before, after]: readonly [Json, Json]): string[] => {
      const lines = unifiedDiff(
        { title: `deployed${what}`, value: before },
        { title: `proposed${what}`, value: after },
        options,
      );
      return lines.length > 0 ? [headingOf(target), ...lines, ''] : [];
    };
    return [
      ...target.releases.filter(releaseChanges).flatMap((release) => diff(' values', valuesOf(release))),
      ...target.changes
        .filter(isChanged)
        .flatMap((change) => diff(visible(`: ${change.kind} ${change.name}`), sidesOf(change))),
      ...hookDiffs(target.hooks).flatMap(({ change }) =>
        diff(visible(` hook: ${change.kind} ${change.name}`), sidesOf(change)),
      ),
    ];
  });
  return joinLines([...diffs, ...noticeLines(plan)]);
}

function headingOf({ cluster, profile, waitsForSync }: Target): string {
  const when = waitsForSync ? ', at the next sync' : '';
  return visible(`${profile ? `Profile: ${profile.replace('/', ':')} ` : ''}Cluster: ${cluster ?? '(none)'}${when}`);
}
