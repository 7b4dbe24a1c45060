// A slip in a selector leaves a profile with no cluster, and so with nothing in the plan.
import type { Management } from '../../../fleet/management.js';
import { refOf, type KubeObject } from '../../../objects/object.js';
import { counted } from '../../../objects/text.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';
import { dependsOn, labelOf, type Profile } from '../model/profile.js';
import { selects } from './selection.js';

interface KnownFleet {
  /** Before `--cluster` narrows them. */
  readonly clusters: readonly KubeObject[];
  /** Where only one namespace's clusters were listed. */
  readonly namespace: string | undefined;
  /** All that are known. One that another depends on needs no selector of its own. */
  readonly profiles: readonly Profile[];
  readonly management: Management;
}

/** A warning for each profile that is known to select no cluster at all. */
export async function unselectiveProfiles(profiles: readonly Profile[], fleet: KnownFleet): Promise<Problem[]> {
  const { clusters, namespace, management } = fleet;
  const problems: Problem[] = [];
  for (const profile of profiles) {
    const maySelectElsewhere = namespace !== undefined && profile.namespace !== namespace;
    const isNeeded = fleet.profiles.some((other) => dependsOn(other, profile));
    if (profile.fault || maySelectElsewhere || isNeeded || (await selectsAny(profile, clusters, management))) {
      continue;
    }
    const message = `${labelOf(profile)} matches none of the ${counted(clusters.length, 'cluster')}, so it deploys nothing`;
    const hint = "Check its clusterSelector, clusterRefs and setRefs against the clusters' labels.";
    problems.push(problemOf('no-cluster-selected', message, { object: refOf(profile.object), hint }));
  }
  return problems;
}

async function selectsAny(profile: Profile, clusters: readonly KubeObject[], management: Management): Promise<boolean> {
  for (const cluster of clusters) if (await selects(profile, cluster, management)) return true;
  return false;
}
