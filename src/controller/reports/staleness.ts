import { optionalReads } from '../../cluster/optional-reads.js';
import type { Management } from '../../fleet/management.js';
import { describeRef, type KubeObject, type Ref } from '../../objects/object.js';
import { PROFILE_GROUP } from '../../orchestrators/sveltos/model/profile.js';
import { isDryRun } from '../../orchestrators/sveltos/targets/candidates.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem, Unchecked } from '../../plan/types.js';
import type { ReportSpec, ReportStatus } from './format.js';

interface StoredReport {
  readonly namespace: string;
  readonly spec: ReportSpec;
  readonly status: ReportStatus;
}

/** Undefined where the reader may not see the object. */
type Get = (ref: Ref) => Promise<KubeObject | null | undefined>;

export interface Staleness {
  /** A warning, if the report may no longer be what a new plan would say. */
  readonly problems: readonly Problem[];
  readonly unchecked: readonly Unchecked[];
}

export async function stalenessOf(report: StoredReport, management: Management, now: Date): Promise<Staleness> {
  const { plannedAt, staleAfter } = report.status;
  const optional = optionalReads();
  const purpose = {
    what: 'whether the profile and what it reads have changed since this report',
    gates: ['report-stale'],
  };
  const get: Get = (ref) => optional.ifAllowed(management.get(ref), purpose);
  const reason =
    (await profileChange(report, get)) ??
    (await inputChange(report, get)) ??
    (now > new Date(staleAfter) ? 'the controller has not renewed it' : undefined);
  if (!reason) return { problems: [], unchecked: optional.unchecked() };
  const stale = problemOf('report-stale', `this report is stale: it was planned at ${plannedAt}, and ${reason} since`, {
    hint: 'Check that the controller is running. `--template` plans on the spot instead.',
  });
  return { problems: [stale], unchecked: [] };
}

async function profileChange({ namespace, spec, status }: StoredReport, get: Get): Promise<string | undefined> {
  const profile = await get({ apiVersion: `${PROFILE_GROUP}/v1beta1`, namespace, ...spec.profile });
  if (profile === undefined) return undefined;
  if (!profile || profile.metadata.uid !== status.profileUid) return 'the profile has been deleted';
  if (!isDryRun(profile)) return 'the profile has left DryRun mode';
  return profile.metadata.generation === status.profileGeneration ? undefined : 'the profile has changed';
}

async function inputChange({ status }: StoredReport, get: Get): Promise<string | undefined> {
  const changes = status.inputs.map(async ({ resourceVersion, ...name }) => {
    const ref = { apiVersion: 'v1', ...name };
    const object = await get(ref);
    return object === undefined || object?.metadata.resourceVersion === resourceVersion
      ? undefined
      : `${describeRef(ref)} has changed`;
  });
  return (await Promise.all(changes)).find(Boolean);
}
