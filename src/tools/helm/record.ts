import { KplanError } from '../../objects/errors.js';
import { gunzip, isGzip } from '../../objects/gzip.js';
import { getIn, isObject, listAt, objectAt, stringAt, type Json, type JsonObject } from '../../objects/json.js';
import { parseJson } from '../../objects/json-text.js';
import type { Manifest } from '../../objects/manifests.js';
import type { KubeObject } from '../../objects/object.js';
import type { ReleaseState } from '../../plan/types.js';
import type { ManifestReader, ReleaseName } from './manifest.js';

/** Of a Secret that holds a revision. */
export const RECORD_TYPE = 'helm.sh/release.v1';

/** The name and the labels by which Helm finds the Secret or ConfigMap of a revision. */
export function recordMetadata(
  { name, namespace }: ReleaseName,
  revision: number,
  status: string,
): KubeObject['metadata'] {
  const labels = { owner: 'helm', name, status, version: String(revision) };
  return { name: `sh.helm.release.v1.${name}.v${revision}`, namespace, labels };
}

export interface ChartFile {
  readonly name: string;
  /** In base64. */
  readonly data: string;
}

/** One revision of a release: as Helm stores it, or as its dry run says that it would. */
export interface ReleaseRecord {
  readonly name: string;
  readonly revision: number;
  readonly status: string;
  readonly chart: {
    readonly name: string;
    readonly version: string;
    readonly appVersion: string | undefined;
    readonly defaults: JsonObject;
    readonly hasDependencies: boolean;
    /** Of the chart itself: a record holds nothing of subcharts. */
    readonly templates: readonly ChartFile[];
    readonly files: readonly ChartFile[];
  };
  /** The user's values. */
  readonly values: JsonObject;
  readonly manifest: string;
  /** The hooks' manifests, as one stream. */
  readonly hooks: string;
  /** Only Helm 4 records one. */
  readonly applyMethod: string | undefined;
  readonly serverSide: boolean;
}

function damaged(source: string): KplanError {
  return new KplanError('damaged-release', `${source} is not a readable Helm release record`, {
    hint: 'Check it with "helm history"; delete the record if Helm cannot read it either.',
  });
}

export function parseRecord(text: string, source: string): ReleaseRecord {
  try {
    return recordFrom(parseJson(text), source);
  } catch {
    // The parser's message quotes the text, which holds secrets.
    throw damaged(source);
  }
}

function recordFrom(record: Json, source: string): ReleaseRecord {
  const name = stringAt(record, 'name');
  const revision = getIn(record, ['version']);
  if (!isObject(record) || name === undefined || typeof revision !== 'number') throw damaged(source);
  const files = (field: string): ChartFile[] =>
    listAt(record, 'chart', field).map((file) => ({
      name: stringAt(file, 'name') ?? '',
      data: stringAt(file, 'data') ?? '',
    }));
  const hooks = listAt(record, 'hooks').map(
    (hook) => `---\n# Source: ${stringAt(hook, 'path')}\n${stringAt(hook, 'manifest') ?? ''}\n`,
  );
  return {
    name,
    revision,
    status: stringAt(record, 'info', 'status') ?? 'unknown',
    chart: {
      name: stringAt(record, 'chart', 'metadata', 'name') ?? '',
      version: stringAt(record, 'chart', 'metadata', 'version') ?? '',
      appVersion: stringAt(record, 'chart', 'metadata', 'appVersion'),
      defaults: objectAt(record, 'chart', 'values'),
      hasDependencies: listAt(record, 'chart', 'metadata', 'dependencies').length > 0,
      templates: files('templates'),
      files: files('files'),
    },
    values: objectAt(record, 'config'),
    manifest: stringAt(record, 'manifest') ?? '',
    hooks: hooks.join(''),
    applyMethod: stringAt(record, 'apply_method'),
    serverSide: record.apply_method === 'ssa',
  };
}

/** Reads the Secret or ConfigMap that holds a revision. A Secret adds a layer of base64 of its own. */
export function decodeRecord(holder: KubeObject): ReleaseRecord {
  const source = `${holder.kind} ${holder.metadata.namespace}/${holder.metadata.name}`;
  const stored = stringAt(holder, 'data', 'release') ?? '';
  const bytes = Buffer.from(
    holder.kind === 'Secret' ? Buffer.from(stored, 'base64').toString('latin1') : stored,
    'base64',
  );
  return parseRecord((isGzip(bytes) ? gunzip(bytes, source) : bytes).toString(), source);
}

export function releaseState({ chart, revision, values }: ReleaseRecord): ReleaseState {
  return {
    chart: chart.name,
    version: chart.version,
    ...(chart.appVersion && { appVersion: chart.appVersion }),
    revision,
    values,
  };
}

/** `read` is a `ManifestReader`, or its gradual twin. */
export function storedManifests<T>(
  { manifest, revision, name }: ReleaseRecord,
  read: (text: string, source: string) => T,
): T {
  return read(manifest, `revision ${revision} of ${name}`);
}

export function storedHooks({ hooks, name }: ReleaseRecord, read: ManifestReader): Manifest[] {
  return read(hooks, `the hooks of ${name}`);
}
