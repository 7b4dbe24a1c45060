// kapp's command line.
import type { ConnectionOptions } from '../../cluster/cluster.js';
import { defineFlags, isOn, listOf, refuseFlags, usageError, valueOf, type Arguments } from '../../flags/flags.js';
import type { Host } from '../../host/host.js';
import { KplanError } from '../../objects/errors.js';
import type { StringMap } from '../../objects/object.js';
import { readFilter } from './filter.js';
import type { Matcher } from './matchers.js';

const SHARED = `
  color column= debug json kube-api-burst= kube-api-qps= kubeconfig= kubeconfig-context= kubeconfig-yaml= profile=
  profile-output= warnings y,yes tty a,app= app-namespace= n,namespace= prev-app=
  apply-check-interval= apply-concurrency= apply-default-update-strategy= apply-exit-status apply-ignored apply-timeout=
  dangerous-ignore-failing-api-services dangerous-scope-to-fallback-allowed-namespaces
  diff-against-last-applied diff-anchored c,diff-changes diff-changes-yaml diff-context= diff-exit-status diff-filter=
  diff-line-numbers diff-mask diff-run diff-summary diff-ui-alpha exit-early-on-apply-error exit-early-on-wait-error
  filter= filter-age= filter-kind= filter-kind-name= filter-kind-ns= filter-kind-ns-name= filter-labels= filter-name=
  filter-ns= wait wait-check-interval= wait-concurrency= wait-ignored wait-resource-timeout= wait-timeout=`;

export const DELETE_FLAGS = defineFlags(SHARED);
export const DEPLOY_FLAGS = defineFlags(`${SHARED}
  f,file= sort p,patch labels= into-ns= map-ns= allow-all-ns allow-check allow-cluster allow-ns= logs logs-all preflight=
  app-changes-max-to-keep= app-metadata-file-output= dangerous-allow-empty-list-of-resources dangerous-disable-gk-scoping
  dangerous-override-ownership-of-existing-resources default-label-scoping-rules existing-non-labeled-resources-check
  existing-non-labeled-resources-check-concurrency=`);

const INLINE_KUBECONFIG = 'Write it to a file, and name that with --kubeconfig.';
const UNMODELLED = {
  'kubeconfig-yaml': INLINE_KUBECONFIG,
  'filter-age': 'What it picks depends on when kapp runs. Filter by kind, name or label instead.',
  'diff-filter': 'Use --filter-kind and its kin to narrow the deploy, or --only-action to narrow the plan.',
  preflight: 'Leave it out for the plan: the dry runs already show what the server refuses.',
};

export interface KappOptions {
  readonly connection: ConnectionOptions;
  readonly app: string;
  readonly previousApp: string | undefined;
  readonly appNamespace: string | undefined;
  /** For the app's record. */
  readonly appLabels: StringMap;
  readonly files: readonly string[];
  readonly filter: Matcher;
  readonly intoNamespace: string | undefined;
  readonly namespaceMap: ReadonlyMap<string, string>;
  /** What `--allow-check` permits besides the namespaces named above; undefined without it. */
  readonly allowed: { readonly cluster: boolean; readonly namespaces: readonly string[] | 'all' } | undefined;
  readonly defaultUpdateStrategy: string;
  readonly defaultLabelScoping: boolean;
  readonly againstLastApplied: boolean;
  readonly patch: boolean;
  readonly allowEmpty: boolean;
  readonly adoptsUnlabelled: boolean;
  readonly overridesOwnership: boolean;
  readonly appliesIgnored: boolean;
  readonly searchesAllKinds: boolean;
  readonly searchesAllNamespaces: boolean;
  readonly exitsEarly: boolean;
  readonly waits: boolean;
}

export function readOptions(verb: 'deploy' | 'delete', args: Arguments, { env }: Host): KappOptions {
  const command = `kapp ${verb}`;
  refuseFlags(args, command, UNMODELLED);
  if (env.KAPP_KUBECONFIG_YAML) {
    throw new KplanError('unsupported-flag', 'kplan cannot read KAPP_KUBECONFIG_YAML', { hint: INLINE_KUBECONFIG });
  }
  if (args.positionals.length > 0) {
    throw usageError(`${command} takes no arguments, but got ${args.positionals[0]}`, 'Name the app with -a NAME.');
  }
  const app = valueOf(args, 'app');
  const files = listOf(args, 'file');
  if (!app) throw usageError(`${command} needs an app`, 'Name it with -a NAME.');
  if (verb === 'deploy' && files.length === 0) throw usageError(`${command} needs files`, 'Name them with -f PATH.');
  const unlessOff = (name: string): boolean => valueOf(args, name) !== 'false';

  return {
    connection: {
      kubeconfig: valueOf(args, 'kubeconfig') || env.KAPP_KUBECONFIG || undefined,
      context: valueOf(args, 'kubeconfig-context') || env.KAPP_KUBECONFIG_CONTEXT || undefined,
      namespace: valueOf(args, 'namespace') || env.KAPP_NAMESPACE || undefined,
    },
    app,
    previousApp: valueOf(args, 'prev-app') || undefined,
    appNamespace: valueOf(args, 'app-namespace') || undefined,
    appLabels: Object.fromEntries(pairsOf(args, 'labels')),
    files,
    filter: readFilter(args),
    intoNamespace: valueOf(args, 'into-ns') || undefined,
    namespaceMap: new Map(pairsOf(args, 'map-ns')),
    allowed: isOn(args, 'allow-check') ? allowedBy(args) : undefined,
    defaultUpdateStrategy: valueOf(args, 'apply-default-update-strategy') ?? '',
    defaultLabelScoping: unlessOff('default-label-scoping-rules'),
    againstLastApplied: unlessOff('diff-against-last-applied'),
    patch: isOn(args, 'patch'),
    allowEmpty: isOn(args, 'dangerous-allow-empty-list-of-resources'),
    adoptsUnlabelled: unlessOff('existing-non-labeled-resources-check'),
    overridesOwnership: isOn(args, 'dangerous-override-ownership-of-existing-resources'),
    appliesIgnored: isOn(args, 'apply-ignored'),
    searchesAllKinds: verb === 'delete' || isOn(args, 'dangerous-disable-gk-scoping'),
    searchesAllNamespaces: !isOn(args, 'dangerous-scope-to-fallback-allowed-namespaces'),
    exitsEarly: unlessOff('exit-early-on-apply-error'),
    waits: unlessOff('wait'),
  };
}

function allowedBy(args: Arguments): KappOptions['allowed'] {
  const named = listOf(args, 'allow-ns');
  const allowsAll = isOn(args, 'allow-all-ns') && named.length === 0;
  return { cluster: isOn(args, 'allow-cluster'), namespaces: allowsAll ? 'all' : named };
}

function pairsOf(args: Arguments, name: string): [string, string][] {
  return listOf(args, name).map((pair) => {
    const at = pair.indexOf('=');
    if (at < 1) throw usageError(`--${name} cannot be ${JSON.stringify(pair)}`, `Write --${name} FROM=TO.`);
    return [pair.slice(0, at), pair.slice(at + 1)];
  });
}
