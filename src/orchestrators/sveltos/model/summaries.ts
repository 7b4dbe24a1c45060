import type { Management } from '../../../fleet/management.js';
import { getIn, listAt, own, stringAt, type Json } from '../../../objects/json.js';
import type { KubeObject, Ref } from '../../../objects/object.js';
import { labelOf, PROFILE_GROUP, type Profile } from './profile.js';

/** A ClusterSummary: Sveltos's record of what one profile has deployed to one cluster. */
export interface ClusterSummary {
  /** `ClusterProfile/name` */
  readonly profile: string;
  readonly tier: number;
  /** Whether everything in the profile has been deployed. */
  readonly provisioned: boolean;
  /** Those that this profile manages, and not those that it lost to another. */
  readonly releases: readonly ManagedRelease[];
  /** "namespace/name" of those that it lists, and waits for another profile to let go of. */
  readonly waitsFor: readonly string[];
  /** Of the objects from policyRefs and kustomizationRefs. */
  readonly types: readonly Pick<Ref, 'apiVersion' | 'kind'>[];
}

export interface ManagedRelease {
  readonly namespace: string;
  readonly name: string;
  readonly hasValuesHash: boolean;
  readonly hasPatchesHash: boolean;
  /** Drift detection has found one of its objects changed. */
  readonly needsRedeploy: boolean;
}

/** Sveltos's word for the kind of a cluster. */
export function clusterTypeOf(cluster: Pick<KubeObject, 'kind'>): 'sveltos' | 'capi' {
  return cluster.kind === 'SveltosCluster' ? 'sveltos' : 'capi';
}

/** Those of the profile's `dependsOn` that are not yet deployed in full. */
export function awaitedBy({ kind, spec }: Profile, summaries: readonly ClusterSummary[]): string[] {
  return spec.dependsOn
    .map((name) => labelOf({ kind, name }))
    .filter((label) => !summaries.some(({ profile, provisioned }) => profile === label && provisioned));
}

export async function readSummaries(management: Management, cluster: KubeObject): Promise<ClusterSummary[]> {
  const { namespace, name } = cluster.metadata;
  // No label value is this long, and the server refuses such a selector.
  if (name.length > 63) return [];
  const query = { namespace, labelSelector: `projectsveltos.io/cluster-name=${name}` };
  const objects = await management.list({ group: PROFILE_GROUP, kind: 'ClusterSummary' }, query);
  return objects
    .filter((object) => stringAt(object, 'spec', 'clusterType')?.toLowerCase() === clusterTypeOf(cluster))
    .map(summaryFrom);
}

export function summaryFrom(object: KubeObject): ClusterSummary {
  const labels = object.metadata.labels ?? {};
  const profileName = labels['projectsveltos.io/profile-name'];
  const features = listAt(object, 'status', 'featureSummaries');
  const releasesWith = (status: string): Json[] =>
    listAt(object, 'status', 'helmReleaseSummaries').filter((release) => stringAt(release, 'status') === status);
  return {
    profile: profileName
      ? labelOf({ kind: 'Profile', name: profileName })
      : labelOf({ kind: 'ClusterProfile', name: labels['projectsveltos.io/cluster-profile-name'] ?? '' }),
    tier: Number(getIn(object, ['spec', 'clusterProfileSpec', 'tier']) ?? 100),
    provisioned: features.length > 0 && features.every((feature) => stringAt(feature, 'status') === 'Provisioned'),
    releases: releasesWith('Managing').map((release) => ({
      namespace: stringAt(release, 'releaseNamespace') ?? '',
      name: stringAt(release, 'releaseName') ?? '',
      hasValuesHash: !!stringAt(release, 'valuesHash'),
      hasPatchesHash: !!stringAt(release, 'patchesHash'),
      needsRedeploy: own(release, 'needsRedeploy') === true,
    })),
    waitsFor: releasesWith('Conflict').map(
      (release) => `${stringAt(release, 'releaseNamespace')}/${stringAt(release, 'releaseName')}`,
    ),
    // Older versions kept the kinds among the features.
    types: [...listAt(object, 'status', 'deployedGVKs'), ...features]
      .filter((feature) => stringAt(feature, 'featureID') !== 'Helm')
      .flatMap((feature) => listAt(feature, 'deployedGroupVersionKind').map(typeFrom)),
  };
}

/** Reads `Deployment.v1.apps` and `Service.v1.`. */
function typeFrom(written: Json): Pick<Ref, 'apiVersion' | 'kind'> {
  const [kind = '', version = '', ...parts] = String(written).split('.');
  const group = parts.join('.');
  return { apiVersion: group ? `${group}/${version}` : version, kind };
}
