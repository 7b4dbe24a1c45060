// Plans a merge on one cluster that runs Flux.
import { rememberingReads } from '../../cluster/remembering.js';
import { openerFor } from '../../fleet/access.js';
import type { ClusterRequest } from '../../gitops/merge.js';
import { memo, type Run } from '../../gitops/run.js';
import { withSecrets } from '../../intent/with-secrets.js';
import { KplanError } from '../../objects/errors.js';
import { firstOfEach } from '../../objects/grouping.js';
import { stringifyJson } from '../../objects/json-text.js';
import { listAt, stringAt } from '../../objects/json.js';
import { refOf, type KubeObject } from '../../objects/object.js';
import type { Unchecked } from '../../plan/types.js';
import type { PlannedTarget } from '../../planner/gating.js';
import { planStage, type Stage } from '../../planner/target.js';
import { untilSettled } from '../../predict/staleness.js';
import { emptyLedger } from '../../secrets/ledger.js';
import { sourceNameOf } from './kustomization/unit.js';
import { NEWEST_MINOR } from './model/installation.js';
import type { Scope, Unit } from './model/scope.js';
import { idOf } from './model/world.js';
import { destinationsFrom, type ObservedFlux } from './observe.js';
import { joinedParts } from './reconcile/join.js';
import { partsInOrder } from './reconcile/order.js';
import { setbacksOf, type Setbacks } from './reconcile/setbacks.js';
import { settle, type Settled } from './reconcile/settle.js';
import { hostsNamedBy } from './sources/access.js';
import { followsMerge } from './sources/source.js';

/** Each finds the failures that the last one's have uncovered. */
const MOST_PASSES = 10;

export function planCluster(
  request: ClusterRequest<ObservedFlux>,
  run: Run,
  decrypts: boolean,
): Promise<PlannedTarget[]> {
  const { opened, observed, own, host } = request;
  checkSources(observed, run);
  return untilSettled(async () => {
    const destinations = destinationsFrom(opened, openerFor({ ...own, options: opened.connection }, host), request);
    const scope: Scope = {
      ...run,
      ...observed,
      ...destinations,
      decrypts,
      reads: rememberingReads(opened.cluster),
      policy: { known: hostsNamedBy(observed.live.values()), allowed: request.allowedHosts },
      ledger: emptyLedger(),
      once: memo(),
      host,
    };
    return planInPasses(scope).finally(destinations.close);
  });
}

/** A check that passes because it has looked at the wrong cluster is worse than none. */
function checkSources({ live }: ObservedFlux, run: Run): void {
  if (run.mapped.size > 0 || [...live.values()].some((object) => followsMerge(object, run))) return;
  const remotes = run.checkout.remotes.join(' or ') || 'this checkout, which has no remote';
  throw new KplanError('no-source', `no GitRepository of the cluster follows the branch ${run.branch} of ${remotes}`, {
    hint: 'Check the context and --base. For a mirror or an OCIRepository, pass --source NAMESPACE/NAME=PATH.',
  });
}

async function planInPasses(scope: Scope): Promise<PlannedTarget[]> {
  let setbacks: Setbacks = new Map();
  for (let pass = 1; ; pass++) {
    const settled = await settle(setbacks, scope);
    const stages = await predicted(settled, scope);
    const sharesNewRevision = (one: KubeObject, other: KubeObject): boolean => {
      const source = one.kind === 'Kustomization' ? settled.world.find(sourceNameOf(one)) : undefined;
      return source !== undefined && idOf(source) === idOf(sourceNameOf(other)) && followsMerge(source, scope);
    };
    const found = setbacksOf({ ...settled, stages, earlier: setbacks, sharesNewRevision }, scope);
    if (stringifyJson([...found]) === stringifyJson([...setbacks]) || pass === MOST_PASSES) {
      return stages.map(({ target }) => target);
    }
    setbacks = found;
  }
}

function predicted({ units, world }: Settled, scope: Scope): Promise<Stage[]> {
  const parts = partsInOrder(units, world);
  const destinations = [...new Set([scope.home, ...units.map(({ destination }) => destination)])];
  scope.host.progress({ activity: `Checking ${parts.flatMap(({ intent }) => intent.steps).length} objects` });
  const stages = destinations.map((destination) => {
    const joined = joinedParts(parts.filter(({ unit }) => unit.destination === destination));
    const unchecked = [
      ...(joined.unchecked ?? []),
      ...(destination === scope.home ? assumptionsAbout(units, scope) : []),
    ];
    const intent = withSecrets({ ...joined, unchecked: firstOfEach(unchecked, ({ what }) => what) }, scope.ledger, '');
    return planStage({ ...destination, name: { cluster: destination.name }, intent }, scope.options);
  });
  return Promise.all(stages);
}

function assumptionsAbout(units: readonly Unit[], { installation }: Scope): Unchecked[] {
  const version = {
    what: 'the version of Flux',
    reason: `it cannot be read, so the newest, 2.${NEWEST_MINOR}, is assumed`,
    gates: [],
  };
  const withExpression = units.filter(({ object }) =>
    listAt(object, 'spec', 'dependsOn').some((entry) => stringAt(entry, 'readyExpr')),
  );
  return [
    ...(installation.kustomize.minor === undefined && units.length > 0 ? [version] : []),
    ...withExpression.map(({ id, object }) => ({
      what: `the readyExpr of ${id}`,
      reason: 'kplan does not evaluate it, and goes by whether the dependency succeeds',
      gates: [],
      object: refOf(object),
    })),
  ];
}
