import pLimit from 'p-limit';
import type { Cluster, ResourceType } from '../cluster/cluster.js';
import { unlessForbidden } from '../cluster/forbidden.js';
import { optionalReads, type OptionalReads } from '../cluster/optional-reads.js';
import { isAside, type Step } from '../intent/step.js';
import { isBuiltIn } from '../merge/built-in.js';
import { conform } from '../merge/structural.js';
import { satisfies } from '../objects/counterpart.js';
import { contentOf, hasSameContent, type KubeObject } from '../objects/object.js';
import { counted } from '../objects/text.js';
import { problemOf } from '../plan/problems.js';
import type { Mode, Problem, Unchecked } from '../plan/types.js';
import { admissionChanges } from './admission-changes.js';
import { withCascades } from './cascade.js';
import { withLostData } from './data-loss.js';
import { localChecks, type LocalChecks } from './local-checks.js';
import type { Prediction, Verdict } from './prediction.js';
import { sequence, type Judged } from './sequence.js';
import { surveySteps } from './surroundings.js';
import { asReplaced, estimateIn, verify, type StepContext } from './verify.js';

export interface Forecast {
  readonly predictions: readonly Prediction[];
  /** Those that belong to no single step. */
  readonly problems: readonly Problem[];
  readonly unchecked: readonly Unchecked[];
}

/** Above the client's own bound, so that it is never idle; but request bodies are not all built at once. */
const STEPS_AT_ONCE = 128;
const QUOTAS: ResourceType = {
  apiVersion: 'v1',
  kind: 'ResourceQuota',
  resource: 'resourcequotas',
  namespaced: true,
  verbs: ['list'],
};

/** What comes of each step: by dry run where the mode and the cluster allow, otherwise locally. */
export async function predict(
  planned: readonly Step[],
  cluster: Cluster,
  mode: Exclude<Mode, 'source'>,
): Promise<Forecast> {
  const optional = optionalReads();
  const { steps, counted: objectsCounted } = await withCascades(planned, cluster, optional);
  const surroundingsOf = surveySteps(steps);
  const checkLocally = localChecks(cluster, optional);
  const listings = quotaListings(steps, cluster);
  const judged = await pLimit(STEPS_AT_ONCE).map(steps, (step, index) =>
    judge(step, mode, { cluster, surroundings: surroundingsOf(index) }, checkLocally),
  );
  const quotas = await quotasFor(judged, listings, optional);
  const predictions = await withLostData(sequence(judged, quotas), { cluster, optional, counted: objectsCounted });
  const problems = [...dryRunsForbidden(predictions), ...admissionChanges(predictions)];
  return { predictions, problems, unchecked: optional.unchecked() };
}

function isSent({ write }: Step): boolean {
  return !['none', 'delete', 'refuse'].includes(write.mechanism);
}

async function judge(step: Step, mode: Mode, context: StepContext, checkLocally: LocalChecks): Promise<Judged> {
  const first = await verdictOn(step, mode, context);
  const real = isSent(step) && first.evidence === 'local' ? await checkLocally(step, first, context) : first;
  const verdict = mode === 'full' && !isAside(step) ? await asReplaced(step, real, context) : real;
  const unverified = verdict.unverified ?? step.unverified ?? ('doubt' in step.write ? step.write.doubt : undefined);
  return { ...verdict, step, unverified, intended: await intendedBy(step, verdict, context.cluster) };
}

async function verdictOn(step: Step, mode: Mode, context: StepContext): Promise<Verdict> {
  const { write } = step;
  if (isSent(step) && mode !== 'three-way') return verify(step, context);
  const isAnew = write.mechanism === 'recreate' && step.live !== null;
  const verdict = await estimateIn(isAnew ? { ...step, live: null } : step, context);
  if (write.mechanism === 'refuse') {
    return { ...verdict, predicted: step.submitted && verdict.predicted, problems: [write.problem] };
  }
  return isAnew ? { ...verdict, recreated: true } : verdict;
}

/** Only a tool that sends less than the whole object can leave a removed field removed; a pruned one is no drift. */
async function intendedBy(step: Step, { predicted }: Verdict, cluster: Cluster): Promise<KubeObject | undefined> {
  const { write, desired, type } = step;
  const sendsPart = write.mechanism === 'merge-patch' || write.mechanism === 'none';
  if (
    !sendsPart ||
    !desired ||
    !predicted ||
    !type ||
    isBuiltIn(type.apiVersion) ||
    satisfies(predicted, contentOf(desired))
  ) {
    return undefined;
  }
  const schema = (await cluster.schemaOf(type))?.schema;
  return schema && conform(desired, schema).object;
}

/** By namespace. They are started at once, to be read beside the dry runs. */
function quotaListings(steps: readonly Step[], cluster: Cluster): Map<string, Promise<KubeObject[]>> {
  const namespaces = new Set(
    steps.flatMap(({ ref, submitted }) => (submitted && ref.namespace ? [ref.namespace] : [])),
  );
  const listings = new Map([...namespaces].map((namespace) => [namespace, cluster.list(QUOTAS, { namespace })]));
  for (const listing of listings.values()) listing.catch(() => {});
  return listings;
}

/** Only a namespace in which something changes has its quota spent, so only there is a forbidden list a gap. */
async function quotasFor(
  judged: readonly Judged[],
  listings: ReadonlyMap<string, Promise<KubeObject[]>>,
  optional: OptionalReads,
): Promise<KubeObject[]> {
  const changes = ({ step, predicted }: Judged): boolean =>
    !isAside(step) && predicted !== null && !(step.live && hasSameContent(step.live, predicted));
  const namespaces = new Set<string | undefined>();
  for (const one of judged) {
    const { namespace } = one.step.ref;
    if (!namespaces.has(namespace) && changes(one)) namespaces.add(namespace);
  }
  const purpose = {
    what: "whether the changes together fit the namespace's quotas",
    gates: ['pods-exceed-quota', 'quota-exceeded'],
  };
  const lists = [...listings].map(([namespace, listing]) =>
    namespaces.has(namespace) ? optional.ifAllowed(listing, purpose) : unlessForbidden(listing),
  );
  return (await Promise.all(lists)).flatMap((quotas) => quotas ?? []);
}

function dryRunsForbidden(predictions: readonly Prediction[]): Problem[] {
  const count = predictions.filter(({ step, isDryRunForbidden }) => isDryRunForbidden && !isAside(step)).length;
  if (count === 0) return [];
  return [
    problemOf(
      'dry-run-forbidden',
      `no permission to dry-run ${counted(count, 'object')}, so the plan is a three-way estimate there: admission, defaults and all but basic validation went unchecked`,
      { hint: 'A dry run needs the same permissions as the write.' },
    ),
  ];
}
