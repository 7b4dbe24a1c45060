// The verdict on one step, as it will be met.
import pLimit from 'p-limit';
import type { Cluster } from '../cluster/cluster.js';
import { isAside, isSent, type Step } from '../intent/step.js';
import { isBuiltIn } from '../merge/built-in.js';
import { conform } from '../merge/structural.js';
import { satisfies } from '../objects/counterpart.js';
import { contentOf, type KubeObject } from '../objects/object.js';
import { withAdmission } from './admission/admission.js';
import { withAllocations } from './allocations.js';
import { asMet } from './as-met.js';
import { estimateIn, type StepContext } from './context.js';
import { withFinalizers } from './finalizers.js';
import { checkedLocally } from './local-checks.js';
import { asPrepared, withNeeds } from './needs.js';
import { withPermissions, type Permissions } from './permissions.js';
import type { Judged, Verdict } from './prediction.js';
import { withPlaceholders } from './unknown.js';
import { asReplaced, verify } from './verify.js';
import type { Judges } from './walk.js';

/** Hears what comes of a step by itself, which may be long before the earlier steps are settled. */
export type VerdictListener = (planned: Step, judged: Judged) => void;

export interface JudgeSetting extends Omit<StepContext, 'view' | 'earlier'> {
  readonly permissions: Permissions;
  readonly onVerdict?: VerdictListener;
}

/** Above the client's own bound, so that it is never idle; but request bodies are not all built at once. */
const STEPS_AT_ONCE = 128;

export function judgeFor({ permissions, onVerdict, ...setting }: JudgeSetting): Judges['judge'] {
  // Steps start in order and wait only for earlier ones, so a full queue cannot stall.
  const limit = pLimit(STEPS_AT_ONCE);
  return async (planned, view) => {
    const { alone, context } = await limit(async () => {
      if (setting.mode !== 'three-way') permissions.askAhead(planned);
      const earlier = await view.written(planned.ref);
      const context = { ...setting, view, earlier };
      const step = earlier ? await asMet(planned, earlier, context) : planned;
      return { alone: await judgeAlone(step, context), context };
    });
    onVerdict?.(planned, alone);
    return amongEarlier(alone, context, permissions);
  };
}

async function judgeAlone(step: Step, context: StepContext): Promise<Judged> {
  const first = await verdictOn(step, context);
  const real = isSent(step) && first.evidence === 'local' ? await checkedLocally(step, first, context) : first;
  const showsReplacement = context.mode === 'full' && !isAside(step) && !context.earlier;
  const verdict = showsReplacement ? await asReplaced(step, real, context) : real;
  const doubt = 'doubt' in step.write ? step.write.doubt : undefined;
  const unverified = verdict.unverified ?? step.unverified ?? doubt;
  return { ...verdict, step, unverified, intended: await intendedBy(step, verdict, context.cluster) };
}

async function verdictOn(step: Step, context: StepContext): Promise<Verdict> {
  const { write } = step;
  if (isSent(step) && context.mode !== 'three-way') return verify(step, context);
  const isAnew = write.mechanism === 'recreate' && step.live !== null;
  const verdict = await estimateIn(isAnew ? { ...step, live: null } : step, context);
  if (write.mechanism === 'refuse') {
    return { ...verdict, predicted: step.submitted && verdict.predicted, problems: [write.problem] };
  }
  return isAnew ? { ...verdict, recreated: true } : verdict;
}

/** A dry run meets the cluster as it is now. These put right what the earlier steps change about that. */
async function amongEarlier(alone: Judged, context: StepContext, permissions: Permissions): Promise<Judged> {
  let judged = await withAdmission(alone, context);
  judged = await withNeeds(judged, context.view);
  judged = await asPrepared(judged, context.view);
  judged = await withAllocations(judged, context);
  judged = await withPermissions(judged, context, permissions);
  const isJustDeleted = context.earlier?.by.step.write.mechanism === 'delete';
  return withFinalizers(withPlaceholders(judged), isJustDeleted);
}

/** Only a tool that sends less than the whole object can leave a removed field removed; a pruned one is no drift. */
async function intendedBy(step: Step, { predicted }: Verdict, cluster: Cluster): Promise<KubeObject | undefined> {
  const { write, desired, type } = step;
  const sendsPart = write.mechanism === 'merge-patch' || write.mechanism === 'none';
  if (!sendsPart || !desired || !predicted || !type) return undefined;
  if (isBuiltIn(type.apiVersion) && !step.isLeftAlone) return undefined;
  if (satisfies(predicted, contentOf(desired))) return undefined;
  const schema = (await cluster.schemaOf(type))?.schema;
  return schema && conform(desired, schema).object;
}
