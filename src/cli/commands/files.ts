import { usageError, valueOf, type Flags } from '../../flags/flags.js';
import { planWithoutCluster } from '../../planner/without-cluster.js';
import { filesIntent } from '../../tools/files.js';
import type { Command } from '../command.js';
import { readInvocation, readOptions } from '../options.js';
import { present } from '../present.js';

const HELM_FLAGS: Flags = {
  values: { short: 'f', value: 'FILE', help: 'Values for both charts' },
  set: { value: 'KEY=VALUE', help: 'As in Helm' },
  'set-string': { value: 'KEY=VALUE', help: 'As in Helm' },
  'set-json': { value: 'KEY=JSON', help: 'As in Helm' },
  'set-file': { value: 'KEY=FILE', help: 'As in Helm' },
  'set-literal': { value: 'KEY=VALUE', help: 'As in Helm' },
  'kube-version': { value: 'VERSION', help: 'The Kubernetes version that charts see' },
  'api-versions': { short: 'a', value: 'LIST', help: 'Further API versions that charts see' },
};
const FLAGS: Flags = {
  release: { value: 'NAME', help: 'The release name that charts see; "release" by default' },
  namespace: { short: 'n', value: 'NAME', help: 'The namespace that charts see' },
  ...HELM_FLAGS,
};

export const filesCommand: Command = {
  usage: ['[options] files OLD NEW'],
  description:
    'Compares two sets of manifests object by object, with no cluster. Each side is a file, a folder (read with its subfolders), a kustomization, a chart, a URL, or - for standard input.',
  examples: [
    'kplan files old.yaml new.yaml',
    'kplan files overlays/staging overlays/prod',
    'kplan files chart-1.2/ chart-1.3/ -f prod.yaml',
  ],
  flags: FLAGS,
  plans: true,
  async run(invocation, io) {
    const args = readInvocation(invocation, 'files', FLAGS);
    const [before, after, ...extra] = args.positionals;
    if (before === undefined || after === undefined || extra.length > 0) {
      throw usageError('kplan files takes two paths', 'Write: kplan files OLD NEW');
    }
    if ((valueOf(args, 'mode') ?? 'source') !== 'source') {
      throw usageError('kplan files has no cluster, so its only mode is source');
    }
    const options = await readOptions(args, io);
    const chart = {
      release: valueOf(args, 'release') ?? 'release',
      namespace: valueOf(args, 'namespace'),
      flags: args.flags.filter(({ name }) => Object.hasOwn(HELM_FLAGS, name)),
      showSecrets: options.plan.showSecrets ?? false,
    };
    const intent = await filesIntent({ before, after, chart }, io);
    return present(await planWithoutCluster(intent, options.plan), options, io);
  },
};
