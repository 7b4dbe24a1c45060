// What the files of a pull request make of the management cluster.
import type { Cluster } from '../../../cluster/cluster.js';
import {
  managementOf,
  NO_MANAGEMENT,
  withoutObjects,
  withStandIns,
  type Management,
} from '../../../fleet/management.js';
import { readStandIns } from '../../../fleet/stand-ins.js';
import type { Host } from '../../../host/host.js';
import { KplanError } from '../../../objects/errors.js';
import type { Manifest } from '../../../objects/manifests.js';
import { keyOfObject, type KubeObject } from '../../../objects/object.js';
import { readAtRevisionToo, type InputReader } from '../../../sources/git-revision.js';
import { checkProfileGroup } from '../model/profile.js';
import type { Proposal } from './candidates.js';

export interface ProposalRequest {
  /** Files and folders whose objects stand in for the management cluster's. */
  readonly files: readonly string[];
  /** A Git revision of those files. */
  readonly base?: string;
}

interface ProposedManagement {
  /** Undefined without files. */
  readonly proposal: Proposal | undefined;
  readonly before: Management;
  readonly after: Management;
}

/** Without a management cluster, the files at their base revision stand for what is deployed. */
export async function readProposal(
  { files: inputs, base }: ProposalRequest,
  cluster: Cluster | undefined,
  host: Host,
): Promise<ProposedManagement> {
  const live = cluster ? managementOf(cluster) : NO_MANAGEMENT;
  if (inputs.length === 0) return { proposal: undefined, before: live, after: live };
  const scopes = { namespace: cluster?.namespace ?? 'default', clusterScoped: ['ClusterProfile', 'ClusterSet'] };
  const read: InputReader<Manifest[]> = (paths, place) => readStandIns(paths, scopes, place);
  const { current: files, former } =
    base === undefined
      ? { current: await read(inputs, host), former: [] }
      : await readAtRevisionToo(inputs, base, read, host);
  if (files.length + former.length === 0) {
    throw new KplanError('no-objects', `${inputs.join(', ')}: holds no objects`, {
      hint: 'Pass profiles, ConfigMaps and Secrets.',
    });
  }
  files.forEach(checkProfileGroup);

  const objectsOf = (manifests: readonly Manifest[]): KubeObject[] => manifests.map(({ object }) => object);
  const kept = new Set(objectsOf(files).map(keyOfObject));
  const deleted = new Set(
    objectsOf(former)
      .map(keyOfObject)
      .filter((key) => !kept.has(key)),
  );
  return {
    proposal: { files, deleted },
    before: cluster ? live : withStandIns(live, objectsOf(former)),
    after: withStandIns(withoutObjects(live, deleted), objectsOf(files)),
  };
}
