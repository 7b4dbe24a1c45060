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
function withoutTracking(object: KubeObject | null | undefined): KubeObject | null {
  return removeIn(object ?? null, ['metadata', 'annotations', 'argocd.argoproj.io/tracking-id']);
}

export function releaseSignature(release: Release): unknown {
  const edits = differences(release.before?.values ?? {}, release.after?.values ?? {});
  return [releaseText(release, false), edits.map(({ path, before, after }) => [path, before, after])];
}

function hookSignature({ before, after, ...hook }: Hook): unknown {
  return before ? hook : [hook, withoutTracking(after)];
}

function targetSignature({
  profile,
  waitsForSync,
  complete,
  releases,
  changes,
  drift,
  hooks,
  commandHooks,
  mode,
  problems,
  unchecked,
  hidden,
}: Target): string {
  const told = changes.filter((change) => isNotable(change) || change.unverified !== undefined);
  const rest = stringifyJson([
    profile,
    waitsForSync,
    complete,
    releases.map(releaseSignature),
    drift,
    hooks.map(hookSignature),
    commandHooks,
    mode,
    problems,
    unchecked,
    hidden,
  ]);
  return [rest, ...told.map(changeSignature).sort(compareText)].join('\n');
}

/**
 * Targets with the same plan, the odd ones first: the incomplete, the failing, then from the rarest to the commonest.
 * Those that wait for a sync come after all others.
 */
export function groupAlike(all: readonly Target[]): Group<Target>[] {
  const { targets } = apartFromRunWide(all);
  const groups = groupBy(targets.toSorted(byClusterName), targets.length > 1 ? targetSignature : () => '').map(
    (group) => ({
      group,
      rank: TARGET_STATES.indexOf(stateOfTarget(group[0])),
    }),
  );
  // Among the targets that succeed, how rare a plan is counts before whether it has changes.
  const trouble = (rank: number): number => Math.min(rank, TARGET_STATES.indexOf('changes'));
  const lateness = ({ group }: { group: Group<Target> }): number => (group[0].waitsForSync ? 1 : 0);
  return groups
    .sort(
      (a, b) =>
        lateness(a) - lateness(b) ||
        trouble(a.rank) - trouble(b.rank) ||
        a.group.length - b.group.length ||
        a.rank - b.rank,
    )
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
