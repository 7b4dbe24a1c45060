import * as z from 'zod';

const name = z.string().min(1);
const text = z.string().default('');
const off = z.boolean().default(false);
const tier = z.int().min(1).default(100);
const strings = z.record(z.string(), z.string()).default({});
const listOf = <T extends z.ZodType>(item: T): z.ZodDefault<z.ZodArray<T>> => z.array(item).default([]);

/** Fields that Sveltos knows and that have no bearing on a plan. Naming them tells them apart from slips. */
function unread(names: string): Record<never, never> {
  return Object.fromEntries(names.split(' ').map((field) => [field, z.unknown().optional()]));
}

const objectReference = z.object({
  apiVersion: text,
  kind: text,
  namespace: text,
  name: text,
  ...unread('fieldPath resourceVersion uid'),
});
const secretReference = z.object({ namespace: text, name }).optional();
const dataReference = z.object({ kind: z.enum(['ConfigMap', 'Secret']), namespace: text, name, optional: off });

const target = z.object({
  group: z.string().optional(),
  version: z.string().optional(),
  kind: z.string().optional(),
  namespace: z.string().optional(),
  name: z.string().optional(),
  labelSelector: z.string().optional(),
  annotationSelector: z.string().optional(),
});
export const patchSchema = z.object({ patch: z.string(), target: target.optional() });

const helmOptions = z.object({
  atomic: off,
  disableHooks: off,
  disableOpenAPIValidation: off,
  passCredentialsAll: off,
  skipCRDs: off,
  skipSchemaValidation: off,
  installOptions: z
    .object({
      createNamespace: z.boolean().default(true),
      replace: z.boolean().default(true),
      disableHooks: off,
      takeOwnership: off,
      ...unread('recoverAfterConsecutiveFailures'),
    })
    .prefault({}),
  upgradeOptions: z
    .object({
      disableHooks: off,
      force: off,
      resetValues: off,
      reuseValues: off,
      resetThenReuseValues: off,
      takeOwnership: off,
      upgradeCRDs: off,
      cleanupOnFail: off,
      maxHistory: z.int().default(2),
      ...unread('recreate subNotes'),
    })
    .prefault({}),
  uninstallOptions: z
    .object({
      deletionPropagation: z.enum(['orphan', 'foreground', 'background']).default('background'),
      disableHooks: off,
      keepHistory: off,
    })
    .prefault({}),
  postRenderStrategy: z.enum(['combined', 'separate', 'nohooks']).default('combined'),
  wait: off,
  waitForJobs: off,
  ...unread('dependencyUpdate description enableClientCache labels runTests timeout'),
});

export const helmChartSchema = z.object({
  repositoryURL: name,
  repositoryName: text,
  chartName: text,
  chartVersion: text,
  releaseName: name,
  releaseNamespace: name,
  values: text,
  valuesFrom: listOf(dataReference),
  helmChartAction: z.enum(['Install', 'Uninstall']).default('Install'),
  options: helmOptions.prefault({}),
  registryCredentialsConfig: z
    .object({
      credentials: secretReference,
      key: text,
      ca: secretReference,
      insecureSkipTLSVerify: off,
      plainHTTP: off,
    })
    .prefault({}),
  provenanceVerification: z.unknown().optional(),
  signatureVerification: z.unknown().optional(),
});

const source = z.object({
  kind: z.enum(['ConfigMap', 'Secret', 'GitRepository', 'OCIRepository', 'Bucket']).optional(),
  namespace: text,
  name: text,
  path: text,
  remoteURL: z
    .object({
      url: name,
      secretRef: secretReference,
      insecureSkipTLSVerify: off,
      template: off,
      ...unread('interval plainHTTP'),
    })
    .optional(),
  optional: off,
  deploymentType: z.enum(['Remote', 'Local']).default('Remote'),
  tier,
  skipNamespaceCreation: off,
  force: off,
});
const kustomization = source.extend({
  components: listOf(z.string()),
  targetNamespace: text,
  values: strings,
  valuesFrom: listOf(dataReference),
});
const hasOneOrigin = ({ kind, name, remoteURL }: z.infer<typeof source>): boolean => !!(kind && name) !== !!remoteURL;
const ONE_ORIGIN = 'needs either kind and name, or remoteURL';

const expression = z.object({
  key: name,
  operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
  values: listOf(z.string()),
});

/** The spec of a ClusterProfile or Profile, with the defaults that its CRD would fill in. */
export const specSchema = z.object({
  clusterSelector: z.object({ matchLabels: strings, matchExpressions: listOf(expression) }).prefault({}),
  clusterRefs: listOf(objectReference),
  setRefs: listOf(z.string()),
  syncMode: z.enum(['OneTime', 'Continuous', 'ContinuousWithDriftDetection', 'DryRun']).default('Continuous'),
  tier,
  continueOnConflict: off,
  continueOnError: off,
  dependsOn: listOf(z.string()),
  stopMatchingBehavior: z.enum(['WithdrawPolicies', 'LeavePolicies']).default('WithdrawPolicies'),
  extraLabels: strings,
  extraAnnotations: strings,
  helmCharts: listOf(helmChartSchema),
  policyRefs: listOf(source.refine(hasOneOrigin, ONE_ORIGIN)),
  kustomizationRefs: listOf(kustomization.refine(hasOneOrigin, ONE_ORIGIN)),
  patches: listOf(patchSchema),
  patchesFrom: listOf(dataReference),
  driftExclusions: listOf(z.object({ paths: z.array(z.string()), target: target.optional() })),
  templateResourceRefs: listOf(
    z.object({
      identifier: name,
      resource: objectReference,
      optional: off,
      ignoreStatusChanges: off,
      watchFields: listOf(z.string()),
    }),
  ),
  ...unread('maxConsecutiveFailures maxUpdate reloader'),
  ...unread('validateHealths preDeployChecks preDeleteChecks postDeleteChecks'),
});

export type Spec = z.infer<typeof specSchema>;
export type HelmChart = z.infer<typeof helmChartSchema>;
export type SourceRef = z.infer<typeof source>;
export type KustomizationRef = z.infer<typeof kustomization>;
export type Patch = z.infer<typeof patchSchema>;
export type DriftExclusion = Spec['driftExclusions'][number];
