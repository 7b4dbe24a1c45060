// Plans a merge for one cluster that runs Argo CD.
import { usageError } from '../../flags/flags.js';
import { withLinksFollowed } from '../../gitops/links.js';
import type { ClusterRequest } from '../../gitops/merge.js';
import { memo, type Run } from '../../gitops/run.js';
import { jqRunner } from '../../host/jq.js';
import { joinIntents } from '../../intent/join.js';
import { KplanError } from '../../objects/errors.js';
import type { PlannedTarget } from '../../planner/gating.js';
import type { Stage } from '../../planner/target.js';
import { untilSettled } from '../../predict/staleness.js';
import { batchingRenderer } from '../../sources/go-template/batch.js';
import { isNamed } from './application/reach.js';
import { clustersFrom } from './clusters.js';
import type { Choices, Scope, Unit } from './model/scope.js';
import type { ObservedArgo } from './observe.js';
import type { Part } from './reconcile/order.js';
import { concernsWorld, namedAmong, settle, stepKeyOf, writesToWorld } from './reconcile/settle.js';
import { predicted } from './reconcile/targets.js';
import { hostsNamedBy } from './sources/access.js';
import { followsBranch, revisionsFollowedIn } from './sources/source.js';

/** A failure changes what Argo CD does next, so each pass may uncover further ones. */
const MOST_PASSES = 10;

/** What a plan's failures keep Argo CD from. */
interface Setbacks {
  /** Writes to Argo CD's own objects, as `stepKeyOf` names them. */
  readonly steps: ReadonlySet<string>;
  /** The ids of the failing units that have hooks for that. */
  readonly failing: ReadonlySet<string>;
}

export function planCluster(
  request: ClusterRequest<ObservedArgo>,
  run: Run,
  choices: Choices,
): Promise<PlannedTarget[]> {
  const { observed, allowedHosts, host } = request;
  checkSources(observed, run);
  const linked = withLinksFollowed(run.checkout.tree);
  return untilSettled(async () => {
    const clusters = clustersFrom(request, choices);
    const scope: Scope = {
      ...run,
      ...observed,
      ...choices,
      ...clusters,
      merged: { ...linked, changes: linked.aliasesOf(run.base.changes) },
      policy: { known: hostsNamedBy([...observed.live.values()]), allowed: allowedHosts },
      once: memo(),
      runJq: jqRunner(host),
      renderTemplate: batchingRenderer(host),
      host,
    };
    return planInPasses(observed, scope).finally(clusters.close);
  });
}

/** A check that passes because it has looked at the wrong cluster is worse than none. */
function checkSources({ live }: ObservedArgo, run: Run): void {
  const followed = [...live.values()].flatMap(({ spec }) => revisionsFollowedIn(spec, run.checkout));
  if (run.mapped.size > 0 || followed.some((revision) => followsBranch(revision, run))) return;
  const remotes = run.checkout.remotes.join(' or ') || 'this checkout, which has no remote';
  throw new KplanError('no-source', `no Application of the cluster follows the branch ${run.branch} of ${remotes}`, {
    hint: 'Check the context and --base. For a mirror, pass --source URL=PATH.',
  });
}

function checkNames(units: readonly Unit[], { named, live }: Scope): void {
  const known = [...live.values(), ...units.map(({ object }) => object)];
  const unmatched = named.find((glob) => !known.some((object) => isNamed(object, [glob])));
  if (unmatched) throw usageError(`--app ${unmatched}: no Application has that name, now or after the merge`);
}

async function planInPasses(observed: ObservedArgo, scope: Scope): Promise<PlannedTarget[]> {
  let setbacks: Setbacks = { steps: new Set(), failing: new Set() };
  for (let pass = 1; ; pass++) {
    const { units: merged, lockedOut } = await settle({ includesWaiting: false, setbacks: setbacks.steps }, scope);
    const waitsForParent = merged.some(({ waiting }) => waiting?.steps.some((step) => writesToWorld(step, scope)));
    const withWaiting = { includesWaiting: true, setbacks: setbacks.steps, lockedOut };
    const synced = waitsForParent ? (await settle(withWaiting, scope)).units : merged;
    checkNames(synced, scope);
    const units = namedAmong([...new Set([...merged, ...synced])], scope.named);
    const now = units.filter((unit) => merged.includes(unit)).map((unit) => ({ unit, intent: unit.intent }));
    const later = units.filter((unit) => synced.includes(unit)).flatMap((unit) => laterPartsOf(unit, merged));
    const { stages, targets } = await predicted({ now, later, observed, failing: setbacks.failing }, scope);
    const found = setbacksAfter(setbacks, { stages, units }, scope);
    const isSame = found.steps.size === setbacks.steps.size && found.failing.size === setbacks.failing.size;
    if (isSame || pass === MOST_PASSES) return targets;
    setbacks = found;
  }
}

/** All of a unit waits if it has its spec from a sync that waits. */
function laterPartsOf(unit: Unit, merged: readonly Unit[]): Part[] {
  const intents = [...(merged.includes(unit) ? [] : [unit.intent]), ...(unit.waiting ? [unit.waiting] : [])];
  return intents.length > 0 ? [{ unit, intent: joinIntents(intents) }] : [];
}

function setbacksAfter(
  earlier: Setbacks,
  { stages, units }: { stages: readonly Stage[]; units: readonly Unit[] },
  scope: Scope,
): Setbacks {
  const lost = stages.flatMap(({ unapplied }) => unapplied).filter(({ step }) => concernsWorld(step, scope));
  const failed = new Set(stages.flatMap((stage) => stage.failed.map(({ step }) => step.unit)));
  const withHooks = units.filter(({ id, ifFailing = [] }) => failed.has(id) && ifFailing.length > 0);
  return {
    steps: new Set([...earlier.steps, ...lost.map(({ step }) => stepKeyOf(step.unit, step))]),
    failing: new Set([...earlier.failing, ...withHooks.map(({ id }) => id)]),
  };
}
