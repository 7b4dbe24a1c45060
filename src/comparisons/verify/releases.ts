// Whether Helm's records are as the plan said.
import type { Session } from '../../intent/tool.js';
import { differences } from '../../objects/differences.js';
import { equal, type Json } from '../../objects/json.js';
import { formatPath, valueAt } from '../../objects/path.js';
import type { DepartingField, Release, ReleaseState } from '../../plan/types.js';
import type { Masker } from '../../secrets/mask.js';
import { readHistory } from '../../tools/helm/history.js';
import { idOf, manifestReader } from '../../tools/helm/manifest.js';
import { releaseState, type ReleaseRecord } from '../../tools/helm/record.js';
import { secretsBehind, storedRevision } from '../../tools/helm/secrets.js';
import type { Finding } from '../findings.js';
import { placeholdersIn } from '../placeholders.js';
import { asPlanned } from './overlay.js';

export interface ReadRelease {
  readonly planned: Release;
  /** The last revision. Undefined if the release is not installed. */
  readonly record: ReleaseRecord | undefined;
  readonly secrets: readonly string[];
}

export function readReleases(releases: readonly Release[], session: Session): Promise<ReadRelease[]> {
  const read = async (planned: Release): Promise<ReadRelease> => {
    const { last } = await readHistory(
      { ...planned, namespace: planned.storageNamespace ?? planned.namespace },
      session.cluster,
      session.host.env,
    );
    const record = last?.status === 'uninstalled' ? undefined : await last?.read();
    const own = { ...session, cluster: { ...session.cluster, namespace: planned.namespace } };
    return {
      planned,
      record,
      secrets: await secretsBehind(record ? [storedRevision(record, manifestReader())] : [], own),
    };
  };
  return Promise.all(releases.filter(({ action }) => action !== 'conflict').map(read));
}

export function releaseFindings({ planned, record }: ReadRelease, masker: Masker): Finding {
  const expected = planned.action === 'none' ? planned.before : planned.after;
  const fields = expected && record ? fieldsOf(expected, releaseState(record), masker) : [];
  const message =
    statusMessage(planned, expected, record) ?? (fields.length > 0 ? 'it is not the planned one' : undefined);
  return {
    ...(message && { departure: { release: idOf(planned), message, fields } }),
    uncheckedFields: placeholdersIn(expected?.values),
  };
}

/** A later revision with the planned content is a second try that went well. */
function statusMessage(
  { action }: Release,
  expected: ReleaseState | null,
  record: ReleaseRecord | undefined,
): string | undefined {
  if (!expected) return record && 'it is still installed';
  if (!record) return 'it is not installed';
  if (action === 'none') return undefined;
  if (record.status !== 'deployed') return `its last revision, ${record.revision}, is ${record.status}`;
  return record.revision < expected.revision ? `it is still at revision ${record.revision}` : undefined;
}

function fieldsOf(expected: ReleaseState, found: ReleaseState, masker: Masker): DepartingField[] {
  const substanceOf = ({ chart, version, values }: ReleaseState): Json => ({ chart, version, values });
  const values = asPlanned(expected.values, found.values);
  const [, masked] = masker.values(values, values);
  return differences(substanceOf(expected), substanceOf({ ...found, values: masked }))
    .filter(({ path, before }) => before === undefined || !equal(before, valueAt({ values }, path)))
    .map(({ path, before, after }) => ({ path: formatPath(path), expected: before, found: after }));
}
