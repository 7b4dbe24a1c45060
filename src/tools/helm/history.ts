import type { Cluster, ResourceType } from '../../cluster/cluster.js';
import type { Environment } from '../../host/host.js';
import type { Session } from '../../intent/tool.js';
import { KplanError } from '../../objects/errors.js';
import type { KubeObject } from '../../objects/object.js';
import { decodeRecord, type ReleaseRecord } from './record.js';

export interface Revision {
  readonly number: number;
  readonly status: string;
  /** Fetches the record, which can be a megabyte. */
  read(): Promise<ReleaseRecord>;
}

export interface History {
  /** Oldest first. Empty if there is no such release. */
  readonly revisions: readonly Revision[];
  readonly last: Revision | undefined;
  /** What an upgrade starts from: the newest deployed revision, or failing that a last one that failed. */
  readonly baseline: Revision | undefined;
}

export function storageType(env: Environment): ResourceType {
  const driver = env.HELM_DRIVER || 'secret';
  const core = { apiVersion: 'v1', namespaced: true, verbs: ['get', 'list', 'create'] };
  if (/^secrets?$/.test(driver)) return { ...core, kind: 'Secret', resource: 'secrets' };
  if (/^configmaps?$/.test(driver)) return { ...core, kind: 'ConfigMap', resource: 'configmaps' };
  throw new KplanError('unsupported-driver', `kplan cannot read releases stored with HELM_DRIVER=${driver}`, {
    hint: 'It reads the secret and configmap drivers.',
  });
}

/** Of the release of this name in a session. */
export function historyIn(
  name: string,
  session: Session,
  options?: { readonly needsBaseline: boolean },
): Promise<History> {
  const { cluster, host, storageNamespace: namespace = cluster.namespace } = session;
  return readHistory({ name, namespace }, cluster, host.env, options);
}

export async function readHistory(
  release: { readonly name: string; readonly namespace: string },
  cluster: Cluster,
  env: Environment,
  { needsBaseline = false } = {},
): Promise<History> {
  const type = storageType(env);
  const labelSelector = `owner=helm,name=${release.name}`;
  const { namespace } = release;
  const [holders, deployed] = await Promise.all([
    cluster.list(type, { namespace, labelSelector, metadataOnly: true }),
    // This is nearly always the baseline, and reading it now saves a round trip.
    needsBaseline ? cluster.list(type, { namespace, labelSelector: `${labelSelector},status=deployed` }) : [],
  ]);
  return historyFrom(holders, { type, cluster, deployed });
}

interface Storage {
  readonly type: ResourceType;
  readonly cluster: Cluster;
  /** Those that have been read whole already. */
  readonly deployed?: readonly KubeObject[];
}

/** From the metadata of the objects that hold one release's revisions. */
export function historyFrom(holders: readonly KubeObject[], { type, cluster, deployed = [] }: Storage): History {
  const revisions = holders
    .map(({ metadata }): Revision => {
      let record: Promise<ReleaseRecord> | undefined;
      const fetch = async (): Promise<ReleaseRecord> => {
        const holder =
          deployed.find((whole) => whole.metadata.name === metadata.name) ?? (await cluster.get(type, metadata));
        if (holder) return decodeRecord(holder);
        throw new KplanError('changed-while-planning', `the record ${metadata.name} went while it was being read`, {
          hint: 'Plan again once the other Helm command has finished.',
        });
      };
      return {
        number: Number(metadata.labels?.version),
        status: metadata.labels?.status ?? 'unknown',
        read: () => (record ??= fetch()),
      };
    })
    .sort((a, b) => a.number - b.number);
  return { revisions, last: revisions.at(-1), baseline: baselineAmong(revisions) };
}

function baselineAmong(revisions: readonly Revision[]): Revision | undefined {
  const last = revisions.at(-1);
  if (!last || last.status === 'uninstalled') return undefined;
  const deployed = revisions.findLast(({ status }) => status === 'deployed');
  return deployed ?? (['failed', 'superseded'].includes(last.status) ? last : undefined);
}
