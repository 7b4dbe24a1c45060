// What, besides its contents, decides whether and when Sveltos acts on a profile.
import type { KubeObject } from '../../../objects/object.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';
import type { Profile } from '../model/profile.js';
import type { Assignment } from '../model/scope.js';
import type { ClusterSummary } from '../model/summaries.js';
import { isPaused, isReady } from './inventory.js';

/** Why Sveltos would send nothing at all. */
export function reasonToSkip(
  { profile, withdrawn }: Assignment,
  cluster: KubeObject,
  summary: ClusterSummary | undefined,
): Problem | undefined {
  if (!isReady(cluster)) {
    return problemOf('cluster-not-ready', 'the cluster is not ready, so Sveltos deploys nothing to it yet');
  }
  if (withdrawn || profile.spec.syncMode !== 'OneTime' || !summary?.provisioned) return undefined;
  return problemOf(
    'deployed-once',
    'the profile has syncMode OneTime and is deployed here, so no edit to it reaches this cluster',
  );
}

/** `awaited` are the prerequisites that are not deployed, and that this plan does not see through. */
export function caveatsFor(profile: Profile, cluster: KubeObject, awaited: readonly string[]): Problem[] {
  return [
    ...profile.warnings,
    ...(isPaused(cluster)
      ? [problemOf('cluster-paused', 'the cluster is paused, so this happens only once it is resumed')]
      : []),
    ...awaited.map((label) =>
      problemOf(
        'dependency-pending',
        `Sveltos first waits for ${label} on this cluster, which is unknown, fails, or could not be planned in full`,
      ),
    ),
  ];
}
