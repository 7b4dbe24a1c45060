import { differences } from '../../objects/differences.js';
import { groupBy, type Group } from '../../objects/grouping.js';
import { stringifyJson } from '../../objects/json-text.js';
import { removeIn } from '../../objects/json.js';
import { keyOf, type KubeObject } from '../../objects/object.js';
import { compareText } from '../../objects/text.js';
import { apartFromRunWide } from '../../plan/run-wide.js';
import { isChanged, stateOfTarget, TARGET_STATES } from '../../plan/summary.js';
import type { Change, Hook, Release, Target } from '../../plan/types.js';
import { shownAfter } from '../rows/change-rows.js';
import { byClusterName } from '../where.js';
import { releaseText } from '../wording.js';

/** Whether a reader needs to hear of this object. */
export function isNotable(change: Change): boolean {
  return isChanged(change) || change.outcome === 'rejected';
}

/** Equal for two clusters' changes that read the same. What stays as it is may differ, and so may made-up values. */
export function changeSignature(change: Change): string {
  const { action, outcome, evidence, effects, lostData, deletedByHand, unverified, before, unknown, fields } = change;
  const after = shownAfter(change);
  const edits =
    before && after && unknown.length > 0
      ? [differences(before, after).map((one) => [one.path, one.before, one.after]), fields.map(({ cause }) => cause)]
      : fields;
  return stringifyJson([
    keyOf(change),
    action,
    outcome,
    evidence,
    effects,
    lostData,
    deletedByHand,
    unverified,
    before ? edits : [withoutTracking(after), edits],
  ]);
}

/** Argo CD's mark names the Application, of which each cluster has its own. */
function withoutTracking(object: KubeObject | null = null): KubeObject | null {
  return removeIn(object, ['metadata', 'annotations', 'argocd.argoproj.io/tracking-id']);
}

export function releaseSignature(release: Release): unknown {
  const edits = differences(release.before?.values ?? {}, release.after?.values ?? {});
  return [releaseText(release, false), edits.map(({ path, before, after }) => [path, before, after])];
}

function hookSignature({ before, after, ...hook }: Hook): unknown {
  return before ? hook : [hook, withoutTracking(after)];
}

function targetSignature(target: Target): string {
  const { profile, waitsForSync, mode, complete, drift, commandHooks, problems, unchecked, hidden } = target;
  const asTheyAre = [profile, waitsForSync, mode, complete, drift, commandHooks, problems, unchecked, hidden];
  const rest = stringifyJson([asTheyAre, target.releases.map(releaseSignature), target.hooks.map(hookSignature)]);
  const told = target.changes.filter((change) => isNotable(change) || change.unverified !== undefined);
  return [rest, ...told.map(changeSignature).sort(compareText)].join('\n');
}

/**
 * Targets with the same plan, the odd ones first: the incomplete, the failing, then from the rarest to the commonest.
 * Those that wait for a sync come after all others.
 */
export function groupAlike(all: readonly Target[]): Group<Target>[] {
  const { targets } = apartFromRunWide(all);
  const signatureOf = targets.length > 1 ? targetSignature : () => '';
  const ranked = groupBy(targets.toSorted(byClusterName), signatureOf).map((group) => {
    const state = TARGET_STATES.indexOf(stateOfTarget(group[0]));
    // Among the targets that succeed, how rare a plan is counts before whether it has changes.
    const trouble = Math.min(state, TARGET_STATES.indexOf('changes'));
    return { group, state, trouble, waits: group[0].waitsForSync ? 1 : 0 };
  });
  return ranked
    .sort((a, b) => a.waits - b.waits || a.trouble - b.trouble || a.group.length - b.group.length || a.state - b.state)
    .map(({ group }) => group);
}

/** The same for the targets that one deploy has in different clusters. */
export function deployOf({ profile, waitsForSync }: Target): string {
  return `${profile} ${waitsForSync}`;
}

/** For each deploy, the last of the groups that `groupAlike` gives: the commonest that succeeds. */
export function commonestByDeploy(groups: readonly Group<Target>[]): Map<string, Group<Target>> {
  return new Map(groups.map((group) => [deployOf(group[0]), group]));
}
