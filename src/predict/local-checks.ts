// Failures that a dry run would have found, and that can be seen without one.
import type { Cluster, ResourceType } from '../cluster/cluster.js';
import type { OptionalReads } from '../cluster/optional-reads.js';
import type { Step } from '../intent/step.js';
import type { KubeObject } from '../objects/object.js';
import type { Problem } from '../plan/types.js';
import type { Verdict } from './prediction.js';
import { refusalProblem } from './refusals.js';
import { localProblems } from './validation/local-problems.js';
import { asRecreation, estimateIn, type StepContext } from './verify.js';

const NAMESPACES: ResourceType = {
  apiVersion: 'v1',
  kind: 'Namespace',
  resource: 'namespaces',
  namespaced: false,
  verbs: ['get'],
};

/** Adds to an estimate what can be seen to be wrong with it. */
export type LocalChecks = (step: Step, estimate: Verdict, context: StepContext) => Promise<Verdict>;

/** Checks a step that is sent but was not dry-run. Each namespace is read once. */
export function localChecks(cluster: Cluster, optional: OptionalReads): LocalChecks {
  const namespaces = new Map<string, Promise<KubeObject | null | undefined>>();
  const missingNamespace = async (step: Step, { surroundings }: StepContext): Promise<Problem[]> => {
    const name = step.ref.namespace;
    if (step.live || !name || surroundings.creates({ apiVersion: 'v1', kind: 'Namespace', name })) return [];
    const purpose = { what: `whether the namespace ${name} exists`, gates: ['missing-namespace'] };
    if (!namespaces.has(name)) namespaces.set(name, optional.ifAllowed(cluster.get(NAMESPACES, { name }), purpose));
    if ((await namespaces.get(name)) !== null) return [];
    return [refusalProblem(step, 'missing-namespace', `namespaces "${name}" not found`)];
  };

  return async (step, estimate, context) => {
    const schema = step.type && (await cluster.schemaOf(step.type))?.schema;
    const checked = (sent: Step, verdict: Verdict): Verdict => ({
      ...verdict,
      problems: [...verdict.problems, ...localProblems(sent, verdict.predicted, schema)],
    });
    const creation = { ...step, live: null, submitted: step.recreatedAs ?? step.submitted };
    if (estimate.recreated) return asRecreation(step, checked(creation, estimate));

    const verdict = checked(step, estimate);
    if (step.recreateIfInvalid && step.live && verdict.problems.some(isInvalid)) {
      const { unverified, isDryRunForbidden } = estimate;
      const anew = { ...(await estimateIn(creation, context)), unverified, isDryRunForbidden };
      return asRecreation(step, checked(creation, anew));
    }
    return { ...verdict, problems: [...verdict.problems, ...(await missingNamespace(step, context))] };
  };
}

function isInvalid({ severity, code }: Problem): boolean {
  return severity === 'error' && (code === 'immutable-field' || code === 'invalid-object');
}
