// The server's answer to a dry run, as a verdict.
import type { DryRunResult, Status } from '../cluster/cluster.js';
import { isAside, type Step } from '../intent/step.js';
import { sharingWith } from '../objects/json.js';
import { describeRef, type KubeObject, type Ref } from '../objects/object.js';
import { problemOf } from '../plan/problems.js';
import { estimateIn, type StepContext } from './context.js';
import { isRefused, withProblems, type Verdict } from './prediction.js';
import {
  lacksNamespace,
  lacksPermission,
  problemsOfRefusal,
  problemsOfWarnings,
  refusesDryRun,
  webhookIsDown,
  wouldEscalate,
} from './refusals.js';
import { ownRequest } from './requests.js';
import { movesServerSide } from './server-side-move.js';
import type { View } from './view.js';
import { lasting } from './written.js';

export const FORBIDDEN = { unverified: 'no permission for a dry run', isDryRunForbidden: true };

export async function unverified(step: Step, reason: string, context: StepContext): Promise<Verdict> {
  return { ...(await estimateIn(step, context)), unverified: reason };
}

export function accepted(step: Step, result: Extract<DryRunResult, { accepted: true }>): Verdict {
  // Most of a large object stays as it is, and all that follows compares the two.
  const predicted = sharingWith(result.object, step.live);
  return { predicted, evidence: 'emulated', problems: problemsOfWarnings(step, result.warnings) };
}

export async function refused(step: Step, status: Status, context: StepContext): Promise<Verdict> {
  if (lacksPermission(status)) return { ...(await estimateIn(step, context)), ...FORBIDDEN };
  if (wouldEscalate(status)) return { ...(await estimateIn(step, context)), ...FORBIDDEN, escalation: status.message };
  if (refusesDryRun(status)) return unverified(step, status.message, context);
  const needed = await comingAndMissed(status, context.view);
  if (needed) return unverified(step, `it needs ${describeRef(needed)}, which this command creates`, context);
  const { predicted } = await estimateIn(step, context);
  const problems = problemsOfRefusal(step, status, predicted);
  return {
    predicted,
    evidence: 'server',
    problems: [...problems, ...(await behindConflict(step, status, predicted, context))],
  };
}

/** The object that the server did not find, where an earlier step creates it. */
async function comingAndMissed(status: Status, view: View): Promise<Ref | undefined> {
  const isMissing = /not found|no \w+ with name/i.test(status.message);
  if (!isMissing || lacksNamespace(status) || webhookIsDown(status)) return undefined;
  const named = await view.named(status.message.split(/[\s"'/]+/));
  return named.find((written) => !written.stored && lasting(written))?.ref;
}

/** A conflict hides whatever else is wrong with the object, so ask again with force. */
async function behindConflict(
  step: Step,
  status: Status,
  asked: KubeObject | null,
  { cluster, earlier }: StepContext,
): Promise<Verdict['problems']> {
  const { type, write } = step;
  if (status.code !== 409 || write.mechanism !== 'apply' || write.force || !type) return [];
  if (earlier || movesServerSide(step)) return [];
  const forced = await cluster.dryRun({ ...ownRequest({ ...step, type }), force: true });
  return forced.accepted || forced.status.code === 409 ? [] : problemsOfRefusal(step, forced.status, asked);
}

/** The verdict on a creation, as that on a deletion followed by it. */
export function asRecreation<V extends Verdict>(step: Step, creation: V): V {
  if (!isRefused(creation) || creation.leftHalfway) return { ...creation, recreated: true };
  const fate = step.restoresOnFailure ? 'be created again as it was' : 'not come back';
  const message = `it will be deleted before the new one is refused, and will ${fate}`;
  const loss = isAside(step) ? [] : [problemOf('deleted-before-refusal', message, { object: step.ref })];
  return {
    ...withProblems(creation, loss),
    predicted: step.restoresOnFailure ? step.live : null,
    recreated: true,
    leftHalfway: true,
  };
}
