import { usageError, valueOf } from '../flags/flags.js';
import type { Host } from '../host/host.js';
import { withinTimeout } from '../host/time-limit.js';
import type { CommandLine } from '../intent/tool.js';
import type { Plan } from '../plan/types.js';
import { planCommand } from './command.js';
import type { ContextsRequest } from './contexts.js';
import type { PlanOptions } from './options.js';
import { assemblePlan } from './plan.js';

/** Plans a tool's command line: on its own cluster, or on each of the contexts given. */
export async function planCommandLine(
  { tool, verb, args }: CommandLine,
  request: Partial<ContextsRequest>,
  options: PlanOptions,
  host: Host,
): Promise<Plan> {
  const command = tool.command(verb, args, host);
  const { contexts, timeoutMs } = request;
  if (contexts) {
    if (contexts.length === 0) throw usageError('--contexts needs a name or a glob');
    if (valueOf(args, 'context', 'kube-context', 'kubeconfig-context')) {
      throw usageError("--contexts cannot be used with the tool's own context flag");
    }
    const { planContexts } = await import('./contexts.js');
    return assemblePlan(await planContexts(command, { ...request, contexts }, options, host), options);
  }
  return assemblePlan([await withinTimeout(host, timeoutMs, (timed) => planCommand(command, options, timed))], options);
}
