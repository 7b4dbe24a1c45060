// The flags that `kplan flux` and `kplan argocd` share.
import { isOn, listOf, usageError, valueOf, valuesOf, type Arguments, type Flags } from '../flags/flags.js';
import type { MergeRequest } from './merge.js';

export interface FlagWords {
  /** "Flux" */
  readonly controller: string;
  /** "Application" */
  readonly units: string;
  readonly sourceName: string;
}

export function mergeFlags({ controller, units, sourceName }: FlagWords): Flags {
  return {
    base: { value: 'REF', help: 'What the checkout is merged into; origin/HEAD by default' },
    all: { help: `Plan every ${units}, and not only those that the merge reaches` },
    source: { value: `${sourceName}=PATH`, help: 'A folder that stands for a source; repeatable' },
    'allow-host': { value: 'GLOB[,GLOB]', help: 'Contact these hosts, though only the checkout names them' },
    'trust-kubeconfigs': { help: "Let remote clusters' Secrets run programs and read files here" },
    kubeconfig: { value: 'FILE', help: 'The kubeconfig to use' },
    context: { value: 'NAME', help: `The context of the cluster that ${controller} runs in` },
  };
}

export function mergeRequestOf(args: Arguments, command: string): MergeRequest {
  const [path = '.', ...extra] = args.positionals;
  if (extra.length > 0) throw usageError(`kplan ${command} takes one path`, `Write: kplan ${command} [PATH]`);
  return {
    path,
    base: valueOf(args, 'base'),
    plansAll: isOn(args, 'all'),
    sources: valuesOf(args, 'source'),
    allowedHosts: listOf(args, 'allow-host'),
    trust: isOn(args, 'trust-kubeconfigs') ? 'everything' : 'authority-files',
    connection: { kubeconfig: valueOf(args, 'kubeconfig'), context: valueOf(args, 'context') },
  };
}
