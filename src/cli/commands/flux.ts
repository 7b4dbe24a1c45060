import { durationOf, integerOf, type Flags } from '../../flags/flags.js';
import { FLUX_FLAGS, fluxRequestOf } from '../../orchestrators/flux/flags.js';
import { fluxPlan } from '../../orchestrators/flux/flux.js';
import type { PlanOptions } from '../../planner/options.js';
import type { ConfigText } from '../../rules/load.js';
import type { Command } from '../command.js';
import { CONTEXTS_FLAG, contextsOf, readInvocation, readOptions, type CommandOptions } from '../options.js';
import { present } from '../present.js';

const FLAGS: Flags = { ...FLUX_FLAGS, ...CONTEXTS_FLAG };

export const fluxCommand: Command = {
  usage: ['[options] flux [PATH]'],
  description:
    'Shows what Flux will do to the cluster if the checkout is merged, uncommitted edits included. It follows Kustomizations and HelmReleases down to their objects. kplan.yaml is read at the base.',
  examples: [
    'kplan flux',
    'kplan flux -o markdown --fail-on loses-data,breaks-workload',
    "kplan flux --all --contexts 'prod-*'",
  ],
  flags: FLAGS,
  plans: true,
  async run(invocation, io) {
    const args = readInvocation(invocation, 'flux', FLAGS);
    const limits = {
      concurrency: integerOf(args, 'concurrency', 1),
      timeoutMs: durationOf(args, 'timeout') || undefined,
    };
    let reading: Promise<CommandOptions> | undefined;
    const loadOptions = async (config: ConfigText): Promise<PlanOptions> =>
      (await (reading ??= readOptions(args, io, config))).plan;
    const plan = await fluxPlan({ ...fluxRequestOf(args), ...limits, contexts: contextsOf(args) }, loadOptions, io);
    return present(plan, await (reading ?? readOptions(args, io)), io);
  },
};
