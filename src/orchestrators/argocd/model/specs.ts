// The parts of Argo CD's objects that decide what it deploys.
import * as z from 'zod';
import { checked } from '../../../objects/checked.js';
import { once } from '../../../objects/grouping.js';
import { isObject, stringAt, type Json, type JsonObject } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { idOf } from './kinds.js';

const text = z.string().default('');
const off = z.boolean().default(false);
const strings = z.record(z.string(), z.string()).default({});
const listOf = <T extends z.ZodType>(item: T): z.ZodDefault<z.ZodArray<T>> => z.array(item).default([]);
const words = listOf(z.string());
const map = z.custom<JsonObject>(isObject);

const helm = z.object({
  releaseName: text,
  namespace: text,
  kubeVersion: text,
  apiVersions: words,
  valueFiles: words,
  ignoreMissingValueFiles: off,
  values: text,
  parameters: listOf(z.object({ name: text, value: text, forceString: off })),
  fileParameters: listOf(z.object({ name: text, path: text })),
  skipCrds: off,
  skipTests: off,
  skipSchemaValidation: off,
});

const kustomize = z.object({
  version: text,
  namePrefix: text,
  nameSuffix: text,
  namespace: text,
  images: words,
  replicas: listOf(z.object({ name: z.string(), count: z.union([z.number(), z.string()]) })),
  commonLabels: strings,
  forceCommonLabels: off,
  labelWithoutSelector: off,
  labelIncludeTemplates: off,
  commonAnnotations: strings,
  forceCommonAnnotations: off,
  commonAnnotationsEnvsubst: off,
  patches: listOf(map),
  components: words,
  ignoreMissingComponents: off,
  kubeVersion: text,
  apiVersions: words,
});

const directory = z.object({ recurse: off, include: text, exclude: text });

const source = z.object({
  repoURL: z.string(),
  targetRevision: text,
  path: text,
  chart: text,
  ref: text,
  helm: helm.prefault({}),
  kustomize: kustomize.prefault({}),
  directory: directory.prefault({}),
});

const ignored = z.object({ jsonPointers: words, jqPathExpressions: words, managedFieldsManagers: words });
const destination = z.object({ server: text, name: text, namespace: text });

const application = z.object({
  project: text.transform((name) => name || 'default'),
  destination: destination.prefault({}),
  ignoreDifferences: listOf(ignored.extend({ group: text, kind: text, name: text, namespace: text })),
  syncPolicy: z
    .object({
      automated: z
        .object({ enabled: z.boolean().default(true), prune: off, selfHeal: off, allowEmpty: off })
        .optional(),
      syncOptions: words,
      managedNamespaceMetadata: z.object({ labels: strings, annotations: strings }).optional(),
    })
    .prefault({}),
});

const kinds = z.array(z.object({ group: text, kind: text, name: text }));
const project = z.object({
  sourceRepos: words,
  sourceNamespaces: words,
  destinations: listOf(destination),
  permitOnlyProjectScopedClusters: off,
  clusterResourceWhitelist: kinds.default([]),
  clusterResourceBlacklist: kinds.default([]),
  namespaceResourceWhitelist: kinds.optional(),
  namespaceResourceBlacklist: kinds.default([]),
  destinationServiceAccounts: listOf(z.object({ server: text, namespace: text, defaultServiceAccount: text })),
  syncWindows: listOf(
    z.object({
      kind: text,
      schedule: text,
      duration: text,
      timeZone: text,
      applications: words,
      clusters: words,
      namespaces: words,
      andOperator: off,
    }),
  ),
});

const applicationSet = z.object({
  goTemplate: off,
  goTemplateOptions: words,
  generators: listOf(map),
  template: map.default({}),
  templatePatch: z.string().optional(),
  syncPolicy: z.object({ preserveResourcesOnDeletion: off, applicationsSync: z.string().optional() }).prefault({}),
  strategy: z.object({ type: text }).prefault({}),
  preservedFields: z.object({ labels: words, annotations: words }).prefault({}),
  ignoreApplicationDifferences: listOf(ignored.extend({ name: text })),
});

export type SourceSpec = z.infer<typeof source>;
export type KustomizeSpec = z.infer<typeof kustomize>;
export type IgnoreRule = z.infer<typeof ignored>;
export type DestinationSpec = z.infer<typeof destination>;
export type ApplicationSpec = z.infer<typeof application>;
export type ProjectSpec = z.infer<typeof project>;
export type SetSpec = z.infer<typeof applicationSet>;

function readerOf<T>(schema: z.ZodType<T>): (object: KubeObject) => T {
  const known = new WeakMap<KubeObject, T>();
  return (object) =>
    once(known, object, () =>
      checked(schema, object.spec ?? {}, { code: 'build-failed', where: `${idOf(object)}: spec` }),
    );
}

export const applicationSpecOf = readerOf(application);
export const projectSpecOf = readerOf(project);
export const setSpecOf = readerOf(applicationSet);

export function sourceSpecOf(written: Json): SourceSpec {
  return checked(source, written, { code: 'build-failed', where: 'its source' });
}

export function ignoreRuleOf(written: Json, where: string): IgnoreRule {
  return checked(ignored, written ?? {}, { code: 'build-failed', where });
}

/** Read without the spec's schema, so that it never fails. */
export function projectNameOf(application: Json): string {
  return stringAt(application, 'spec', 'project') || 'default';
}
