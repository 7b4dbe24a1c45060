// Failures that a dry run would have found, and that can be seen without one.
import { namespaceRef, NAMESPACES } from '../cluster/well-known.js';
import { creationOf, type Step } from '../intent/step.js';
import type { Problem } from '../plan/types.js';
import { asRecreation } from './answers.js';
import { estimateIn, type StepContext } from './context.js';
import { withProblems, type Verdict } from './prediction.js';
import { refusalProblem } from './refusals.js';
import { localProblems } from './validation/local-problems.js';

/** Adds to the estimate of a step that is sent what can be seen to be wrong with it. */
export async function checkedLocally(step: Step, estimate: Verdict, context: StepContext): Promise<Verdict> {
  const schema = step.type && (await context.cluster.schemaOf(step.type))?.schema;
  const checked = (sent: Step, verdict: Verdict): Verdict =>
    withProblems(verdict, localProblems(sent, verdict.predicted, schema));
  const creation = creationOf(step);
  if (estimate.recreated) return asRecreation(step, checked(creation, estimate));

  const verdict = checked(step, estimate);
  if (step.recreateIfInvalid && step.live && verdict.problems.some(isInvalid)) {
    const { unverified, isDryRunForbidden } = estimate;
    const anew = { ...(await estimateIn(creation, context)), unverified, isDryRunForbidden };
    return asRecreation(step, checked(creation, anew));
  }
  return withProblems(verdict, await missingNamespace(step, context));
}

/** One that an earlier step deletes is among the step's needs. */
async function missingNamespace(step: Step, { view, optional }: StepContext): Promise<Problem[]> {
  const name = step.ref.namespace;
  if (step.live || !name || (await view.written(namespaceRef(name)))) return [];
  const purpose = { what: `whether the namespace ${name} exists`, gates: ['missing-namespace'] };
  if ((await optional.ifAllowed(view.get(NAMESPACES, { name }), purpose)) !== null) return [];
  return [refusalProblem(step, 'missing-namespace', `namespaces "${name}" not found`)];
}

function isInvalid({ severity, code }: Problem): boolean {
  return severity === 'error' && (code === 'immutable-field' || code === 'invalid-object');
}
