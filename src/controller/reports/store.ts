import type { Cluster } from '../../cluster/cluster.js';
import { equal, getIn, listAt, stringAt, type Json, type JsonObject } from '../../objects/json.js';
import { keyOf, keyOfObject, type KubeObject } from '../../objects/object.js';
import { bytesAt } from '../../objects/secret.js';
import type { PlannedProfile } from '../../orchestrators/sveltos/targets/plan-member.js';
import type { Mode } from '../../plan/types.js';
import type { Api } from '../api.js';
import type { Metrics } from '../metrics.js';
import { packBodies, type BodyPart, type PackedBody } from './bodies.js';
import {
  CLUSTER_ANNOTATION,
  CLUSTER_LABEL,
  clusterLabelOf,
  clusterSelectorOf,
  PART_KEY,
  PART_TYPES,
  reportNameOf,
  REPORTS,
  type ReportSpec,
} from './format.js';
import { statusOf, type Timing } from './status.js';

/** Where one cluster's reports are kept. Only one worker at a time uses a cluster's store. */
export interface ReportStore {
  readonly namespace: string;
  readonly cluster: ReportSpec['cluster'];
  readonly reader: Cluster;
  readonly api: Api;
  readonly metrics: Metrics;
  readonly signal: AbortSignal;
}

function queryOf({ namespace, cluster }: ReportStore): { namespace: string; labelSelector: string } {
  return { namespace, labelSelector: clusterSelectorOf(cluster) };
}

function metadataFor(name: string, owner: KubeObject, { cluster }: ReportStore): JsonObject {
  const { apiVersion, kind, metadata } = owner;
  return {
    name,
    labels: { 'app.kubernetes.io/managed-by': 'kplan', [CLUSTER_LABEL]: clusterLabelOf(cluster) },
    annotations: { [CLUSTER_ANNOTATION]: `${cluster.kind}/${cluster.name}` },
    ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }],
  };
}

/**
 * Writes the parts, then points the report at them in one write: a reader sees the old plan or the new, and a crash
 * leaves only parts that nothing points to, which `sweep` removes.
 */
export async function storeReport(
  planned: PlannedProfile,
  about: Timing & { readonly mode: Mode },
  store: ReportStore,
): Promise<void> {
  const { api, namespace, cluster, signal } = store;
  const { profile } = planned;
  const spec = { profile: { kind: profile.kind, name: profile.name }, cluster };
  const name = reportNameOf(spec);
  const kind = planned.inputs.some((input) => input.kind === 'Secret') ? 'Secret' : 'ConfigMap';
  const bodies = await packBodies(planned.targets, { name, kind, mode: about.mode });

  // The report comes first, as yet without a status, because its parts name it as their owner.
  const body = {
    apiVersion: REPORTS.apiVersion,
    kind: REPORTS.kind,
    metadata: metadataFor(name, profile.object, store),
    spec,
  };
  const report = await ensure({ type: REPORTS, name, body }, (found) => equal(found.spec, spec), store);
  for (const packed of bodies) for (const part of packed.parts) await storePart(part, packed.kind, report, store);
  // The resourceVersion in `report` stops a leader that has been replaced from writing over its successor.
  const status = statusOf(planned, bodies, about, report);
  await api.send(
    { method: 'PUT', type: REPORTS, namespace, name, subresource: 'status', body: { ...report, status } },
    signal,
  );
}

async function storePart(
  { name, digest, bytes }: BodyPart,
  kind: PackedBody['kind'],
  report: KubeObject,
  store: ReportStore,
): Promise<void> {
  const metadata = metadataFor(name, report, store);
  const content = { [PART_KEY]: bytes.toString('base64') };
  const body = {
    apiVersion: 'v1',
    kind,
    metadata: { ...metadata, annotations: { ...(metadata.annotations as JsonObject), 'kplan.dev/digest': digest } },
    ...(kind === 'Secret' ? { type: 'kplan.dev/report-part', data: content } : { binaryData: content }),
  };
  await ensure({ type: PART_TYPES[kind], name, body }, (found) => !!bytesAt(found, PART_KEY)?.equals(bytes), store);
}

/** Leaves an object alone if it is intact and has its owner; otherwise makes it anew. */
async function ensure(
  wanted: { readonly type: typeof REPORTS; readonly name: string; readonly body: JsonObject },
  isIntact: (found: KubeObject) => boolean,
  store: ReportStore,
): Promise<KubeObject> {
  const { api, reader, namespace, signal, metrics } = store;
  const { type, name, body } = wanted;
  const found = await reader.get(type, { namespace, name });
  const same = (...keys: (string | number)[]): boolean => getIn(found, keys) === getIn(body, keys);
  const isOurs = same('metadata', 'ownerReferences', 0, 'uid') && same('metadata', 'labels', CLUSTER_LABEL);
  if (found && isOurs && isIntact(found)) return found;
  if (found) await remove(found, store);
  const created = await api.send({ method: 'POST', type, namespace, body }, signal);
  if (type !== REPORTS) metrics.parts.inc({ verb: 'write' });
  return created as KubeObject;
}

/** Removes the cluster's reports other than `kept`, and then every part that no report points to. */
export async function sweep(kept: ReadonlySet<string>, store: ReportStore): Promise<void> {
  const { reader, namespace } = store;
  // Parts are listed before the reports are read: one that a report points to by then is never taken for a leftover.
  const parts = await Promise.all(
    Object.values(PART_TYPES).map((type) => reader.list(type, { ...queryOf(store), metadataOnly: true })),
  );
  const reports = await reader.list(REPORTS, queryOf(store));
  for (const report of reports) if (!kept.has(report.metadata.name)) await remove(report, store);
  const used = reports
    .filter(({ metadata }) => kept.has(metadata.name))
    .flatMap((report) => listAt(report, 'status', 'bodies'))
    .flatMap((body) => partKeysOf(body, namespace));
  for (const part of parts.flat()) if (!used.includes(keyOfObject(part))) await remove(part, store);
}

function partKeysOf(body: Json, namespace: string): string[] {
  const kind = stringAt(body, 'kind') ?? '';
  const names = listAt(body, 'parts').map((part) => stringAt(part, 'name') ?? '');
  return names.map((name) => keyOf({ apiVersion: 'v1', kind, namespace, name }));
}

async function remove(
  { kind, metadata: { name, uid } }: KubeObject,
  { api, namespace, signal, metrics }: ReportStore,
): Promise<void> {
  const type = kind === 'ConfigMap' || kind === 'Secret' ? PART_TYPES[kind] : REPORTS;
  await api.send({ method: 'DELETE', type, namespace, name, body: { preconditions: { uid } } }, signal);
  if (type !== REPORTS) metrics.parts.inc({ verb: 'delete' });
}
