// A kustomization's `helmCharts`. kplan renders them itself, since kustomize would hand helm whatever the checkout writes,
// flags and hosts included.
import path from 'node:path';
import * as z from 'zod';
import { checkDependency } from '../../../gitops/charts.js';
import { buildFailure } from '../../../gitops/failure.js';
import { hostOf } from '../../../gitops/hosts.js';
import { documentsOf, KUSTOMIZATION_FILES } from '../../../gitops/kustomization-files.js';
import { entriesIn, reviewedIn } from '../../../gitops/tree.js';
import { checked } from '../../../objects/checked.js';
import { KplanError } from '../../../objects/errors.js';
import { stringifyJson } from '../../../objects/json-text.js';
import { getIn, listAt, objectAt, omit, stringAt, type JsonObject } from '../../../objects/json.js';
import { toYaml } from '../../../objects/yaml-write.js';
import { pathWithin, type Files } from '../../../sources/archive.js';
import type { Scope } from '../model/scope.js';
import { withOwnCapabilities } from './helm.js';
import type { Layout } from './layout.js';
import { fixedSource } from './source.js';
import { chartAt, templated, valuesIn, type Capabilities, type TemplateRequest, type ValuesFile } from './template.js';

export interface Inflated {
  readonly files: Files;
  readonly values: readonly JsonObject[];
  readonly mayVary: boolean;
}

const text = z.string().default('');
const off = z.boolean().default(false);
const entry = z.object({
  name: z.string(),
  version: z.coerce.string().default(''),
  repo: text,
  releaseName: z.string().default('release-name'),
  namespace: text,
  valuesFile: text,
  additionalValuesFiles: z.array(z.string()).default([]),
  valuesMerge: z.enum(['override', 'merge', 'replace']).default('override'),
  includeCRDs: off,
  skipHooks: off,
  skipTests: off,
  kubeVersion: text,
  apiVersions: z.array(z.string()).default([]),
});

interface NamedChart extends z.infer<typeof entry> {
  readonly valuesInline: JsonObject | undefined;
  readonly namedIn: string;
  /** Where it is, if the source holds it. */
  readonly folder: string;
}

interface Setting {
  readonly layout: Layout;
  readonly capabilities: Capabilities;
}

function withinSource(written: string, namedIn: string): string {
  const name = pathWithin(written, path.posix.dirname(namedIn));
  if (name !== undefined && !written.includes('://')) return name;
  throw new KplanError('unsupported-source', `${namedIn}: kplan reads a chart and its values only from the source`);
}

function chartsNamedIn(files: Files): NamedChart[] {
  const kustomizations = [...files].filter(([name]) => KUSTOMIZATION_FILES.includes(path.posix.basename(name)));
  return kustomizations.flatMap(([namedIn, content]) => {
    const [kustomization] = documentsOf(content);
    const home = stringAt(kustomization, 'helmGlobals', 'chartHome') ?? 'charts';
    return listAt(kustomization, 'helmCharts').map((written) => {
      const chart = checked(entry, written, { code: 'build-failed', where: `${namedIn}: helmCharts` });
      const { name, repo, version } = chart;
      return {
        ...chart,
        namespace: chart.namespace || (stringAt(kustomization, 'namespace') ?? ''),
        valuesInline: getIn(written, ['valuesInline']) ? objectAt(written, 'valuesInline') : undefined,
        namedIn,
        folder: withinSource(path.posix.join(home, repo && version ? `${name}-${version}` : '', name), namedIn),
      };
    });
  });
}

/** The files and folders of the source that they read. */
export function pathsOfCharts(files: Files): string[] {
  return chartsNamedIn(files).flatMap(({ folder, valuesFile, additionalValuesFiles, namedIn }) => [
    folder,
    ...[valuesFile, ...additionalValuesFiles].filter(Boolean).map((written) => withinSource(written, namedIn)),
  ]);
}

/** Each chart's objects become a file among its kustomization's resources. */
export async function withChartsRendered(given: Files, setting: Setting, scope: Scope): Promise<Inflated> {
  const charts = chartsNamedIn(given);
  const requests = await Promise.all(charts.map((chart) => requestFor(chart, setting, scope)));
  const outputs = await Promise.all(requests.map((request) => templated(request, scope)));
  const files = new Map(given);
  for (const [index, { namedIn }] of charts.entries()) {
    const name = `.chart-${index}.yaml`;
    const kustomization = omit(objectAt(documentsOf(files.get(namedIn) ?? '')[0]), ['helmCharts', 'helmGlobals']);
    const resources = [...listAt(kustomization, 'resources'), name];
    files.set(namedIn, Buffer.from(toYaml({ ...kustomization, resources })));
    files.set(path.posix.join(path.posix.dirname(namedIn), name), Buffer.from(outputs[index] ?? ''));
  }
  return { files, values: requests.flatMap(valuesIn), mayVary: requests.some(({ chart }) => chart.mayVary) };
}

async function requestFor(
  chart: NamedChart,
  { layout, capabilities }: Setting,
  scope: Scope,
): Promise<TemplateRequest> {
  const { namedIn, valuesInline, valuesMerge } = chart;
  const read = (written: string): ValuesFile => {
    const name = withinSource(written, namedIn);
    if (layout.tree.names.has(name)) return { name, content: layout.tree.read(name) };
    throw buildFailure(`${namedIn}: there is no values file ${written}`);
  };
  const { folder, ...holder } = await located(chart, layout, scope);
  const defaults = path.posix.join(folder, 'values.yaml');
  const ofChart =
    valuesMerge === 'merge' && holder.tree.names.has(defaults)
      ? [{ name: defaults, content: holder.tree.read(defaults) }]
      : [];
  const fromFile = chart.valuesFile ? [read(chart.valuesFile)] : ofChart;
  const inline = valuesInline ? [{ name: 'valuesInline', content: Buffer.from(stringifyJson(valuesInline)) }] : [];
  const layers = {
    override: [...fromFile, ...inline],
    merge: [...inline, ...fromFile],
    replace: valuesInline ? inline : fromFile,
  };
  const switches = { 'include-crds': chart.includeCRDs, 'no-hooks': chart.skipHooks, 'skip-tests': chart.skipTests };
  return {
    chart: await chartAt(folder, holder, scope),
    release: chart.releaseName,
    namespace: chart.namespace,
    ...withOwnCapabilities(capabilities, chart),
    valueFiles: [...layers[valuesMerge], ...chart.additionalValuesFiles.map(read)],
    parameters: [],
    switches,
  };
}

async function located(
  chart: NamedChart,
  layout: Layout,
  scope: Scope,
): Promise<Pick<Layout, 'source' | 'tree' | 'folder'>> {
  const { name, version, repo, namedIn, folder } = chart;
  const { source, tree } = layout;
  if (entriesIn(tree, folder)) return { source, tree, folder };
  if (!repo) throw buildFailure(`${namedIn}: there is no chart in ${folder}, and no repo is given`);
  const dependency = { name, version, repository: repo, namedIn };
  await checkDependency(dependency, reviewedIn(tree, source.moves && scope.base), scope.policy);
  const policy = { ...scope.policy, allowed: [hostOf(repo)] };
  const remote = fixedSource({ repoURL: repo, chart: name, targetRevision: version }, undefined, { ...scope, policy });
  return { source: remote, tree: (await remote.open()).tree, folder: '.' };
}
