// Dry runs meet today's admission. Where earlier steps change it, this emulates the change, or says that it cannot.
import { isSent } from '../../intent/step.js';
import { groupBy } from '../../objects/grouping.js';
import { equal, own } from '../../objects/json.js';
import { describeRef, groupKindOf, keyOf } from '../../objects/object.js';
import { counted } from '../../objects/text.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { isCreation, type StepContext } from '../context.js';
import { doubted, type Judged, type Prediction } from '../prediction.js';
import type { View } from '../view.js';
import { changedEarlier, lasting, type Written } from '../written.js';
import { withDefaultClass, withExpansion } from './classes.js';
import { withGuards } from './guards.js';
import { withPodSecurity } from './pod-security.js';

export async function withAdmission(alone: Judged, context: StepContext): Promise<Judged> {
  let judged = await withGuards(alone, context);
  if (!isSent(judged.step)) return judged;
  const { view } = context;
  judged = await withDefaultClass(judged, view);
  judged = await withExpansion(judged, view);
  judged = await withPodSecurity(judged, view);
  return withLimits(judged, view);
}

/** A LimitRange gives Pods and claims defaults and bounds. A quota's new limits take effect through a controller. */
async function withLimits(judged: Judged, view: View): Promise<Judged> {
  const { ref } = judged.step;
  const changedHere = async (kind: string): Promise<Written[]> =>
    (await view.changed(kind)).filter((written) => written.ref.namespace === ref.namespace && changesSpec(written));
  if (judged.problems.some(isOverQuota)) {
    const [quota] = await changedHere('ResourceQuota');
    if (quota) return doubted(judged, changedEarlier(quota.ref), isOverQuota);
  }
  const isLimited = groupKindOf(ref) === 'PersistentVolumeClaim' || (groupKindOf(ref) === 'Pod' && isCreation(judged));
  const [range] = isLimited ? await changedHere('LimitRange') : [];
  if (!range) return judged;
  const isAboutLimits = (problem: Problem): boolean => isOverQuota(problem) || /usage per|limit/.test(problem.message);
  return { ...doubted(judged, changedEarlier(range.ref), isAboutLimits), admissionChangedBy: range.ref };
}

function isOverQuota({ code }: Problem): boolean {
  return code === 'quota-exceeded';
}

function changesSpec(written: Written): boolean {
  return !equal(own(written.stored, 'spec'), own(lasting(written), 'spec'));
}

/** One warning for each object that changes admission, which names what it covers. */
export function admissionChanges(predictions: readonly Prediction[]): Problem[] {
  const covered = predictions.flatMap(({ step, admissionChangedBy: by }) =>
    by && !step.isBookkeeping ? [{ by, ref: step.ref }] : [],
  );
  return groupBy(covered, ({ by }) => keyOf(by)).map(([{ by, ref }, ...others]) => {
    const named = describeRef(ref) + (others.length > 0 ? ` and ${counted(others.length, 'more object')}` : '');
    const message = `it may change or refuse ${named}, written after it; no dry run can show that`;
    const hint = 'To be sure, deploy it first, then plan the rest.';
    return problemOf('admission-changes', message, { object: by, hint });
  });
}
