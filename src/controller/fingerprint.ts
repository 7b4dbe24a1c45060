import { createHash } from 'node:crypto';
import type { ResourceType } from '../cluster/cluster.js';
import { getIn, objectAt, omit, type Json } from '../objects/json.js';
import { goJson } from '../objects/json-text.js';
import { groupKindOf, groupOf, type KubeObject } from '../objects/object.js';
import { isProfile, PROFILE_GROUP } from '../orchestrators/sveltos/model/profile.js';
import { summaryFrom } from '../orchestrators/sveltos/model/summaries.js';
import { isDryRun } from '../orchestrators/sveltos/targets/candidates.js';

/** Parts of a SveltosCluster's status that change with each heartbeat. */
const HEARTBEAT = ['agentLastReportTime', 'connectionFailures', 'lastReconciledTokenRequestAt'];

/** For any other kind every change counts, so the contents of Secrets need never be sent to a watch. */
export function needsOnlyMetadata({ apiVersion }: ResourceType): boolean {
  return !groupOf(apiVersion).endsWith('.projectsveltos.io');
}

/** Changes when the object changes in a way that can alter a plan. Undefined for an object that plays no part. */
export function fingerprintOf(type: ResourceType, object: KubeObject): string | undefined {
  const { uid, generation, labels, annotations, deletionTimestamp, resourceVersion } = object.metadata;
  if (type.kind === 'PlanReport') return uid;
  if (needsOnlyMetadata(type)) return resourceVersion;
  const digest = (more: Json | undefined): string =>
    createHash('sha256').update(goJson({ uid, generation, labels, deletionTimestamp, more })).digest('base64');
  if (isProfile(type)) return isDryRun(object) ? digest(getIn(object, ['status', 'matchingClusters'])) : undefined;
  if (groupKindOf(type) === `ClusterSummary.${PROFILE_GROUP}`) return digest(JSON.stringify(summaryFrom(object)));
  return digest({ annotations, status: omit(objectAt(object, 'status'), HEARTBEAT) });
}
