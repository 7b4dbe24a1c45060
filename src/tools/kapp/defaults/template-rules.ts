// Where kapp 0.60 looks for references to a versioned ConfigMap or Secret.
import type { TemplateRule } from '../config.js';
import { dotted } from '../field-path.js';
import { ofKind, type Matcher } from '../matchers.js';
import { CARVEL_APP, CRON_JOB, PACKAGE_INSTALL, PACKAGE_REPOSITORY, POD, SERVICE_ACCOUNT, WORKLOAD } from './kinds.js';

type References = TemplateRule['references'];

function at(matches: Matcher, ...paths: readonly string[]): References {
  return paths.map((path) => ({
    matches,
    path: dotted(path),
    nameKey: path.endsWith('volumes.*.secret') ? 'secretName' : 'name',
  }));
}

/** `noun` is how field names spell the kind: `configMapRef`, `secretKeyRef`. */
function referencesTo(noun: 'configMap' | 'secret'): References {
  const inPod = [
    ...['containers', 'initContainers'].flatMap((list) => [
      `${list}.*.env.*.valueFrom.${noun}KeyRef`,
      `${list}.*.envFrom.*.${noun}Ref`,
    ]),
    `volumes.*.${noun}`,
    `volumes.*.projected.sources.*.${noun}`,
    ...(noun === 'secret' ? ['imagePullSecrets.*'] : []),
  ];
  const inline = `inline.pathsFrom.*.${noun}Ref`;
  return [
    ...at(WORKLOAD, ...inPod.map((path) => `spec.template.spec.${path}`)),
    ...at(CRON_JOB, ...inPod.map((path) => `spec.jobTemplate.spec.template.spec.${path}`)),
    ...at(POD, `spec.volumes.*.${noun}`),
    ...at(CARVEL_APP, `spec.fetch.*.${inline}`, `spec.template.*.ytt.${inline}`),
    ...at(
      CARVEL_APP,
      ...['ytt', 'helmTemplate', 'cue'].map((tool) => `spec.template.*.${tool}.valuesFrom.*.${noun}Ref`),
    ),
    ...at(PACKAGE_REPOSITORY, `spec.fetch.${inline}`),
  ];
}

const FETCHERS = ['imgpkgBundle', 'http', 'git', 'helmChart.repository'];

export const DEFAULT_TEMPLATE_RULES: readonly TemplateRule[] = [
  { matches: ofKind('v1', 'ConfigMap'), references: referencesTo('configMap') },
  {
    matches: ofKind('v1', 'Secret'),
    references: [
      ...referencesTo('secret'),
      ...at(POD, 'spec.imagePullSecrets.*'),
      ...at(SERVICE_ACCOUNT, 'imagePullSecrets.*', 'secrets.*'),
      ...at(CARVEL_APP, ...FETCHERS.map((fetcher) => `spec.fetch.*.${fetcher}.secretRef`)),
      ...at(CARVEL_APP, 'spec.cluster.kubeconfigSecretRef', 'spec.template.*.sops.pgp.privateKeySecretRef'),
      ...at(PACKAGE_INSTALL, 'spec.cluster.kubeconfigSecretRef', 'spec.values.*.secretRef'),
    ],
  },
];
