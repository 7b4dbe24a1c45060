// What the controller stores, and `kplan show dryrun` reads. docs/controller.md describes it for other readers.
import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { ResourceType } from '../../cluster/cluster.js';
import { clusterTypeOf } from '../../orchestrators/sveltos/model/summaries.js';

/** Raised when an older kplan could misread a report. Every earlier version must keep opening. */
export const REPORT_FORMAT = 1;

const stored = (apiVersion: string, kind: string, resource: string): ResourceType => ({
  apiVersion,
  kind,
  resource,
  namespaced: true,
  verbs: ['get', 'list'],
});
export const REPORTS = stored('kplan.dev/v1alpha1', 'PlanReport', 'planreports');
export const PART_TYPES = {
  ConfigMap: stored('v1', 'ConfigMap', 'configmaps'),
  Secret: stored('v1', 'Secret', 'secrets'),
};
export const PART_KEY = 'part';

/** On reports and parts alike: a digest of the cluster's kind and name, to select by, and those in full. */
export const CLUSTER_LABEL = 'kplan.dev/cluster';
export const CLUSTER_ANNOTATION = 'kplan.dev/cluster';

export const reportSpecSchema = z.object({
  profile: z.object({ kind: z.enum(['ClusterProfile', 'Profile']), name: z.string() }),
  cluster: z.object({ kind: z.string(), name: z.string() }),
});

const bodySchema = z.object({
  /** `release/<namespace>/<name>`, `resources`, or `local`. */
  name: z.string(),
  kind: z.enum(['ConfigMap', 'Secret']),
  /** Joined in this order, they are a gzipped plan. */
  parts: z.array(z.object({ name: z.string(), digest: z.string() })),
});

export const reportStatusSchema = z.object({
  formatVersion: z.number(),
  plannedAt: z.string(),
  /** By then a running controller will have planned again. */
  staleAfter: z.string(),
  profileUid: z.string(),
  profileGeneration: z.number(),
  /** The ConfigMaps and Secrets that the profile read. No `resourceVersion` for an optional one that was absent. */
  inputs: z
    .array(
      z.object({ kind: z.string(), namespace: z.string(), name: z.string(), resourceVersion: z.string().optional() }),
    )
    .default([]),
  bodies: z.array(bodySchema),
});

export type ReportSpec = z.infer<typeof reportSpecSchema>;
export type ReportStatus = z.infer<typeof reportStatusSchema>;
export type Body = z.infer<typeof bodySchema>;

export function digestOf(content: Uint8Array | string): string {
  return `sha256:${createHash('sha256').update(content).digest('hex')}`;
}

export function shortDigest(text: string): string {
  return digestOf(text).slice(-20);
}

export function clusterLabelOf({ kind, name }: ReportSpec['cluster']): string {
  return shortDigest(`${kind}/${name}`);
}

/** Selects one cluster's reports and their parts. */
export function clusterSelectorOf(cluster: ReportSpec['cluster']): string {
  return `${CLUSTER_LABEL}=${clusterLabelOf(cluster)}`;
}

/** As Sveltos names its ClusterReports, with a digest where that name would be too long or could be another's. */
export function reportNameOf({ profile, cluster }: ReportSpec): string {
  const type = clusterTypeOf(cluster);
  const name = `${profile.kind === 'Profile' ? 'p--' : ''}${profile.name}--${type}--${cluster.name}`;
  if (name.length <= 253 && !`${profile.name} ${cluster.name}`.includes('--')) return name;
  const digest = shortDigest(JSON.stringify([profile.kind, profile.name, type, cluster.name]));
  return `${name.slice(0, 200).replace(/\.$/, '')}-${digest}`;
}
