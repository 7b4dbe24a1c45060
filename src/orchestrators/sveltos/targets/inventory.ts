import * as z from 'zod';
import type { Management } from '../../../fleet/management.js';
import { readText } from '../../../host/files.js';
import type { Host } from '../../../host/host.js';
import { checked } from '../../../objects/checked.js';
import { KplanError } from '../../../objects/errors.js';
import { getIn, isList, listAt, stringAt, type JsonObject } from '../../../objects/json.js';
import type { GroupKind, KubeObject } from '../../../objects/object.js';
import { compareText } from '../../../objects/text.js';
import { parseYaml } from '../../../objects/yaml-read.js';

export const SVELTOS_GROUP = 'lib.projectsveltos.io';
export const CLUSTER_KINDS: readonly GroupKind[] = [
  { group: SVELTOS_GROUP, kind: 'SveltosCluster' },
  { group: 'cluster.x-k8s.io', kind: 'Cluster' },
];

/** One cluster of the fleet. */
export interface Member {
  /** The SveltosCluster, or Cluster API's Cluster. */
  readonly object: KubeObject;
  /** The user's own kubeconfig context for it. Without one, it is reached by its kubeconfig Secret. */
  readonly context?: string;
}

/** Follows a member's name in the target for what its profile deploys to the management cluster. */
export const LOCAL_SUFFIX = ' (management)';

/** "namespace/name" */
export function nameOf({ metadata }: KubeObject): string {
  return `${metadata.namespace}/${metadata.name}`;
}

export async function listMembers(management: Management, namespace?: string): Promise<Member[]> {
  const lists = await Promise.all(CLUSTER_KINDS.map((kind) => management.list(kind, { namespace })));
  return lists
    .flat()
    .sort((a, b) => compareText(nameOf(a), nameOf(b)))
    .map((object) => ({ object }));
}

export function isReady(cluster: KubeObject): boolean {
  if (cluster.kind === 'SveltosCluster') return getIn(cluster, ['status', 'ready']) === true;
  const conditions = listAt(cluster, 'status', 'conditions');
  return (
    getIn(cluster, ['status', 'initialization', 'controlPlaneInitialized']) === true ||
    getIn(cluster, ['status', 'controlPlaneReady']) === true ||
    conditions.some(
      (item) => stringAt(item, 'type') === 'ControlPlaneInitialized' && stringAt(item, 'status') === 'True',
    )
  );
}

export function isPaused(cluster: KubeObject): boolean {
  return getIn(cluster, ['spec', 'paused']) === true;
}

const strings = z.record(z.string(), z.string()).default({});
const fileSchema = z.strictObject({
  clusters: z
    .array(
      z
        .strictObject({
          name: z.string().min(1).optional(),
          context: z.string().min(1).optional(),
          namespace: z.string().min(1).default('default'),
          labels: strings,
          annotations: strings,
          spec: z.record(z.string(), z.unknown()).default({}),
        })
        .refine(({ name, context }) => name ?? context, 'needs a name or a context'),
    )
    .min(1),
});

/** A fleet with no management cluster. Templates see each entry as a SveltosCluster that is ready. */
export async function readClustersFile(file: string, host: Pick<Host, 'cwd'>): Promise<Member[]> {
  const written = parseYaml(await readText(file, host), file) ?? {};
  const { clusters } = checked(fileSchema, isList(written) ? { clusters: written } : written, {
    code: 'invalid-clusters-file',
    where: file,
  });
  const members = clusters.map(({ context, name = context ?? '', spec, ...metadata }) => ({
    context: context ?? name,
    object: {
      apiVersion: `${SVELTOS_GROUP}/v1beta1`,
      kind: 'SveltosCluster',
      metadata: { name, ...metadata },
      spec: spec as JsonObject,
      status: { ready: true },
    },
  }));
  const seen = new Set<string>();
  for (const name of members.map(({ object }) => nameOf(object))) {
    if (seen.has(name)) {
      throw new KplanError('invalid-clusters-file', `${file}: ${name} is listed twice`, { hint: 'Rename one.' });
    }
    seen.add(name);
  }
  return members;
}
