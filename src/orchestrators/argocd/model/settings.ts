// What argocd-cm, argocd-cmd-params-cm and the installed version say. Pure.
import { entriesOf, isList, listAt, objectAt, own, stringAt, type Json } from '../../../objects/json.js';
import { groupOf, type KubeObject, type Ref } from '../../../objects/object.js';
import { parseYaml } from '../../../objects/yaml-read.js';
import { matchesName } from './glob.js';
import { ignoreRuleOf, type IgnoreRule } from './specs.js';

export const SETTINGS = 'argocd-cm';
export const PARAMETERS = 'argocd-cmd-params-cm';

export interface Settings {
  readonly namespace: string;
  readonly tracking: Tracking;
  /** Patterns for the further namespaces that may hold Applications. */
  readonly applicationNamespaces: readonly string[];
  readonly diffsOnServer: boolean;
  readonly ignoresAggregatedRoles: boolean;
  readonly impersonates: boolean;
  readonly sets: SetSettings;
  /** kustomize's, for the version that a source names, if any. */
  buildOptions(version: string): string[];
  ignoreRulesFor(type: Pick<Ref, 'apiVersion' | 'kind'>): IgnoreRule[];
  isExcluded(type: Pick<Ref, 'apiVersion' | 'kind'>, server: string): boolean;
}

export interface Tracking {
  /** `annotation`, `label` or `annotation+label` */
  readonly method: string;
  readonly labelKey: string;
  readonly installationId: string | undefined;
}

interface SetSettings {
  readonly policy: string;
  readonly allowsOwnPolicy: boolean;
  /** `*` stops at a slash in the pattern of a Git files generator. */
  readonly hasNewGlobbing: boolean;
  readonly syncsProgressively: boolean;
  readonly preserved: { readonly labels: readonly string[]; readonly annotations: readonly string[] };
}

interface Installation {
  readonly settings: KubeObject;
  readonly parameters: KubeObject | undefined;
  readonly controllers: readonly KubeObject[];
}

/** The keys that bear on a plan. */
export const TELLING_KEYS =
  /^(application\.|installationID|kustomize\.|resource\.(exclusions|inclusions|compareoptions|customizations$|customizations\.ignoreDifferences))/;

const ALWAYS_EXCLUDED: readonly Json[] = [
  { apiGroups: ['events.k8s.io', 'metrics.k8s.io'] },
  { apiGroups: [''], kinds: ['Event'] },
  { apiGroups: ['coordination.k8s.io'], kinds: ['Lease'] },
];

export function settingsFrom({ settings, parameters, controllers }: Installation): Settings {
  const setting = (key: string): string => stringAt(settings, 'data', key) ?? '';
  const yaml = (key: string): Json => parseYaml(setting(key), `${SETTINGS}: ${key}`);
  const parameter = (key: string): string => stringAt(parameters, 'data', key) ?? '';
  const exclusions = [...ALWAYS_EXCLUDED, ...listAt(yaml('resource.exclusions'))];
  const inclusions = listAt(yaml('resource.inclusions'));
  const rules = ignoreRulesIn(settings, yaml('resource.customizations'));
  const isBeforeVersion3 = controllers.some((one) => /:v[12]\./.test(imageOf(one)));
  return {
    namespace: settings.metadata.namespace ?? '',
    tracking: {
      method: setting('application.resourceTrackingMethod') || (isBeforeVersion3 ? 'label' : 'annotation'),
      labelKey: setting('application.instanceLabelKey') || 'app.kubernetes.io/instance',
      installationId: setting('installationID') || undefined,
    },
    applicationNamespaces: listIn(parameter('application.namespaces')),
    diffsOnServer: parameter('controller.diff.server.side') === 'true',
    ignoresAggregatedRoles: own(yaml('resource.compareoptions'), 'ignoreAggregatedRoles') === true,
    impersonates: setting('application.sync.impersonation.enabled') === 'true',
    sets: setSettingsFrom((key) => parameter(`applicationsetcontroller.${key}`)),
    buildOptions: (version) => setting(`kustomize.buildOptions${version && `.${version}`}`).match(/[^\s=]+/g) ?? [],
    ignoreRulesFor: ({ apiVersion, kind }) =>
      rules.flatMap((rule) =>
        matchesName(rule.group, groupOf(apiVersion)) && matchesName(rule.kind, kind) ? rule.ignored : [],
      ),
    isExcluded: (type, server) => isExcluded({ ...type, server }, exclusions, inclusions),
  };
}

function imageOf(controller: KubeObject): string {
  const image = stringAt(controller, 'spec', 'template', 'spec', 'containers', 0, 'image') ?? '';
  return controller.metadata.name.includes('application-controller') ? image : '';
}

function listIn(text: string): string[] {
  return text.match(/[^\s,]+/g) ?? [];
}

function setSettingsFrom(parameter: (key: string) => string): SetSettings {
  const override = parameter('enable.policy.override');
  return {
    policy: parameter('policy') || 'sync',
    allowsOwnPolicy: override ? override === 'true' : !parameter('policy'),
    hasNewGlobbing: parameter('enable.new.git.file.globbing') === 'true',
    syncsProgressively: parameter('enable.progressive.syncs') === 'true',
    preserved: {
      labels: listIn(parameter('global.preserved.labels')),
      annotations: listIn(parameter('global.preserved.annotations')),
    },
  };
}

/** From a key for each kind, and from the older single key. */
function ignoreRulesIn(settings: KubeObject, older: Json): { group: string; kind: string; ignored: IgnoreRule }[] {
  const newer = entriesOf(objectAt(settings, 'data')).flatMap(([key, text]) => {
    const type = /^resource\.customizations\.ignoreDifferences\.(.+)/.exec(key)?.[1];
    return type ? [{ type: type.replace('_', '/').replace(/^all$/, '*/*'), text: String(text) }] : [];
  });
  const all = [
    ...entriesOf(older).map(([type, entry]) => ({ type, text: stringAt(entry, 'ignoreDifferences') ?? '' })),
    ...newer,
  ];
  return all.map(({ type, text }) => {
    const where = `${SETTINGS}: the ignoreDifferences of ${type}`;
    const [kind = '', group = ''] = type.split('/').reverse();
    return { group, kind, ignored: ignoreRuleOf(parseYaml(text, where), where) };
  });
}

function isExcluded(
  { apiVersion, kind, server }: Pick<Ref, 'apiVersion' | 'kind'> & { readonly server: string },
  exclusions: readonly Json[],
  inclusions: readonly Json[],
): boolean {
  const fits = (filter: Json, field: string, text: string): boolean => {
    const patterns = own(filter, field);
    return !isList(patterns) || patterns.length === 0 || patterns.some((one) => matchesName(String(one), text));
  };
  const isOfCluster = (filter: Json): boolean => fits(filter, 'clusters', server);
  const isMatch = (filter: Json): boolean =>
    isOfCluster(filter) && fits(filter, 'apiGroups', groupOf(apiVersion)) && fits(filter, 'kinds', kind);
  return exclusions.some(isMatch) || (inclusions.some(isOfCluster) && !inclusions.some(isMatch));
}
