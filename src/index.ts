// The library. docs/library.md is its manual.
import { setMaxListeners } from 'node:events';
import { usageError } from './flags/flags.js';
import type { Host, Progress } from './host/host.js';
import { MODES, type Mode, type Plan } from './plan/types.js';
import { planCommandLine } from './planner/command-line.js';
import type { PlanOptions } from './planner/options.js';
import { assemblePlan } from './planner/plan.js';
import { planTarget } from './planner/target.js';
import type { RuleOptions } from './rules/from-options.js';
import { loadRules } from './rules/load.js';
import { filesIntent } from './tools/files.js';
import { isToolName, readCommandLine, TOOLS } from './tools/registry.js';

export type { RuleOptions } from './rules/from-options.js';
export type { Progress } from './host/host.js';
export { KplanError } from './objects/errors.js';
export type { Json, JsonObject } from './objects/json.js';
export type { KubeObject, Ref } from './objects/object.js';
export type { Gate } from './plan/gate-cases.js';
export { exitCodeOf, type ExitPolicy } from './plan/gates.js';
export type * from './plan/types.js';
export type { Format, RenderOptions } from './report/options.js';
export { render } from './report/render.js';

export interface Options extends RuleOptions {
  /** `server` by default. */
  readonly mode?: Mode;
  readonly showSecrets?: boolean;
  /** The credentials are the deployer's, so a permission that they lack fails the command. */
  readonly asDeployer?: boolean;
  /** False leaves out whether the workloads will still run. */
  readonly forecast?: boolean;
  /** The long names of flags that the tool has and kplan does not know. One that takes the next word ends in `=`. */
  readonly passFlags?: readonly string[];
  /** Globs: plan on each matching kubeconfig context. */
  readonly contexts?: readonly string[];
  /** Clusters planned at once. */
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

/**
 * Plans a deploy command, given as words: `['helm', 'upgrade', 'shop', './chart']`, or `['files', OLD, NEW]`.
 * A command that would fail still gives a plan, with its problems. Where there is no plan, rejects with a KplanError.
 */
export async function plan(command: readonly string[], options: Options = {}): Promise<Plan> {
  const { mode = 'server', showSecrets = false, asDeployer, forecast } = options;
  if (!MODES.includes(mode)) {
    throw usageError(`there is no mode ${JSON.stringify(mode)}`, `Use one of: ${MODES.join(', ')}.`);
  }
  const [name = '', ...words] = command;
  const finished = new AbortController();
  const host = hostFor(options, finished.signal);
  host.signal.throwIfAborted();
  try {
    const rules = await loadRules(options, host);
    const planning: PlanOptions = {
      mode: name === 'files' ? 'source' : mode,
      showSecrets,
      asDeployer,
      forecast,
      ...rules,
    };
    if (isToolName(name)) {
      const line = await readCommandLine(name, words, { passed: options.passFlags });
      return await planCommandLine(line, options, planning, host);
    }
    const [before, after, ...extra] = words;
    if (name !== 'files' || before === undefined || after === undefined || extra.length > 0) {
      throw usageError(
        'the command cannot be planned',
        `Start it with ${Object.keys(TOOLS).join(', ')}, or give files OLD NEW.`,
      );
    }
    const intent = await filesIntent(
      { before, after, chart: { release: 'release', namespace: undefined, flags: [], showSecrets } },
      host,
    );
    return assemblePlan([await planTarget({ name: { cluster: null }, intent, cluster: null }, planning)], planning);
  } finally {
    finished.abort();
  }
}

function hostFor(
  { signal, cwd = process.cwd(), env = process.env, stdin = '', onProgress }: Options,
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
