import { findDrift } from '../../comparisons/drift.js';
import { isOn, valueOf, type Flags } from '../../flags/flags.js';
import type { Command } from '../command.js';
import { readInvocation, readOptions } from '../options.js';
import { present } from '../present.js';
import { clusterChoiceOf, READING_FLAGS, refuseDeployOptions } from './reading.js';

const FLAGS: Flags = {
  namespace: { short: 'n', value: 'NAME', help: "The releases of this namespace; the context's by default" },
  'all-namespaces': { short: 'A', help: 'The releases of every namespace' },
  ...READING_FLAGS,
};

export const driftCommand: Command = {
  usage: ['[options] drift [-n NAMESPACE | -A] [RELEASE...]'],
  description:
    'Says what has been changed or deleted by hand in each Helm release, and by whom. It needs no chart, and only read access. With --fail-on drift it exits 4 if it finds any.',
  examples: ['kplan drift -n shop', "kplan drift -A --contexts 'prod-*' --fail-on drift -o markdown"],
  flags: FLAGS,
  plans: true,
  async run(invocation, io) {
    const args = readInvocation(invocation, 'drift', FLAGS);
    refuseDeployOptions(args, 'drift');
    const options = await readOptions(args, io);
    const request = {
      ...clusterChoiceOf(args, options),
      namespace: valueOf(args, 'namespace'),
      allNamespaces: isOn(args, 'all-namespaces'),
      releases: args.positionals,
    };
    return present(await findDrift(request, options.plan, io), options, io);
  },
};
