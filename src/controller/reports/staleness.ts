import { unlessForbidden } from '../../cluster/forbidden.js';
import { isDryRun } from '../../fleet/candidates.js';
import { describeRef } from '../../objects/object.js';
import type { Problem } from '../../plan/types.js';
import type { Management } from '../../tools/sveltos/management.js';
import { PROFILE_GROUP } from '../../tools/sveltos/profile.js';
import type { ReportSpec, ReportStatus } from './format.js';

export interface Dated {
  readonly namespace: string;
  readonly spec: ReportSpec;
  readonly status: ReportStatus;
}

/** A warning if the report may no longer be what a new plan would say. What the reader may not see goes unchecked. */
export async function stalenessOf(report: Dated, management: Management, now: Date): Promise<Problem[]> {
  const { plannedAt, staleAfter } = report.status;
  const reason =
    (await profileChange(report, management)) ??
    (await inputChange(report, management)) ??
    (now > new Date(staleAfter) ? 'the controller has not renewed it' : undefined);
  if (!reason) return [];
  return [
    {
      severity: 'warning',
      code: 'report-stale',
      message: `this report is stale: it was planned at ${plannedAt}, and ${reason} since`,
      hint: 'Check that the controller is running. `--template` plans on the spot instead.',
    },
  ];
}

async function profileChange({ namespace, spec, status }: Dated, management: Management): Promise<string | undefined> {
  const profile = await unlessForbidden(
    management.get({ apiVersion: `${PROFILE_GROUP}/v1beta1`, namespace, ...spec.profile }),
  );
  if (profile === undefined) return undefined;
  if (!profile || profile.metadata.uid !== status.profileUid) return 'the profile has been deleted';
  if (!isDryRun(profile)) return 'the profile has left DryRun mode';
  return profile.metadata.generation === status.profileGeneration ? undefined : 'the profile has changed';
}

async function inputChange({ status }: Dated, management: Management): Promise<string | undefined> {
  const changes = status.inputs.map(async ({ resourceVersion, ...name }) => {
    const ref = { apiVersion: 'v1', ...name };
    const object = await unlessForbidden(management.get(ref));
    return object === undefined || object?.metadata.resourceVersion === resourceVersion
      ? undefined
      : `${describeRef(ref)} has changed`;
  });
  return (await Promise.all(changes)).find(Boolean);
}
