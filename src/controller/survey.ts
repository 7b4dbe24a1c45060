import type { Cluster, Discovery, ResourceType } from '../cluster/cluster.js';
import { KplanError } from '../objects/errors.js';
import { PROFILE_GROUP, PROFILE_KINDS } from '../orchestrators/sveltos/model/profile.js';
import { CLUSTER_KINDS } from '../orchestrators/sveltos/targets/inventory.js';
import type { ClusterName } from './reconcile.js';
import { CLUSTER_ANNOTATION, CLUSTER_LABEL, PART_TYPES, REPORTS } from './reports/format.js';

function clusterTypesIn(discovery: Discovery): ResourceType[] {
  return CLUSTER_KINDS.flatMap(({ group, kind }) => discovery.preferred(group, kind) ?? []);
}

/** The kinds that are watched whatever the profiles refer to. */
export function alwaysWatchedTypes(discovery: Discovery): ResourceType[] {
  const profiles = PROFILE_KINDS.flatMap((kind) => discovery.preferred(PROFILE_GROUP, kind) ?? []);
  const lacking = (definition: string): KplanError =>
    new KplanError('kind-not-served', `the management cluster lacks the CRD of ${definition}`);
  if (!discovery.find(REPORTS)) throw lacking("PlanReport, from kplan's chart");
  if (profiles.length === 0) throw lacking('ClusterProfile, from Sveltos');
  return [REPORTS, ...profiles, ...clusterTypesIn(discovery)];
}

/** Every cluster that exists, or that a report or part is left over from. */
export async function surveyClusters(reader: Cluster): Promise<ClusterName[]> {
  const types = clusterTypesIn(await reader.discover());
  const clusters = await Promise.all(types.map((type) => reader.list(type, { metadataOnly: true })));
  const query = { labelSelector: CLUSTER_LABEL, metadataOnly: true };
  const stored = await Promise.all([REPORTS, ...Object.values(PART_TYPES)].map((type) => reader.list(type, query)));
  return [
    ...clusters.flat().map(({ kind, metadata: { namespace = '', name } }) => ({ kind, namespace, name })),
    ...stored.flat().flatMap(({ metadata: { namespace = '', annotations } }) => {
      const [kind, name] = annotations?.[CLUSTER_ANNOTATION]?.split('/') ?? [];
      return kind && name ? [{ kind, namespace, name }] : [];
    }),
  ];
}
