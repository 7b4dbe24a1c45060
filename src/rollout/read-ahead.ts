// The dry run of one large definition can take the server longer than those of all other objects. Meanwhile the checks
// run on the verdicts so far. What they find is dropped: the forecast only gains the answers to their questions.
import type { Cluster } from '../cluster/cluster.js';
import { optionalReads } from '../cluster/optional-reads.js';
import { isAside, type Step } from '../intent/step.js';
import { CRD } from '../merge/definitions.js';
import { groupKindOf } from '../objects/object.js';
import type { VerdictListener } from '../predict/judge.js';
import { actionOf, isRefused, type Judged, type Prediction } from '../predict/prediction.js';
import { isOneOf } from './kinds.js';
import { problemsIn } from './problems.js';
import { readsFrom } from './reads.js';
import { scenesOf } from './scenes.js';
import { WORKLOADS } from './workload.js';

/** `cluster` is the one that remembers its answers for the forecast. */
export function readingAhead(steps: readonly Step[], past: readonly Prediction[], cluster: Cluster): VerdictListener {
  const openWorkloads = new Set(steps.filter((step) => isOneOf(step.ref, ...WORKLOADS) && !isAside(step)));
  const openDefinitions = new Set(steps.filter(({ ref }) => groupKindOf(ref) === CRD));
  const verdicts = new Map<Step, Judged>();
  return (step, judged) => {
    verdicts.set(step, judged);
    openDefinitions.delete(step);
    const isLastWorkload = openWorkloads.delete(step) && openWorkloads.size === 0;
    if (!isLastWorkload || openDefinitions.size === 0) return;

    const soFar = steps.flatMap((one) => verdicts.get(one) ?? []);
    if (soFar.some((one) => isRefused(one) || one.isDryRunForbidden)) return;
    const reads = readsFrom({ cluster, optional: optionalReads(), makesDryRuns: true });
    // A failure comes out when the forecast asks the same question.
    problemsIn(scenesOf(soFar.map(asApplied), past, reads).final()).catch(() => {});
  };
}

function asApplied(judged: Judged): Prediction {
  return { ...judged, action: actionOf(judged.step, judged), outcome: 'applied', unknown: [] };
}
