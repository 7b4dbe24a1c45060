// `kplan argocd`
import { listOf, usageError, valueOf, valuesOf, type Arguments } from '../../flags/flags.js';
import { mergeFlags, mergeRequestOf } from '../../gitops/flags.js';
import { mergePlan, type MergeCommand, type Orchestrator } from '../../gitops/merge.js';
import type { Choices } from './model/scope.js';
import { observeArgo, type ObservedArgo } from './observe.js';
import { planCluster } from './plan-cluster.js';
import { branchesFollowedBy } from './sources/source.js';

const SOURCE_NAME = { form: 'URL', pattern: /./ };

export const argocd: MergeCommand = {
  flags: {
    ...mergeFlags({ controller: 'Argo CD', units: 'Application and ApplicationSet', sourceName: SOURCE_NAME.form }),
    app: { value: 'GLOB[,GLOB]', help: 'Plan only these Applications and their children, reached or not' },
    destination: { value: 'CLUSTER=CONTEXT', help: 'Reach that cluster by a context of your own; repeatable' },
    'argocd-namespace': { value: 'NAME', help: 'Which Argo CD, where the cluster has several' },
  },
  plan(args, extent, loadOptions, host) {
    const choices = choicesOf(args);
    const orchestrator: Orchestrator<ObservedArgo> = {
      sourceName: SOURCE_NAME,
      observe: (cluster) => observeArgo(cluster, valueOf(args, 'argocd-namespace')),
      followedBranches: ({ live }, checkout) => branchesFollowedBy(live.values(), checkout),
      planCluster: (request, run) => planCluster(request, run, choices),
    };
    return mergePlan(orchestrator, { ...extent, ...mergeRequestOf(args, 'argocd') }, loadOptions, host);
  },
};

function choicesOf(args: Arguments): Choices {
  const contexts = valuesOf(args, 'destination').map((mapping): [string, string] => {
    const [, cluster, context] = /^([^=]+)=(.+)$/s.exec(mapping) ?? [];
    if (cluster && context) return [cluster, context];
    throw usageError(
      `--destination cannot be ${JSON.stringify(mapping)}`,
      "Write: --destination CLUSTER=CONTEXT, with the cluster's name or server as Argo CD has it.",
    );
  });
  return { named: listOf(args, 'app'), contexts: new Map(contexts) };
}
