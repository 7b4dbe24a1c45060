import type { CommandList } from './command.js';

export const COMMANDS: CommandList = {
  helm: {
    summary: 'Preview helm install, upgrade, rollback or uninstall',
    load: async () => (await import('./commands/tool.js')).helmCommand,
  },
  kubectl: {
    summary: 'Preview kubectl apply, create, replace or delete',
    load: async () => (await import('./commands/tool.js')).kubectlCommand,
  },
  kapp: {
    summary: 'Preview kapp deploy or delete; no kapp is needed',
    load: async () => (await import('./commands/tool.js')).kappCommand,
  },
  helmfile: {
    summary: 'Preview helmfile apply, sync or destroy',
    load: async () => (await import('./commands/helmfile.js')).helmfileCommand,
  },
  flux: {
    summary: 'Preview a merge to a Flux repository',
    load: async () => {
      const { mergeCommand } = await import('./commands/merge.js');
      const { flux } = await import('../orchestrators/flux/flux.js');
      return mergeCommand('flux', flux);
    },
  },
  argocd: {
    summary: 'Preview a merge to an Argo CD repository',
    load: async () => {
      const { mergeCommand } = await import('./commands/merge.js');
      const { argocd } = await import('../orchestrators/argocd/argocd.js');
      return mergeCommand('argocd', argocd);
    },
  },
  fleet: {
    summary: 'Preview Sveltos profiles on all their clusters',
    load: async () => (await import('./commands/fleet.js')).fleetCommand,
  },
  controller: {
    summary: 'Keep a report for each DryRun profile in a management cluster',
    load: async () => (await import('./commands/controller.js')).controllerCommand,
  },
  files: {
    summary: 'Compare two files, folders, kustomizations or charts, with no cluster',
    load: async () => (await import('./commands/files.js')).filesCommand,
  },
  show: {
    summary: "Draw saved plans as one, or the controller's reports, in any format",
    load: async () => (await import('./commands/show.js')).showCommand,
  },
  verify: {
    summary: 'After a deploy: say whether the cluster is as a saved plan said',
    load: async () => (await import('./commands/verify.js')).verifyCommand,
  },
  drift: {
    summary: 'Say what has been changed or deleted by hand in Helm releases',
    load: async () => (await import('./commands/drift.js')).driftCommand,
  },
  diff: {
    summary: 'Stand in for helm-diff',
    load: async () => (await import('./commands/diff.js')).diffCommand,
  },
  'install-plugin': {
    summary: 'Install kplan as helm plan, or as helm diff',
    load: async () => (await import('./commands/install-plugin.js')).installPluginCommand,
  },
  completion: {
    summary: 'Print completion for bash, zsh or fish',
    load: async () => (await import('./commands/completion.js')).completionCommand(COMMANDS),
  },
};
