// One result for each object, however many steps write it. Pure.
import { isAside, isDeployed, type Step, type Write } from '../intent/step.js';
import { firstOfEach, groupBy, type Group } from '../objects/grouping.js';
import { hasGeneratedName, isTerminating, keyOf, type KubeObject } from '../objects/object.js';
import { problemOf } from '../plan/problems.js';
import type { Outcome, Problem } from '../plan/types.js';
import { actionOf, withProblems, type Prediction } from './prediction.js';
import { lasting, writtenBy, type Written } from './written.js';

/** Hooks and bookkeeping keep their own entries. All else that concerns an object stands at the last of its steps. */
export function netResults(predictions: readonly Prediction[]): Prediction[] {
  const named = predictions.filter(({ step }) => !hasGeneratedName(step.ref));
  // What takes each prediction's place: its object's net result, or nothing.
  const replacements = new Map<Prediction, Prediction[]>();
  for (const group of groupBy(named, ({ step }) => keyOf(step.ref))) {
    const shown = group.filter(({ step }) => !isAside(step));
    const lead = leadAmong(shown);
    if (!lead || group.length === 1) continue;
    for (const prediction of shown) replacements.set(prediction, []);
    replacements.set(lead, [netOf(group, lead)]);
  }
  return predictions.flatMap((prediction) => replacements.get(prediction) ?? prediction);
}

/** The step whose manifest, source and release the plan names. */
function leadAmong(shown: readonly Prediction[]): Prediction | undefined {
  const asked = shown.filter(({ step }) => !step.isRecovery);
  return asked.findLast(({ step }) => isDeployed(step)) ?? asked.at(0) ?? shown.at(-1);
}

function isApplied({ outcome }: Prediction): boolean {
  return outcome === 'applied';
}

function netOf(group: Group<Prediction>, lead: Prediction): Prediction {
  const shown = group.filter(({ step }) => !isAside(step));
  const asked = group.filter(({ step }) => !step.isRecovery);
  const problems = firstOfEach(
    shown.flatMap(({ problems }) => problems),
    ({ code, message }) => `${code} ${message}`,
  );
  const base = { ...lead, step: netStep(group, lead), problems };
  const resultOf = (steps: readonly Prediction[], outcome: Outcome): Prediction => ({
    ...withResultOf(steps, base),
    outcome,
  });
  const altersIt = ({ action }: Prediction): boolean => action !== 'unchanged' && action !== 'orphan';

  // A hook or a record that only takes a free name changes nothing of the plan's.
  const isOfThePlan = base.step.live !== null || shown.some(isApplied);
  const applied = isOfThePlan ? group.filter(isApplied) : [];
  const final = resultOf(applied, 'applied');
  if (altersIt(final)) return withProblems(final, lossOf(final, lead));
  const beforeRecovery = applied.filter(({ step }) => !step.isRecovery);
  const undone = resultOf(beforeRecovery, 'rolled-back');
  if (altersIt(undone)) return undone;
  const rejected = shown.find(({ step, outcome }) => outcome === 'rejected' && !step.isRecovery);
  if (rejected) return { ...rejected, problems };
  return isApplied(lead) ? final : resultOf(asked, lead.outcome);
}

/** From the object as the first step finds it, to the manifest of the last. */
function netStep(group: Group<Prediction>, { step }: Prediction): Step {
  const { live } = group[0].step;
  const recorded = group.find((one) => isDeployed(one.step) && !one.step.isRecovery && one.step.previous)?.step;
  const write: Write = live && step.write.mechanism === 'create' ? { mechanism: 'recreate' } : step.write;
  return { ...step, live, write, previous: recorded?.previous ?? step.previous };
}

function withResultOf(steps: readonly Prediction[], base: Prediction): Prediction {
  const { step } = base;
  const written = writtenBy(steps);
  const predicted = written ? leftBy(written, step.live) : step.live;
  const unknown = (predicted && written?.unknown) ?? [];
  const recreated = (written?.isAnew && step.live !== null && predicted !== null) || undefined;
  const decisive =
    steps.findLast(({ action }) => action !== 'unchanged') ?? steps.find(({ step: one }) => !isAside(one));
  const { evidence } = decisive ?? base;
  const orphan = predicted && !recreated ? step.orphan : undefined;
  const action = actionOf({ ...step, orphan }, { predicted, recreated, evidence, problems: [] });
  return {
    ...base,
    predicted,
    recreated,
    evidence,
    unknown,
    // A value that is picked anew may look like the old one.
    action: action === 'unchanged' && unknown.length > 0 ? 'update' : action,
    unverified: steps.find(({ unverified }) => unverified)?.unverified,
    isDryRunForbidden: steps.some(({ isDryRunForbidden }) => isDryRunForbidden),
    includesRecovery: steps.some(({ step: one }) => one.isRecovery),
  };
}

/** What these steps have deleted counts as gone, though a finalizer may hold it for a while. */
function leftBy(written: Written, live: KubeObject | null): KubeObject | null {
  return live && isTerminating(live) ? written.object : lasting(written);
}

/** The object is still wanted, but one step deletes it, and the one that would make it anew does not run through. */
function lossOf({ predicted, problems }: Prediction, { step, outcome }: Prediction): Problem[] {
  const isSaid = problems.some(({ code }) => code === 'deleted-before-refusal');
  if (predicted || !step.submitted || outcome === 'applied' || isSaid) return [];
  const message = 'it will be deleted before the command fails, and will not come back';
  return [problemOf('deleted-before-refusal', message, { object: step.ref })];
}
