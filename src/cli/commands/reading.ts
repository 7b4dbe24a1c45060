// What `verify` and `drift` share: they only read, so the options that shape a deploy's plan have no meaning.
import { usageError, valueOf, type Arguments, type Flags } from '../../flags/flags.js';
import type { ClusterChoice } from '../../comparisons/clusters.js';
import { CONTEXTS_FLAG, contextsOf, type CommandOptions } from '../options.js';

export const READING_FLAGS: Flags = {
  ...CONTEXTS_FLAG,
  kubeconfig: { value: 'FILE', help: 'The kubeconfig to use' },
  context: { value: 'NAME', help: 'The kubeconfig context to use' },
};

const OF_DEPLOYS = [
  'mode',
  'three-way-merge',
  'as-deployer',
  'no-forecast',
  'expect',
  'yaml-state',
  'detailed-exitcode',
];

export function refuseDeployOptions(args: Arguments, command: string): void {
  const idle = args.flags.find(({ name }) => OF_DEPLOYS.includes(name));
  if (idle) {
    throw usageError(`--${idle.name} is not an option of kplan ${command}`, 'It plans no deploy. Leave it out.');
  }
}

export function clusterChoiceOf(args: Arguments, { concurrency, timeoutMs }: CommandOptions): ClusterChoice {
  const connection = { kubeconfig: valueOf(args, 'kubeconfig'), context: valueOf(args, 'context') };
  return { connection, contexts: contextsOf(args), concurrency, timeoutMs };
}
