// What kapp 0.60 carries over from the live object into an update.
import { isEmpty, listAt, own, stringAt } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import type { RebaseRule } from '../config.js';
import { dotted, type FieldPath } from '../field-path.js';
import { allOf, everything, ofKind, unlessAnnotated, type Matcher } from '../matchers.js';
import { DEFINITION, NAMESPACE, POD, SERVICE, SERVICE_ACCOUNT } from './kinds.js';

const annotation = (key: string): FieldPath => ['metadata', 'annotations', key];
export const DEPLOYMENT_REVISION = annotation('deployment.kubernetes.io/revision');

function copy(sources: readonly string[], matches: Matcher, paths: readonly FieldPath[]): RebaseRule[] {
  return paths.map((path) => ({ type: 'copy', matches, path, sources }));
}

/** The input's value if it has one, else the live one. */
function fill(matches: Matcher, ...paths: readonly FieldPath[]): RebaseRule[] {
  return copy(['new', 'existing'], matches, paths);
}

/** Keeps the Secrets that a controller has attached to a ServiceAccount: of each sort, the last. */
function keepGeneratedSecrets(current: KubeObject, live: KubeObject): KubeObject {
  const keep = (account: KubeObject, [field, sort]: readonly [string, string]): KubeObject => {
    const names = (of: KubeObject): (string | undefined)[] => listAt(of, field).map((item) => stringAt(item, 'name'));
    const name = names(live).findLast((candidate) => candidate?.startsWith(`${live.metadata.name}-${sort}-`));
    return !name || names(account).includes(name)
      ? account
      : { ...account, [field]: [...listAt(account, field), { name }] };
  };
  const sorts = [
    ['imagePullSecrets', 'dockercfg'],
    ['secrets', 'token'],
    ['secrets', 'dockercfg'],
  ] as const;
  return sorts.reduce(keep, current);
}

const FILLED_BY_SECRETGEN = allOf(
  ofKind('v1', 'Secret'),
  ({ metadata }) => own(metadata.annotations, 'secretgen.carvel.dev/image-pull-secret') !== undefined,
  unlessAnnotated('disable-default-secretgen-rebase-rules'),
);
const AGGREGATED_ROLE = allOf(
  ofKind('rbac.authorization.k8s.io/v1', 'ClusterRole'),
  (role) => !isEmpty(role.aggregationRule),
);

export const DEFAULT_REBASE_RULES: readonly RebaseRule[] = [
  ...copy(['existing'], everything, [['metadata']]),
  ...['metadata.labels', 'metadata.annotations']
    .map(dotted)
    .flatMap((path): RebaseRule[] => [
      { type: 'remove', matches: everything, path },
      ...copy(['new'], everything, [path]),
    ]),
  ...fill(SERVICE, dotted('spec.clusterIP'), dotted('spec.healthCheckNodePort')),
  ...fill(
    NAMESPACE,
    dotted('spec.finalizers'),
    ...['mcs', 'supplemental-groups', 'uid-range'].map((name) => annotation(`openshift.io/sa.scc.${name}`)),
  ),
  ...fill(
    ofKind('v1', 'PersistentVolumeClaim'),
    ...['bind-completed', 'bound-by-controller', 'migrated-to'].map((name) => annotation(`pv.kubernetes.io/${name}`)),
    annotation('volume.beta.kubernetes.io/storage-provisioner'),
    ...['storageClassName', 'volumeMode', 'volumeName'].map((field) => ['spec', field]),
  ),
  ...fill(ofKind('apps/v1', 'Deployment'), DEPLOYMENT_REVISION),
  ...fill(
    ofKind('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'),
    dotted('webhooks.*.clientConfig.caBundle'),
  ),
  ...fill(ofKind('apiregistration.k8s.io/v1', 'APIService'), dotted('spec.caBundle')),
  ...fill(DEFINITION, dotted('spec.conversion.webhook.clientConfig.caBundle')),
  ...fill(POD, dotted('spec.nodeName')),
  { type: 'built-in', matches: SERVICE_ACCOUNT, edit: keepGeneratedSecrets },
  ...copy(['existing', 'new'], FILLED_BY_SECRETGEN, [
    ['data', '.dockerconfigjson'],
    annotation('secretgen.carvel.dev/status'),
  ]),
  ...copy(['existing'], AGGREGATED_ROLE, [['rules']]),
];
