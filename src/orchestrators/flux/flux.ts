// From a checkout to a plan: what does the cluster do if this is merged?
import fs from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import type { ConnectionOptions, OpenedCluster } from '../../cluster/cluster.js';
import { connector } from '../../cluster/connect.js';
import { loadKubeconfig } from '../../cluster/kubeconfig.js';
import { usageError } from '../../flags/flags.js';
import type { Trust } from '../../fleet/access.js';
import { nearestAtBase, openBase, openCheckout, type Base, type Checkout } from '../../gitops/checkout.js';
import type { Host } from '../../host/host.js';
import { withTempFolder } from '../../host/temporary.js';
import { withinTimeout } from '../../host/time-limit.js';
import { isInputFault } from '../../objects/errors.js';
import { incompleteTarget } from '../../plan/incomplete.js';
import { problemFrom, problemOf } from '../../plan/problems.js';
import { withRunWide } from '../../plan/run-wide.js';
import type { Plan, Problem } from '../../plan/types.js';
import { onContexts } from '../../planner/contexts.js';
import type { PlannedTarget } from '../../planner/gating.js';
import type { PlanOptions } from '../../planner/options.js';
import { assemblePlan } from '../../planner/plan.js';
import { CONFIG_NAME, type ConfigText } from '../../rules/load.js';
import { sharedDownloads } from '../../sources/download-cache.js';
import { memo, type Run } from './model/scope.js';
import { sourceSpecOf } from './model/specs.js';
import { observeFlux, type ObservedFlux } from './observe.js';
import { planCluster } from './plan-cluster.js';
import { branchOf, isOfCheckout } from './sources/source.js';

export interface FluxRequest {
  readonly path: string;
  readonly base: string | undefined;
  readonly plansAll: boolean;
  /** Each is NAMESPACE/NAME=PATH. */
  readonly sources: readonly string[];
  readonly allowedHosts: readonly string[];
  readonly decrypts: boolean;
  readonly trust: Trust;
  readonly connection: ConnectionOptions;
  readonly contexts?: readonly string[];
  readonly concurrency?: number;
  readonly timeoutMs?: number;
}

/** Gives the options, with the base's kplan.yaml in place of the checkout's. Its text is empty where the base has none. */
export type OptionsLoader = (config: ConfigText) => Promise<PlanOptions>;

/** Builds and renders. A render also waits for the clock, so this is well above the number of cores. */
const PROGRAMS_AT_ONCE = 16;

export function fluxPlan(request: FluxRequest, loadOptions: OptionsLoader, given: Host): Promise<Plan> {
  const { contexts, connection } = request;
  if (contexts && connection.context) throw usageError('--contexts cannot be used with --context');
  const mapped = new Map(request.sources.map((mapping) => mappingOf(mapping, given)));
  return withTempFolder(given, async (scratch) => {
    const opening = openCheckout(request.path, given);
    opening.catch(() => {});
    const own = { connect: connector(await loadKubeconfig(connection, given), given), options: connection };
    // Without origin/HEAD, the first cluster that answers says which branch is being merged into.
    let starting: Promise<Run> | undefined;
    const runFor = (observed: ObservedFlux): Promise<Run> =>
      (starting ??= opening.then((checkout) =>
        runOf({ checkout, observed, mapped, scratch }, request, loadOptions, given),
      ));
    const planOn = async (opened: OpenedCluster, host: Host): Promise<PlannedTarget[]> => {
      try {
        void opened.cluster.identify();
        const [observed] = await Promise.all([observeFlux(opened.cluster), opening]);
        const run = await runFor(observed);
        const allowedHosts = [...request.allowedHosts, ...(run.options.allowHosts ?? [])];
        return await planCluster({ opened, observed, allowedHosts, own, trust: request.trust, host }, run);
      } finally {
        opened.cluster.close();
      }
    };
    const targets = contexts
      ? await planEach({ ...request, contexts }, planOn, given)
      : await withinTimeout(given, request.timeoutMs, (host) =>
          planOn({ cluster: own.connect(connection, host.signal), connection }, host),
        );
    const run = await starting;
    const options = run?.options ?? (await loadOptions({ name: CONFIG_NAME, text: '' }));
    return assemblePlan(withRunWide(targets, { problems: run ? baseWarnings(run.base) : [] }), options);
  });
}

async function planEach(
  request: FluxRequest & { readonly contexts: readonly string[] },
  planOn: (opened: OpenedCluster, host: Host) => Promise<PlannedTarget[]>,
  host: Host,
): Promise<PlannedTarget[]> {
  const all = await onContexts(request.connection, request, host, async ({ context, open }, own) => {
    try {
      return await planOn(open(), own);
    } catch (error) {
      if (isInputFault(error)) throw error;
      return [incompleteTarget({ cluster: context }, [problemFrom(error)])];
    }
  });
  return all.flat();
}

function mappingOf(mapping: string, { cwd }: Host): [string, string] {
  const [, name, written] = /^([^/=]+\/[^/=]+)=(.+)$/s.exec(mapping) ?? [];
  if (!name || !written) {
    throw usageError(`--source cannot be ${JSON.stringify(mapping)}`, 'Write: --source NAMESPACE/NAME=PATH');
  }
  const folder = path.resolve(cwd, written);
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw usageError(`--source ${name}: there is no folder ${written}`);
  }
  return [name, folder];
}

interface Start extends Pick<Run, 'checkout' | 'mapped' | 'scratch'> {
  readonly observed: ObservedFlux;
}

async function runOf(
  { observed, ...start }: Start,
  request: FluxRequest,
  loadOptions: OptionsLoader,
  host: Host,
): Promise<Run> {
  const { checkout } = start;
  const followed = followedBranches(observed, checkout);
  const usual =
    checkout.usualBranch ?? followed.find((one) => ['main', 'master'].includes(one)) ?? followed[0] ?? 'main';
  const base = await openBase(checkout, request.base ?? `origin/${usual}`, host);
  const options = await loadOptions(
    (await nearestAtBase(CONFIG_NAME, checkout, base)) ?? { name: CONFIG_NAME, text: '' },
  );
  if (options.mode === 'source') {
    throw usageError('Flux keeps no record of its manifests, so there is no source mode', 'Use --mode three-way.');
  }
  return {
    ...start,
    base,
    branch: base.branch ?? usual,
    plansAll: request.plansAll,
    decrypts: request.decrypts,
    downloads: sharedDownloads(host),
    shared: memo(),
    inTurn: pLimit(PROGRAMS_AT_ONCE),
    options,
  };
}

function followedBranches({ live }: ObservedFlux, checkout: Checkout): string[] {
  const sources = [...live.values()].filter((object) => isOfCheckout(object, checkout));
  return sources.flatMap((source) => branchOf(sourceSpecOf(source)) ?? []);
}

function baseWarnings({ isAhead, name }: Base): Problem[] {
  if (!isAhead) return [];
  const message = `${name} has commits that the checkout lacks, and the plan shows them as undone`;
  return [problemOf('behind-base', message, { hint: `Merge or rebase on ${name} first.` })];
}
