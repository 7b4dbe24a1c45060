import { refuseFlags, usageError, type Arguments } from '../../flags/flags.js';
import { refusedCommand } from '../../intent/join.js';
import type { Tool } from '../../intent/tool.js';
import { KplanError } from '../../objects/errors.js';
import type { Manifest } from '../../objects/manifests.js';
import { applyIntent, checkApplyFlags } from './apply.js';
import { deleteByNameIntent, deleteIntent } from './delete.js';
import { KUBECTL_VERBS, kubectlConnection, UNMODELLED } from './flags.js';
import { hasFiles, readInput } from './input.js';
import { pluginPolicyIn, readPreferences, withDefaultFlags } from './kuberc.js';
import { refusalsOfFlags } from './refusals.js';
import { wholeObjectIntent } from './whole-object.js';

export const kubectl: Tool = {
  verbs: KUBECTL_VERBS,
  command(verb, given, host) {
    const preferences = readPreferences(given, host);
    const args = withDefaultFlags(verb, given, preferences);
    refuseFlags(args, `kubectl ${verb}`, UNMODELLED);
    checkInput(verb, args);
    if (verb === 'apply') checkApplyFlags(args, host.env);
    // Read once, for however many clusters.
    let input: Promise<Manifest[]> | undefined;
    return {
      connection: { ...kubectlConnection(args), pluginPolicy: pluginPolicyIn(preferences) },
      async intent(session) {
        const refused = refusedCommand('kubectl', refusalsOfFlags(verb, args));
        if (refused) return refused;
        // Discovery runs while the files are read. If both fail, the fault in the files is the one to report.
        session.cluster.discover().catch(() => {});
        if (verb === 'delete' && !hasFiles(args)) return deleteByNameIntent(args, session);
        const manifests = await (input ??= readInput(verb, args, host));
        if (verb === 'delete') return deleteIntent(manifests, args, session);
        return verb === 'create' || verb === 'replace'
          ? wholeObjectIntent(verb, manifests, args, session)
          : applyIntent(manifests, args, session);
      },
    };
  },
};

function checkInput(verb: string, args: Arguments): void {
  const [word] = args.positionals;
  if (verb === 'create' && word !== undefined && !hasFiles(args)) {
    throw new KplanError('unsupported-flag', `kplan cannot preview kubectl create ${word}`, {
      hint: `Pipe it in: kubectl create ${word} … --dry-run=client -o yaml | kplan kubectl create -f -`,
    });
  }
  if (word !== undefined && (verb !== 'delete' || hasFiles(args))) {
    throw usageError(`unexpected argument ${JSON.stringify(word)}`, 'Give each file its own -f.');
  }
  if (verb !== 'delete' && !hasFiles(args)) throw usageError(`kubectl ${verb} needs -f or -k`);
}
