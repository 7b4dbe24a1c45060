// `kplan flux` and `kplan argocd`
import { durationOf, integerOf } from '../../flags/flags.js';
import type { MergeCommand } from '../../gitops/merge.js';
import type { PlanOptions } from '../../planner/options.js';
import type { ConfigText } from '../../rules/load.js';
import type { Command } from '../command.js';
import { CONTEXTS_FLAG, contextsOf, readInvocation, readOptions, type CommandOptions } from '../options.js';
import { present } from '../present.js';

const HELP = {
  flux: {
    description:
      'Shows what Flux will do to the cluster if the checkout is merged, uncommitted edits included. It follows Kustomizations and HelmReleases down to their objects. kplan.yaml is read at the base.',
    example: "--all --contexts 'prod-*'",
  },
  argocd: {
    description:
      'Shows what Argo CD will do to its clusters if the checkout is merged, uncommitted edits included. It follows Applications and ApplicationSets down to their objects. kplan.yaml is read at the base.',
    example: "--app 'shop-*'",
  },
};

export function mergeCommand(name: keyof typeof HELP, merge: MergeCommand): Command {
  const { description, example } = HELP[name];
  const flags = { ...merge.flags, ...CONTEXTS_FLAG };
  return {
    usage: [`[options] ${name} [PATH]`],
    description,
    examples: [
      `kplan ${name}`,
      `kplan ${name} -o markdown --fail-on loses-data,breaks-workload`,
      `kplan ${name} ${example}`,
    ],
    flags,
    plans: true,
    async run(invocation, io) {
      const args = readInvocation(invocation, name, flags);
      const extent = {
        contexts: contextsOf(args),
        concurrency: integerOf(args, 'concurrency', 1),
        timeoutMs: durationOf(args, 'timeout') || undefined,
      };
      // The options come from kplan.yaml at the base, so they can be read only once the merge has opened that.
      let reading: Promise<CommandOptions> | undefined;
      const loadOptions = async (config: ConfigText): Promise<PlanOptions> => {
        reading ??= readOptions(args, io, config);
        return (await reading).plan;
      };
      const plan = await merge.plan(args, extent, loadOptions, io);
      return present(plan, await (reading ?? readOptions(args, io)), io);
    },
  };
}
