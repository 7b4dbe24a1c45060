// One step's verdict from the server, or the nearest thing to it.
import { creationOf, type Step } from '../intent/step.js';
import { changesRulesFor } from '../merge/structural.js';
import { differences } from '../objects/differences.js';
import { equal, removeIn, setIn } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { asksForFreedPort } from './allocations.js';
import { accepted, asRecreation, FORBIDDEN, refused, unverified } from './answers.js';
import { estimateIn, redefinitionOf, type Redefinition, type StepContext } from './context.js';
import { createAsSubstitute, inSubstituteNamespace, lacksComingNamespace, updateAsWhole } from './emulation.js';
import { estimate } from './estimate.js';
import { doubted, isRefused, type Verdict } from './prediction.js';
import { lacksPermission } from './refusals.js';
import { ownRequest, replacement, type Sendable } from './requests.js';
import { dryRunMove, movesServerSide } from './server-side-move.js';
import { checkFreshness } from './staleness.js';

const NEW_DEFINITION = 'its definition comes or changes with this command';
const DEPENDS_ON_SCHEMA = ['unknown-field', 'unknown-field-dropped', 'invalid-object', 'field-conflict'];

export async function verify(step: Step, context: StepContext): Promise<Verdict> {
  const { type } = step;
  if (!type) return unverified(step, NEW_DEFINITION, context);
  const verdict = await ask({ ...step, type }, context);
  const redefinition = await redefinitionOf(step.ref, context.view);
  if (!redefinition) return verdict;
  return underNewSchema(verdict.recreated ? creationOf(step) : step, verdict, redefinition);
}

/** The step's own request tells only where the server holds the object as the step will find it. */
function ask(step: Sendable, context: StepContext): Promise<Verdict> {
  const { earlier } = context;
  if (step.write.mechanism === 'recreate') return recreate(step, context);
  if (!earlier) return send(step, context);
  if (!step.live) return create(step, earlier.stored, context);
  return updateAsWhole(step, earlier.isAnew ? null : earlier.stored, context);
}

async function send(step: Sendable, context: StepContext): Promise<Verdict> {
  const { cluster } = context;
  const moves = movesServerSide(step);
  const result = await (moves ? dryRunMove(step, cluster) : cluster.dryRun(ownRequest(step)));
  await checkFreshness(step, result, cluster);
  if (result.accepted) return { ...accepted(step, result), evidence: moves ? 'emulated' : 'server' };

  const { status } = result;
  if (await lacksComingNamespace(step, status, context)) return inSubstituteNamespace(step, context);
  if (await asksForFreedPort(step, status, context.view)) {
    return step.live ? updateAsWhole(step, step.live, context) : createAsSubstitute(step, null, context);
  }
  if (step.recreateIfInvalid && step.live && status.code === 422) return recreate(step, context);
  return refused(step, status, context);
}

async function recreate(step: Sendable, context: StepContext): Promise<Verdict> {
  const stored = context.earlier ? context.earlier.stored : step.live;
  const verdict = await create(creationOf(step), stored, context);
  return step.live ? asRecreation(step, verdict) : verdict;
}

/** `stored` is the object of that name which the server holds now, and which will have gone. */
function create(step: Sendable, stored: KubeObject | null, context: StepContext): Promise<Verdict> {
  return stored ? createAsSubstitute(step, stored, context) : send(step, context);
}

/** The server still has the old schema. Its verdict stands where the new one makes no difference to this object. */
function underNewSchema(step: Step, verdict: Verdict, { before, after }: Redefinition): Verdict {
  if (verdict.leftHalfway) return verdict;
  const underOld = estimate(step, before);
  const underNew = estimate(step, after);
  const doubt = { unverified: NEW_DEFINITION, recreated: verdict.recreated };
  const fitsBoth = before !== undefined && !isRefused(underOld) && !isRefused(underNew);
  if (fitsBoth && equal(underOld.predicted, underNew.predicted)) {
    if (!changesRulesFor(underNew.predicted, before, after)) return verdict;
    // A rule that is not checked locally may be just what the new definition adds, or relaxes.
    return doubted(verdict, NEW_DEFINITION, ({ code }) => code === 'invalid-object' || code === 'immutable-field');
  }
  const standing = verdict.problems.filter(({ code }) => !DEPENDS_ON_SCHEMA.includes(code));
  const problems = [...standing, ...underNew.problems];
  if (isRefused(verdict) || !verdict.predicted) return { ...underNew, problems, ...doubt };
  // The server's answer has what admission adds. What the new schema does otherwise is laid over that.
  const predicted = differences(underOld.predicted, underNew.predicted).reduce(
    (object, { beforeKeys = [], afterKeys, after: value }) =>
      afterKeys && value !== undefined ? setIn(object, afterKeys, value) : removeIn(object, beforeKeys),
    verdict.predicted,
  );
  return { predicted, evidence: 'emulated', problems, ...doubt };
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
