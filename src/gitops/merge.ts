// From a checkout to a plan: what does the cluster do if this is merged?
import path from 'node:path';
import pLimit from 'p-limit';
import type { Cluster, ConnectionOptions, OpenedCluster } from '../cluster/cluster.js';
import { connector } from '../cluster/connect.js';
import { loadKubeconfig, type Kubeconfig } from '../cluster/kubeconfig.js';
import { usageError, type Arguments, type Flags } from '../flags/flags.js';
import type { AccessSetting, Trust } from '../fleet/access.js';
import type { Host } from '../host/host.js';
import { withTempFolder } from '../host/temporary.js';
import { withinTimeout } from '../host/time-limit.js';
import { isInputFault } from '../objects/errors.js';
import { incompleteTarget } from '../plan/incomplete.js';
import { problemFrom, problemOf } from '../plan/problems.js';
import { withRunWide } from '../plan/run-wide.js';
import type { Plan, Problem } from '../plan/types.js';
import { onContexts } from '../planner/contexts.js';
import type { PlannedTarget } from '../planner/gating.js';
import type { PlanOptions } from '../planner/options.js';
import { assemblePlan } from '../planner/plan.js';
import { CONFIG_NAME, type ConfigText } from '../rules/load.js';
import { sharedDownloads } from '../sources/download-cache.js';
import { isFolder } from '../sources/folders.js';
import { nearestAtBase, openBase, openCheckout, type Base, type Checkout } from './checkout.js';
import { askGit } from './git.js';
import { memo, type Run } from './run.js';

export interface MergeRequest {
  readonly path: string;
  readonly base: string | undefined;
  readonly plansAll: boolean;
  /** Each is a source's name, `=`, and a folder. */
  readonly sources: readonly string[];
  readonly allowedHosts: readonly string[];
  readonly trust: Trust;
  readonly connection: ConnectionOptions;
  readonly contexts?: readonly string[];
  readonly concurrency?: number;
  readonly timeoutMs?: number;
}

/** Gives the options, with the base's kplan.yaml in place of the checkout's. Its text is empty where the base has none. */
export type OptionsLoader = (config: ConfigText) => Promise<PlanOptions>;

/** `kplan flux` or `kplan argocd`, for the command line and the library alike. */
export interface MergeCommand {
  readonly flags: Flags;
  plan(args: Arguments, extent: Extent, loadOptions: OptionsLoader, host: Host): Promise<Plan>;
}

/** What kplan's own options add to a request. */
export type Extent = Pick<MergeRequest, 'contexts' | 'concurrency' | 'timeoutMs'>;

/** A controller that deploys what is merged. */
export interface Orchestrator<Observed> {
  /** How `--source` names a source: in words for the user, and as a pattern. */
  readonly sourceName: { readonly form: string; readonly pattern: RegExp };
  observe(cluster: Cluster): Promise<Observed>;
  /** Those of the checkout's repository. */
  followedBranches(observed: Observed, checkout: Checkout): string[];
  /** The first target is that cluster's. Any others are for the clusters that it deploys to. */
  planCluster(request: ClusterRequest<Observed>, run: Run): Promise<PlannedTarget[]>;
}

export interface ClusterRequest<Observed> extends AccessSetting {
  readonly opened: OpenedCluster;
  readonly observed: Observed;
  /** The user's own. */
  readonly kubeconfig: Kubeconfig;
  /** Globs. */
  readonly allowedHosts: readonly string[];
}

/** Builds and renders. A render also waits for the clock, so this is well above the number of cores. */
const PROGRAMS_AT_ONCE = 16;

const NO_CONFIG: ConfigText = { name: CONFIG_NAME, text: '' };

export function mergePlan<Observed>(
  orchestrator: Orchestrator<Observed>,
  request: MergeRequest,
  loadOptions: OptionsLoader,
  given: Host,
): Promise<Plan> {
  const { contexts, connection, trust } = request;
  if (contexts && connection.context) throw usageError('--contexts cannot be used with --context');
  const mapped = new Map(request.sources.map((mapping) => mappingOf(mapping, orchestrator.sourceName, given)));
  return withTempFolder(given, async (scratch) => {
    const opening = openCheckout(request.path, given);
    // Its failure is thrown where it is awaited, and must not count as unhandled until then.
    opening.catch(() => {});
    const kubeconfig = await loadKubeconfig(connection, given);
    const own = { connect: connector(kubeconfig, given), options: connection };
    // Without origin/HEAD, the first cluster that answers says which branch is being merged into.
    let starting: Promise<Run> | undefined;
    const runFor = (observed: Observed): Promise<Run> =>
      (starting ??= opening.then((checkout) => {
        const followed = orchestrator.followedBranches(observed, checkout);
        return runOf({ checkout, followed, mapped, scratch }, request, loadOptions, given);
      }));
    const planOn = async (opened: OpenedCluster, host: Host): Promise<PlannedTarget[]> => {
      try {
        void opened.cluster.identify();
        const [observed] = await Promise.all([orchestrator.observe(opened.cluster), opening]);
        const run = await runFor(observed);
        const allowedHosts = [...request.allowedHosts, ...(run.options.allowHosts ?? [])];
        return await orchestrator.planCluster({ opened, observed, kubeconfig, allowedHosts, own, trust, host }, run);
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
    const options = run?.options ?? (await loadOptions(NO_CONFIG));
    return assemblePlan(withRunWide(targets, { problems: run ? baseWarnings(run.base) : [] }), options);
  });
}

async function planEach(
  request: MergeRequest & { readonly contexts: readonly string[] },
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

function mappingOf(
  mapping: string,
  { form, pattern }: Orchestrator<unknown>['sourceName'],
  { cwd }: Host,
): [string, string] {
  const [, name, written] = /^([^=]+)=(.+)$/s.exec(mapping) ?? [];
  if (!name || !written || !pattern.test(name)) {
    throw usageError(`--source cannot be ${JSON.stringify(mapping)}`, `Write: --source ${form}=PATH`);
  }
  const folder = path.resolve(cwd, written);
  if (!isFolder(folder)) {
    throw usageError(`--source ${name}: there is no folder ${written}`);
  }
  return [name, folder];
}

interface Start extends Pick<Run, 'checkout' | 'mapped' | 'scratch'> {
  readonly followed: readonly string[];
}

async function runOf(
  { followed, ...start }: Start,
  request: MergeRequest,
  loadOptions: OptionsLoader,
  host: Host,
): Promise<Run> {
  const { checkout } = start;
  const usual = checkout.usualBranch ?? (await likeliestBranch(followed, checkout, host));
  const base = await openBase(checkout, request.base ?? `origin/${usual}`, host);
  const options = await loadOptions((await nearestAtBase(CONFIG_NAME, checkout, base)) ?? NO_CONFIG);
  if (options.mode === 'source') {
    throw usageError(
      'a merge is planned against the live objects, so there is no source mode',
      'Use --mode three-way.',
    );
  }
  return {
    ...start,
    base,
    branch: base.branch ?? usual,
    plansAll: request.plansAll,
    downloads: sharedDownloads(host),
    shared: memo(),
    inTurn: pLimit(PROGRAMS_AT_ONCE),
    options,
  };
}

const USUAL_BRANCHES = ['main', 'master'];

async function likeliestBranch(followed: readonly string[], { root }: Checkout, host: Host): Promise<string> {
  const named = followed.find((one) => USUAL_BRANCHES.includes(one)) ?? followed[0];
  if (named) return named;
  const refs = USUAL_BRANCHES.map((branch) => `refs/remotes/origin/${branch}`);
  const found = await askGit(['for-each-ref', '--count=1', '--format=%(refname:lstrip=3)', ...refs], root, host);
  return found?.trim() || 'main';
}

function baseWarnings({ isAhead, name }: Base): Problem[] {
  if (!isAhead) return [];
  const message = `${name} has commits that the checkout lacks, and the plan shows them as undone`;
  return [problemOf('behind-base', message, { hint: `Merge or rebase on ${name} first.` })];
}
