// One step's verdict from the server, or the nearest thing to it.
import type { Cluster, DryRunResult, Status } from '../cluster/cluster.js';
import { isAside, type Step } from '../intent/step.js';
import { differences } from '../objects/differences.js';
import { equal, removeIn, setIn } from '../objects/json.js';
import { describeRef, type KubeObject } from '../objects/object.js';
import { asWarning, problemOf } from '../plan/problems.js';
import { estimate } from './estimate.js';
import { isRefused, type Verdict } from './prediction.js';
import {
  isMalformed,
  lacksNamespace,
  lacksPermission,
  problemsOfRefusal,
  problemsOfWarnings,
  refusesDryRun,
  webhookIsDown,
} from './refusals.js';
import { dryRunSubstitute, ownRequest, replacement, type Sendable } from './requests.js';
import { dryRunMove, movesServerSide } from './server-side-move.js';
import { checkFreshness } from './staleness.js';
import type { Redefinition, Surroundings } from './surroundings.js';

const FORBIDDEN = { unverified: 'no permission for a dry run', isDryRunForbidden: true };
const NEW_DEFINITION = 'its definition comes or changes with this command';
const DEPENDS_ON_SCHEMA = ['unknown-field', 'unknown-field-dropped', 'invalid-object', 'field-conflict'];
const SUBSTITUTE_NAMESPACE = 'default';

export interface StepContext {
  readonly cluster: Cluster;
  readonly surroundings: Surroundings;
}

export async function estimateIn(step: Step, { cluster, surroundings }: StepContext): Promise<Verdict> {
  const isMerged = step.write.mechanism !== 'none' && step.write.mechanism !== 'delete';
  const schema =
    surroundings.redefinition?.after ??
    (isMerged && step.type ? (await cluster.schemaOf(step.type))?.schema : undefined);
  return estimate(step, schema);
}

async function unverified(step: Step, reason: string, context: StepContext): Promise<Verdict> {
  return { ...(await estimateIn(step, context)), unverified: reason };
}

export async function verify(step: Step, context: StepContext): Promise<Verdict> {
  const { type, write } = step;
  if (!type) return unverified(step, NEW_DEFINITION, context);
  const sendable = { ...step, type };
  if (write.mechanism === 'recreate') return recreate(sendable, context);
  const { redefinition } = context.surroundings;
  return redefinition ? underNewSchema(sendable, redefinition, context) : send(sendable, context);
}

async function send(step: Sendable, context: StepContext): Promise<Verdict> {
  const { cluster, surroundings } = context;
  const moves = movesServerSide(step);
  const result = await (moves ? dryRunMove(step, cluster) : cluster.dryRun(ownRequest(step)));
  await checkFreshness(step, result, cluster);
  if (result.accepted) return { ...accepted(step, result), evidence: moves ? 'emulated' : 'server' };

  const { status } = result;
  const namespace = { apiVersion: 'v1', kind: 'Namespace', name: step.ref.namespace ?? '' };
  if (lacksNamespace(status) && surroundings.creates(namespace)) return inSubstituteNamespace(step, context);
  if (step.recreateIfInvalid && step.live && status.code === 422) return recreate(step, context);
  return refused(step, status, context);
}

function accepted(step: Step, result: Extract<DryRunResult, { accepted: true }>): Verdict {
  return { predicted: result.object, evidence: 'emulated', problems: problemsOfWarnings(step, result.warnings) };
}

async function refused(step: Step, status: Status, context: StepContext): Promise<Verdict> {
  if (lacksPermission(status)) return { ...(await estimateIn(step, context)), ...FORBIDDEN };
  if (refusesDryRun(status)) return unverified(step, status.message, context);
  const isMissing = /not found|no \w+ with name/i.test(status.message) && !lacksNamespace(status);
  const [needed] = isMissing ? context.surroundings.createdAndNamedIn(status.message) : [];
  if (needed && !webhookIsDown(status)) {
    return unverified(step, `it needs ${describeRef(needed)}, which this command creates`, context);
  }
  const { predicted } = await estimateIn(step, context);
  const problems = problemsOfRefusal(step, status, predicted);
  return {
    predicted,
    evidence: 'server',
    problems: [...problems, ...(await behindConflict(step, status, predicted, context))],
  };
}

/** A conflict hides whatever else is wrong with the object, so ask again with force. */
async function behindConflict(
  step: Step,
  status: Status,
  asked: KubeObject | null,
  { cluster }: StepContext,
): Promise<Verdict['problems']> {
  const { type, write } = step;
  if (status.code !== 409 || write.mechanism !== 'apply' || write.force || !type || movesServerSide(step)) return [];
  const forced = await cluster.dryRun({ ...ownRequest({ ...step, type }), force: true });
  return forced.accepted || forced.status.code === 409 ? [] : problemsOfRefusal(step, forced.status, asked);
}

async function inSubstituteNamespace(step: Sendable, context: StepContext): Promise<Verdict> {
  const reason = `its namespace comes with this command, so it was checked in "${SUBSTITUTE_NAMESPACE}"`;
  const ask = (rename: boolean): Promise<DryRunResult> =>
    dryRunSubstitute(step, { namespace: SUBSTITUTE_NAMESPACE, rename }, context.cluster);
  const first = await ask(false);
  // An object of that name may be there already, and must not colour the answer.
  const metNamesake = first.accepted
    ? Boolean(first.object.metadata.resourceVersion)
    : [409, 422].includes(first.status.code);
  const result = metNamesake ? await ask(true) : first;
  if (result.accepted) return { ...accepted(step, result), unverified: reason };
  if (!isMalformed(result.status)) return unverified(step, 'its namespace comes with this command', context);
  return { ...(await refused(step, result.status, context)), evidence: 'emulated' };
}

async function recreate(step: Sendable, context: StepContext): Promise<Verdict> {
  const creation: Sendable = {
    ...step,
    live: null,
    submitted: step.recreatedAs ?? step.submitted,
    write: step.write.mechanism === 'apply' ? step.write : { mechanism: 'create' },
  };
  if (!step.live) return send(creation, context);
  const result = await dryRunSubstitute(creation, { rename: true }, context.cluster);
  if (result.accepted) return { ...accepted(step, result), recreated: true };
  const isInTheWay = /already (exists|allocated)|exceeded quota/.test(result.status.message);
  const verdict = isInTheWay
    ? await unverified(creation, 'it cannot be dry-run while the old object stands', context)
    : await refused(creation, result.status, context);
  return asRecreation(step, verdict);
}

/** The verdict on a creation, as that on a deletion followed by it. */
export function asRecreation(step: Step, creation: Verdict): Verdict {
  if (!isRefused(creation) || isAside(step)) return { ...creation, recreated: true };
  const fate = step.restoresOnFailure ? 'be created again as it was' : 'not come back';
  const message = `it will be deleted before the new one is refused, and will ${fate}`;
  const problems = [...creation.problems, problemOf('deleted-before-refusal', message, { object: step.ref })];
  return {
    ...creation,
    problems,
    predicted: step.restoresOnFailure ? step.live : null,
    recreated: true,
    leftHalfway: true,
  };
}

/** The server still has the old schema. Its answer stands where the new one makes no difference to this object. */
async function underNewSchema(step: Sendable, { before, after }: Redefinition, context: StepContext): Promise<Verdict> {
  const underOld = estimate(step, before);
  const underNew = estimate(step, after);
  if (before && equal(underOld.predicted, underNew.predicted) && !isRefused(underOld) && !isRefused(underNew)) {
    const verdict = await send(step, context);
    // A rule that is not checked locally may be just what the new definition relaxes.
    if (!verdict.problems.some(({ code }) => code === 'invalid-object')) return verdict;
    const doubts = verdict.problems.map(asWarning);
    return { ...underNew, problems: doubts, unverified: NEW_DEFINITION };
  }
  const verdict = await send(step, context);
  const lasting = verdict.problems.filter(({ code }) => !DEPENDS_ON_SCHEMA.includes(code));
  const problems = [...lasting, ...underNew.problems];
  if (isRefused(verdict) || !verdict.predicted) return { ...underNew, problems, unverified: NEW_DEFINITION };
  const predicted = differences(underOld.predicted, underNew.predicted).reduce(
    (object, { beforeKeys = [], afterKeys, after: value }) =>
      afterKeys && value !== undefined ? setIn(object, afterKeys, value) : removeIn(object, beforeKeys),
    verdict.predicted,
  );
  return { predicted, evidence: 'emulated', problems, unverified: NEW_DEFINITION };
}

/** For `full` mode: the object as it would be if the manifest replaced it. The verdict is still the real request's. */
export async function asReplaced(step: Step, verdict: Verdict, context: StepContext): Promise<Verdict> {
  const { type, live, submitted } = step;
  if (!type || !live || !submitted || verdict.recreated || step.orphan) return verdict;
  const result = await context.cluster.dryRun(replacement({ ...step, type }, submitted));
  if (result.accepted) {
    return {
      ...verdict,
      predicted: result.object,
      evidence: verdict.evidence === 'local' ? 'emulated' : verdict.evidence,
    };
  }
  const { predicted } = await estimateIn({ ...step, write: { mechanism: 'replace' } }, context);
  const estimated: Verdict = { ...verdict, predicted, evidence: 'local' };
  if (verdict.unverified !== undefined) return estimated;
  if (lacksPermission(result.status)) return { ...estimated, ...FORBIDDEN };
  return { ...estimated, unverified: 'the server would not take it as a replacement' };
}
