// Which profiles to plan on one cluster: those that were chosen, and those for which the files alter what happens there.
import { keyOfObject, type KubeObject } from '../../../objects/object.js';
import { isProfile, labelOf, type Profile } from '../model/profile.js';
import { managerOf } from '../model/roster.js';
import { readSummaries } from '../model/summaries.js';
import { readsAny, type Candidates, type Proposal } from './candidates.js';
import { NO_WORK, type FleetSetting, type MemberWork } from './plan-member.js';
import { assignmentsFor, isOnRoster, rosterOf, type Candidate } from './selection.js';

export async function workOn(
  cluster: KubeObject,
  { candidates, proposal }: { readonly candidates: Candidates; readonly proposal: Proposal | undefined },
  { management, withoutFiles = management, render }: Pick<FleetSetting, 'management' | 'withoutFiles' | 'render'>,
): Promise<MemberWork> {
  const { chosen, bystanders, all, former, deleted } = candidates;
  if (chosen.length + bystanders.length === 0) return NO_WORK;
  const [remaining, formerRoster, summaries] = await Promise.all([
    rosterOf(cluster, all, management),
    rosterOf(cluster, former, management),
    readSummaries(withoutFiles, cluster),
  ]);
  const roster = { ...remaining, outsiders: [...remaining.outsiders, ...deleted] };

  const edited = (proposal?.files ?? []).flatMap(({ object }) => (isProfile(object) ? [] : [keyOfObject(object)]));
  const keys = new Set([...edited, ...(proposal?.deleted ?? [])]);
  const takesOver = (profile: Profile): boolean =>
    summaries.some(
      (summary) =>
        summary.profile === labelOf(profile) && summary.waitsFor.some((key) => !managerOf(key, roster, summaries)),
    );
  const isTouched = async ({ profile }: Candidate): Promise<boolean> => {
    const holds = isOnRoster(roster, profile);
    if (keys.has(keyOfObject(cluster)) || holds !== isOnRoster(formerRoster, profile)) return true;
    if (!holds) return false;
    return takesOver(profile) || (keys.size > 0 && readsAny(keys, { profile, cluster, render }));
  };
  const touched = await Promise.all(bystanders.map(isTouched));
  const planned = [...chosen, ...bystanders.filter((_, index) => touched[index])];
  return { assignments: assignmentsFor(cluster, planned, { roster, formerRoster, summaries }), roster };
}
