import { usageError, valueOf } from '../flags/flags.js';
import type { Host } from '../host/host.js';
import { withinTimeout } from '../host/time-limit.js';
import { amended } from '../intent/step.js';
import type { CommandLine, ToolCommand } from '../intent/tool.js';
import { problemOf } from '../plan/problems.js';
import type { Plan, Problem } from '../plan/types.js';
import { planCommand } from './command.js';
import type { ContextsRequest } from './contexts.js';
import type { PlanOptions } from './options.js';
import { assemblePlan } from './plan.js';

/** Plans a tool's command line: on its own cluster, or on each of the contexts given. */
export async function planCommandLine(
  { tool, verb, args, unmodelled }: CommandLine,
  request: Partial<ContextsRequest>,
  options: PlanOptions,
  host: Host,
): Promise<Plan> {
  const command = withWarnings(tool.command(verb, args, host), unmodelled.map(notModelled));
  const { contexts, timeoutMs } = request;
  if (contexts) {
    if (valueOf(args, 'context', 'kube-context', 'kubeconfig-context')) {
      throw usageError("--contexts cannot be used with the tool's own context flag");
    }
    const { planContexts } = await import('./contexts.js');
    return assemblePlan(await planContexts(command, { ...request, contexts }, options, host), options);
  }
  return assemblePlan([await withinTimeout(host, timeoutMs, (timed) => planCommand(command, options, timed))], options);
}

export function notModelled(flag: string): Problem {
  return problemOf('flag-not-modelled', `kplan does not know the flag --${flag}, so the plan may lack what that does`);
}

function withWarnings(command: ToolCommand, warnings: readonly Problem[]): ToolCommand {
  if (warnings.length === 0) return command;
  return {
    ...command,
    async intent(session) {
      const intent = await amended(await command.intent(session));
      return { ...intent, problems: [...(intent.problems ?? []), ...warnings] };
    },
  };
}
