// The library. docs/library.md is its manual.
import { setMaxListeners } from 'node:events';
import type { ConnectionOptions } from './cluster/cluster.js';
import { parseArguments, usageError } from './flags/flags.js';
import type { Host, Progress } from './host/host.js';
import { MODES, type Mode, type Plan } from './plan/types.js';
import { planCommandLine } from './planner/command-line.js';
import type { PlanOptions } from './planner/options.js';
import { planWithoutCluster } from './planner/without-cluster.js';
import type { RuleOptions } from './rules/from-options.js';
import { loadRules, type ConfigText } from './rules/load.js';
import { filesIntent } from './tools/files.js';
import { isToolName, readCommandLine, TOOLS } from './tools/registry.js';

export type { RuleOptions } from './rules/from-options.js';
export type { Progress } from './host/host.js';
export { KplanError } from './objects/errors.js';
export type { Json, JsonObject } from './objects/json.js';
export type { KubeObject, Ref } from './objects/object.js';
export type { Gate } from './plan/gate-cases.js';
export { exitCodeOf, type ExitPolicy } from './plan/gates.js';
export { joinPlans } from './plan/join.js';
export { parsePlan } from './plan/saved.js';
export type * from './plan/types.js';
export type { Format, RenderOptions } from './report/options.js';
export { render } from './report/render.js';

/** What every call takes. */
export interface CommonOptions extends RuleOptions {
  readonly showSecrets?: boolean;
  /** Globs: work on each matching kubeconfig context. */
  readonly contexts?: readonly string[];
  /** Clusters worked on at once. */
  readonly concurrency?: number;
  /** For each cluster. */
  readonly timeoutMs?: number;
  /** Aborting stops helm and every request, and rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  /** What relative paths start from; the process's by default. */
  readonly cwd?: string;
  /** The whole environment, for kplan and the programs it starts; the process's by default. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** What `-f -` reads. */
  readonly stdin?: string | Uint8Array;
  readonly onProgress?: (progress: Progress) => void;
}

export interface Options extends CommonOptions {
  /** `server` by default. */
  readonly mode?: Mode;
  /** The credentials are the deployer's, so a permission that they lack fails the command. */
  readonly asDeployer?: boolean;
  /** False leaves out whether the workloads will still run. */
  readonly forecast?: boolean;
  /** The long names of flags that the tool has and kplan does not know. One that takes the next word ends in `=`. */
  readonly passFlags?: readonly string[];
  /** An approved plan. The result's `comparison` says how it differs from that. */
  readonly expect?: Plan;
}

export interface VerifyOptions extends CommonOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
}

export interface DriftOptions extends VerifyOptions {
  /** The context's own by default. */
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  /** Names; every release by default. */
  readonly releases?: readonly string[];
}

/**
 * Plans a deploy command, given as words: `['helm', 'upgrade', 'shop', './chart']`, or `['files', OLD, NEW]`.
 * A command that would fail still gives a plan, with its problems. Where there is no plan, rejects with a KplanError.
 */
export async function plan(command: readonly string[], options: Options = {}): Promise<Plan> {
  const { mode = 'server', asDeployer, forecast, expect } = options;
  if (!MODES.includes(mode)) {
    throw usageError(`there is no mode ${JSON.stringify(mode)}`, `Use one of: ${MODES.join(', ')}.`);
  }
  const made = await working(options, (load, host) => {
    const loadOptions: OptionsLoader = async (config) => ({ ...(await load(config)), mode, asDeployer, forecast });
    return planWords(command, options, loadOptions, host);
  });
  return expect ? (await import('./comparisons/expect/expect.js')).comparedWith(expect, made) : made;
}

/** After a deploy: the result's `comparison` lists all that is not as the plan said. */
export function verify(saved: Plan, options: VerifyOptions = {}): Promise<Plan> {
  return working(options, async (load, host) => {
    const { verifyPlan } = await import('./comparisons/verify/verify.js');
    return verifyPlan(
      { ...options, connection: connectionOf(options), plan: saved, trust: 'authority-files' },
      await load(),
      host,
    );
  });
}

/** The result's `comparison` lists all that has been changed or deleted by hand in Helm releases. */
export function drift(options: DriftOptions = {}): Promise<Plan> {
  return working(options, async (load, host) => {
    const { findDrift } = await import('./comparisons/drift.js');
    return findDrift({ ...options, connection: connectionOf(options) }, await load(), host);
  });
}

function connectionOf({ kubeconfig, context }: VerifyOptions): ConnectionOptions {
  return { kubeconfig, context };
}

/** `config` takes the place of the nearest kplan.yaml. */
type OptionsLoader = (config?: ConfigText) => Promise<PlanOptions>;

async function working(
  options: CommonOptions,
  work: (load: OptionsLoader, host: Host) => Promise<Plan>,
): Promise<Plan> {
  const finished = new AbortController();
  const host = hostFor(options, finished.signal);
  host.signal.throwIfAborted();
  try {
    const common = { mode: 'server', showSecrets: options.showSecrets ?? false } as const;
    return await work(async (config) => ({ ...common, ...(await loadRules(options, host, config)) }), host);
  } finally {
    finished.abort();
  }
}

async function planWords(
  [name = '', ...words]: readonly string[],
  options: Options,
  loadOptions: OptionsLoader,
  host: Host,
): Promise<Plan> {
  if (name === 'flux' || name === 'argocd') {
    const merge =
      name === 'flux'
        ? (await import('./orchestrators/flux/flux.js')).flux
        : (await import('./orchestrators/argocd/argocd.js')).argocd;
    return merge.plan(parseArguments(words, merge.flags, { command: name }), options, loadOptions, host);
  }
  const planning = await loadOptions();
  const foreign = { passed: options.passFlags };
  if (isToolName(name)) return planCommandLine(await readCommandLine(name, words, foreign), options, planning, host);
  if (name === 'helmfile') {
    if (options.contexts) throw usageError('a helmfile names its own contexts', 'Leave out the option contexts.');
    const { helmfilePlan, readHelmfileCommand } = await import('./orchestrators/helmfile/helmfile.js');
    return helmfilePlan({ ...options, command: readHelmfileCommand(words, foreign) }, planning, host);
  }
  const [before, after, ...extra] = words;
  if (name !== 'files' || before === undefined || after === undefined || extra.length > 0) {
    const names = [...Object.keys(TOOLS), 'helmfile', 'flux', 'argocd'].join(', ');
    throw usageError('the command cannot be planned', `Start it with ${names}, or give files OLD NEW.`);
  }
  const chart = { release: 'release', namespace: undefined, flags: [], showSecrets: planning.showSecrets ?? false };
  return planWithoutCluster(await filesIntent({ before, after, chart }, host), planning);
}

function hostFor(
  { signal, cwd = process.cwd(), env = process.env, stdin = '', onProgress }: CommonOptions,
  finished: AbortSignal,
): Host {
  const either = AbortSignal.any(signal ? [signal, finished] : [finished]);
  setMaxListeners(0, either);
  return {
    env,
    cwd,
    signal: either,
    interactive: false,
    readStdin: async () => Buffer.from(stdin),
    progress: (progress) => onProgress?.(progress),
  };
}
