// A release's history, cut down to what a render reads of it. Pure.
import type { ObjectRead, ResourceType } from '../../../cluster/cluster.js';
import { stringifyJson } from '../../../objects/json-text.js';
import type { KubeObject } from '../../../objects/object.js';
import { toBase64 } from '../../../objects/text.js';
import type { ReleaseName } from '../manifest.js';
import { RECORD_TYPE, recordMetadata, type ReleaseRecord } from '../record.js';

interface Upgraded {
  /** Gives the values. */
  readonly baseline: ReleaseRecord;
  /** Gives the next revision its number. */
  readonly lastRevision: number;
  /** With `--reuse-values`, the baseline also gives the chart's defaults. */
  readonly reusesDefaults: boolean;
}

/**
 * The one record that the window shows. It is deployed, since Helm would refuse to go on from a pending one. It has no
 * manifest, which Helm would spend most of its time on, and refuse for a kind that is no longer served.
 */
export function trimmedRecord(release: ReleaseName, storage: ResourceType, upgraded: Upgraded): KubeObject {
  const { name, namespace } = release;
  const { baseline, lastRevision: version, reusesDefaults } = upgraded;
  const { chart } = baseline;
  const record = {
    name,
    namespace,
    version,
    info: { status: 'deployed' },
    chart: { metadata: { name: chart.name, version: chart.version }, values: reusesDefaults ? chart.defaults : {} },
    config: baseline.values,
  };
  const encoded = toBase64(stringifyJson(record));
  const metadata = recordMetadata(release, version, 'deployed');
  const content =
    storage.kind === 'Secret'
      ? { type: RECORD_TYPE, data: { release: toBase64(encoded) } }
      : { data: { release: encoded } };
  return { apiVersion: 'v1', kind: storage.kind, metadata, ...content };
}

/** A `lookup` cannot select by label, so it is never taken for this. */
export function asksForHistory(read: ObjectRead, release: ReleaseName, storage: ResourceType): boolean {
  const labels = read.query.labelSelector?.split(',') ?? [];
  const isOfStorage = read.apiVersion === storage.apiVersion && read.resource === storage.resource;
  const isOfRelease = labels.includes('owner=helm') && labels.includes(`name=${release.name}`);
  return isOfStorage && isOfRelease && read.namespace === release.namespace;
}
