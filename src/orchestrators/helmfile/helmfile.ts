// From the words after `helmfile` to a plan.
import { usageError, type Arguments } from '../../flags/flags.js';
import type { Host } from '../../host/host.js';
import { withinTimeout } from '../../host/time-limit.js';
import { withRunWide } from '../../plan/run-wide.js';
import type { Plan } from '../../plan/types.js';
import { notModelled } from '../../planner/command-line.js';
import type { PlanOptions } from '../../planner/options.js';
import { assemblePlan } from '../../planner/plan.js';
import { readVerb, type ForeignFlags } from '../../tools/registry.js';
import { HELMFILE_VERBS, type HelmfileCommand, type HelmfileVerb } from './flags.js';
import { planHelmfile, type HelmfileRequest } from './plan-helmfile.js';

export function readHelmfileCommand(
  words: readonly string[],
  foreign: ForeignFlags,
): HelmfileCommand & { readonly guests: Arguments } {
  const { verb, ...line } = readVerb({ name: 'helmfile', verbs: HELMFILE_VERBS }, words, foreign);
  const [stray] = line.args.positionals;
  if (stray === undefined) return { ...line, verb: verb as HelmfileVerb };
  throw usageError(
    `helmfile ${verb} takes no argument such as ${JSON.stringify(stray)}`,
    'Name a state file with -f, or a release with -l name=NAME.',
  );
}

export async function helmfilePlan(
  request: HelmfileRequest & { readonly timeoutMs?: number },
  options: PlanOptions,
  host: Host,
): Promise<Plan> {
  const targets = await withinTimeout(host, request.timeoutMs, (timed) => planHelmfile(request, options, timed));
  return assemblePlan(withRunWide(targets, { problems: request.command.unmodelled.map(notModelled) }), options);
}
