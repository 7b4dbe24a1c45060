// The flags of `kplan flux`.
import { isOn, listOf, usageError, valueOf, valuesOf, type Arguments, type Flags } from '../../flags/flags.js';
import type { FluxRequest } from './flux.js';

export const FLUX_FLAGS: Flags = {
  base: { value: 'REF', help: 'What the checkout is merged into; origin/HEAD by default' },
  all: { help: 'Plan every Kustomization and HelmRelease, and not only those that the merge reaches' },
  source: { value: 'NAMESPACE/NAME=PATH', help: 'A folder that stands for a source; repeatable' },
  'allow-host': { value: 'GLOB[,GLOB]', help: 'Contact these hosts, though only the checkout names them' },
  decrypt: { help: 'Decrypt SOPS files with sops, to compare their values' },
  'trust-kubeconfigs': { help: "Let remote clusters' kubeconfig Secrets run programs and read files here" },
  kubeconfig: { value: 'FILE', help: 'The kubeconfig to use' },
  context: { value: 'NAME', help: 'The context of the cluster that Flux runs in' },
};

export function fluxRequestOf(args: Arguments): FluxRequest {
  const [path = '.', ...extra] = args.positionals;
  if (extra.length > 0) throw usageError('kplan flux takes one path', 'Write: kplan flux [PATH]');
  return {
    path,
    base: valueOf(args, 'base'),
    plansAll: isOn(args, 'all'),
    sources: valuesOf(args, 'source'),
    allowedHosts: listOf(args, 'allow-host'),
    decrypts: isOn(args, 'decrypt'),
    trust: isOn(args, 'trust-kubeconfigs') ? 'everything' : 'authority-files',
    connection: { kubeconfig: valueOf(args, 'kubeconfig'), context: valueOf(args, 'context') },
  };
}
