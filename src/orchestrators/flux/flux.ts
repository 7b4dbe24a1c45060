// `kplan flux`
import { isOn } from '../../flags/flags.js';
import type { Checkout } from '../../gitops/checkout.js';
import { mergeFlags, mergeRequestOf } from '../../gitops/flags.js';
import { mergePlan, type MergeCommand, type Orchestrator } from '../../gitops/merge.js';
import { sourceSpecOf } from './model/specs.js';
import { observeFlux, type ObservedFlux } from './observe.js';
import { planCluster } from './plan-cluster.js';
import { branchOf, isOfCheckout } from './sources/source.js';

const SOURCE_NAME = { form: 'NAMESPACE/NAME', pattern: /^[^/]+\/[^/]+$/ };

export const flux: MergeCommand = {
  flags: {
    ...mergeFlags({ controller: 'Flux', units: 'Kustomization and HelmRelease', sourceName: SOURCE_NAME.form }),
    decrypt: { help: 'Decrypt SOPS files with sops, to compare their values' },
  },
  plan(args, extent, loadOptions, host) {
    const orchestrator: Orchestrator<ObservedFlux> = {
      sourceName: SOURCE_NAME,
      observe: observeFlux,
      followedBranches,
      planCluster: (request, run) => planCluster(request, run, isOn(args, 'decrypt')),
    };
    return mergePlan(orchestrator, { ...extent, ...mergeRequestOf(args, 'flux') }, loadOptions, host);
  },
};

function followedBranches({ live }: ObservedFlux, checkout: Checkout): string[] {
  const sources = [...live.values()].filter((object) => isOfCheckout(object, checkout));
  return sources.flatMap((source) => branchOf(sourceSpecOf(source)) ?? []);
}
