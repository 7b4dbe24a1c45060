// The parts of Flux's objects that decide what it deploys, with the defaults of its API.
import * as z from 'zod';
import { checked } from '../../../objects/checked.js';
import { isObject, type Json, type JsonObject } from '../../../objects/json.js';
import { describeRef, refOf, type KubeObject } from '../../../objects/object.js';

const text = z.string().optional();
const off = z.boolean().default(false);
const strings = z.record(z.string(), z.string()).default({});
const listOf = <T extends z.ZodType>(item: T): z.ZodDefault<z.ZodArray<T>> => z.array(item).default([]);
const map = z.custom<JsonObject>(isObject);
const named = z.object({ name: z.string() }).optional();

const reference = z.object({ kind: z.string().default('HelmRepository'), name: z.string(), namespace: text });
const target = z.object({
  group: text,
  version: text,
  kind: text,
  name: text,
  namespace: text,
  labelSelector: text,
  annotationSelector: text,
});
const patches = listOf(z.object({ patch: z.string(), target: target.optional() }));
const ignored = listOf(z.object({ paths: listOf(z.string()), target: target.optional() }));

const common = z.object({
  suspend: off,
  dependsOn: listOf(z.object({ name: z.string(), namespace: text, readyExpr: text })),
  serviceAccountName: text,
  kubeConfig: z.object({ secretRef: z.object({ name: z.string(), key: text }).optional() }).optional(),
  commonMetadata: z.object({ labels: strings, annotations: strings }).prefault({}),
  targetNamespace: text,
});

const kustomization = common.extend({
  sourceRef: reference,
  path: z.string().default('.'),
  prune: off,
  force: off,
  wait: off,
  healthChecks: listOf(reference),
  deletionPolicy: z.string().default('MirrorPrune'),
  namePrefix: text,
  nameSuffix: text,
  buildMetadata: listOf(z.string()),
  patches,
  images: listOf(map),
  components: listOf(z.string()),
  ignoreMissingComponents: off,
  ignore: ignored,
  decryption: z.object({ secretRef: named }).optional(),
  postBuild: z
    .object({
      substitute: strings,
      substituteFrom: listOf(z.object({ kind: z.string(), name: z.string(), optional: off })),
      substituteStrategy: text,
    })
    .optional(),
});

const chartTemplate = z.object({
  chart: z.string(),
  version: z.string().default('*'),
  sourceRef: reference,
  reconcileStrategy: z.string().default('ChartVersion'),
  valuesFiles: listOf(z.string()),
  ignoreMissingValuesFiles: off,
});

const action = z.object({
  crds: text,
  disableWait: off,
  disableWaitForJobs: off,
  disableHooks: off,
  disableOpenAPIValidation: off,
  disableSchemaValidation: off,
  disableTakeOwnership: off,
  strategy: z.object({ name: text }).prefault({}),
  remediation: z
    .object({ retries: z.number().default(0), remediateLastFailure: z.boolean().optional(), strategy: text })
    .prefault({}),
});

const helmRelease = common.extend({
  chart: z.object({ spec: chartTemplate }).optional(),
  chartRef: reference.optional(),
  releaseName: text,
  storageNamespace: text,
  maxHistory: z.number().default(5),
  values: map.default({}),
  valuesFrom: listOf(
    z.object({
      kind: z.string(),
      name: z.string(),
      valuesKey: z.string().default('values.yaml'),
      targetPath: text,
      optional: off,
      literal: off,
    }),
  ),
  postRenderers: listOf(z.object({ kustomize: z.object({ patches, images: listOf(z.custom<Json>()) }).prefault({}) })),
  postRenderStrategy: text,
  driftDetection: z.object({ mode: text, ignore: ignored }).prefault({}),
  install: action.extend({ createNamespace: off, skipCRDs: off, serverSideApply: z.boolean().optional() }).prefault({}),
  upgrade: action
    .extend({
      force: off,
      preserveValues: off,
      cleanupOnFail: off,
      serverSideApply: text,
      chartNameChangeStrategy: text,
    })
    .prefault({}),
  uninstall: z.object({ disableHooks: off, keepHistory: off }).prefault({}),
});

const source = z.object({
  url: z.string().default(''),
  type: text,
  ref: z
    .object({ branch: text, tag: text, semver: text, semverFilter: text, name: text, commit: text, digest: text })
    .prefault({}),
  secretRef: named,
  certSecretRef: named,
  insecure: off,
  passCredentials: off,
  suspend: off,
  ignore: text,
  sparseCheckout: listOf(z.string()),
  include: listOf(z.object({ repository: z.object({ name: z.string() }), fromPath: text, toPath: text })),
  layerSelector: z.object({ mediaType: text }).prefault({}),
});

const copyRule = z.object({ from: z.string(), to: z.string(), exclude: listOf(z.string()), strategy: text });
const generator = z.object({
  sources: listOf(reference.extend({ alias: z.string() })),
  artifacts: listOf(z.object({ name: z.string(), copy: listOf(copyRule) })),
});

export type CommonSpec = z.output<typeof common>;
export type KustomizationSpec = z.output<typeof kustomization>;
export type HelmReleaseSpec = z.output<typeof helmRelease>;
export type ChartTemplate = z.output<typeof chartTemplate>;
export type SourceSpec = z.output<typeof source>;
export type CopyRule = z.output<typeof copyRule>;
export type IgnoreRules = z.output<typeof ignored>;

function reader<T>(schema: z.ZodType<T>): (object: KubeObject) => T {
  const read = new WeakMap<KubeObject, T>();
  return (object) => {
    const known = read.get(object);
    if (known) return known;
    const where = `the spec of ${describeRef(refOf(object))}`;
    const spec = checked(schema, object.spec ?? {}, { code: 'invalid-manifest', where });
    read.set(object, spec);
    return spec;
  };
}

export const commonSpecOf = reader(common);
export const kustomizationSpecOf = reader(kustomization);
export const helmReleaseSpecOf = reader(helmRelease);
export const chartTemplateOf = reader(chartTemplate);
export const sourceSpecOf = reader(source);
export const generatorSpecOf = reader(generator);
