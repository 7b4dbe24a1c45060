// An Application's manifests, from all its sources.
import type { Cluster } from '../../../cluster/cluster.js';
import { uncheckedSchemas } from '../../../gitops/charts.js';
import { buildFailure } from '../../../gitops/failure.js';
import { entriesIn } from '../../../gitops/tree.js';
import { KplanError } from '../../../objects/errors.js';
import { stringifyJson } from '../../../objects/json-text.js';
import type { JsonObject } from '../../../objects/json.js';
import { parseManifests, type Manifest } from '../../../objects/manifests.js';
import type { KubeObject } from '../../../objects/object.js';
import type { Unchecked } from '../../../plan/types.js';
import { isUnder } from '../../../sources/archive.js';
import { randomness } from '../../../tools/helm/render/randomness.js';
import { idOf } from '../model/kinds.js';
import type { Scope } from '../model/scope.js';
import { directoryManifests } from './directory.js';
import { inlineValuesOf, isReferenced, referencesOf, templateRequestOf, type RenderSetting } from './helm.js';
import { kustomized } from './kustomize.js';
import { layoutOf, rendersAnything, type Entry, type Layout } from './layout.js';
import { sourcesIn } from './source.js';
import { callsAnythingRandom, templated, valuesIn, type Capabilities } from './template.js';

export interface RenderedManifest extends Manifest {
  /** Pointers to the values that are random, or hold the merge's commit. */
  readonly unknown: readonly string[];
}

export interface Rendering {
  readonly manifests: readonly RenderedManifest[];
  /** One for each source; empty for one that the merge moves. */
  readonly revisions: readonly string[];
  /** The Helm values that went into them, now and before. */
  readonly values: readonly JsonObject[];
  readonly secrets: readonly string[];
  readonly unchecked: readonly Unchecked[];
}

interface Output {
  readonly manifests: readonly Manifest[];
  readonly values?: readonly JsonObject[];
  readonly secrets?: readonly string[];
  readonly mayVary?: boolean;
  readonly unchecked?: readonly Unchecked[];
}

export async function capabilitiesOf(cluster: Cluster): Promise<Capabilities> {
  const [version, { types }] = await Promise.all([cluster.version(), cluster.discover()]);
  const names = types.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]);
  return { kubeVersion: /\d+\.\d+\.\d+/.exec(version)?.[0] ?? version, apiVersions: [...new Set(names)] };
}

export async function renderingOf(setting: RenderSetting, scope: Scope): Promise<Rendering> {
  const { application, siblings } = setting;
  if (siblings.length === 0) {
    throw new KplanError('unsupported-source', 'it has no source, and kplan does not model the source hydrator');
  }
  const rendered = siblings.filter((entry) => rendersAnything(entry, siblings));
  const parts = await Promise.all(rendered.map((entry) => partOf(entry, setting, scope)));
  const revisions = siblings.map(async ({ source }) => (source.moves ? '' : (await source.open()).revision));
  return {
    manifests: parts.flatMap(({ manifests }) => manifests),
    revisions: await Promise.all(revisions),
    values: [...parts.flatMap(({ values }) => values), ...inlineValuesBefore(application, scope)],
    secrets: parts.flatMap(({ secrets }) => secrets),
    unchecked: parts.flatMap(({ unchecked }) => unchecked),
  };
}

function inlineValuesBefore(application: KubeObject, { live }: Scope): JsonObject[] {
  const valueFiles = sourcesIn(live.get(idOf(application))?.spec).flatMap(inlineValuesOf);
  return valuesIn({ valueFiles, parameters: [] });
}

/** A value is unknown if a second render, with another made-up commit, gives it differently. */
async function partOf(entry: Entry, setting: RenderSetting, scope: Scope): Promise<Omit<Rendering, 'revisions'>> {
  const opened = await entry.source.open();
  const layout = layoutOf(entry, opened, setting.application, scope);
  checkFolder(layout);
  const first = await outputOf(layout, setting, scope);
  const holdsCommit = entry.source.moves && stringifyJson(layout.written).includes('ARGOCD_APP_REVISION');
  const revision = holdsCommit ? `b${opened.revision.slice(1)}` : opened.revision;
  const again = (): Promise<Output> =>
    outputOf(layoutOf(entry, { ...opened, revision }, setting.application, scope), setting, scope);
  const random = holdsCommit || first.mayVary ? randomness(first.manifests, (await again()).manifests) : undefined;
  return {
    manifests: first.manifests.map((manifest) => ({ ...manifest, unknown: random?.randomIn(manifest.object) ?? [] })),
    values: [...(first.values ?? []), ...(await valuesAtBase(layout, setting.siblings, scope))],
    secrets: first.secrets ?? [],
    unchecked: first.unchecked ?? [],
  };
}

function checkFolder({ tree, folder, strays = [] }: Layout): void {
  const stray = strays.find((name) => isUnder(name, folder));
  if (stray) throw buildFailure(`the link ${stray} leads out of the repository`, 'Put the file itself there.');
  if (folder !== '.' && !entriesIn(tree, folder)) {
    throw buildFailure(`its path ${folder} does not exist`, 'Restore that folder, or remove the Application with it.');
  }
}

async function outputOf(layout: Layout, setting: RenderSetting, scope: Scope): Promise<Output> {
  switch (layout.type) {
    case 'directory':
      return { manifests: directoryManifests(layout) };
    case 'kustomize':
      return kustomized(layout, setting.capabilities, scope);
    case 'helm': {
      const request = await templateRequestOf(layout, setting, scope);
      const name = layout.spec.chart || layout.folder;
      return {
        manifests: parseManifests(await templated(request, scope), name),
        unchecked: uncheckedSchemas(name, request.chart),
        values: valuesIn(request),
        secrets: request.chart.secrets,
        mayVary: request.chart.mayVary || request.valueFiles.some(({ content }) => callsAnythingRandom(content)),
      };
    }
    case 'plugin':
      throw new KplanError('unsupported-source', `a plugin renders ${layout.folder}, and kplan runs none`, {
        hint: 'Leave this Application out with --app.',
      });
  }
}

/** The values files as they were before the merge, since an old password is a password too. */
async function valuesAtBase(layout: Layout, siblings: readonly Entry[], scope: Scope): Promise<JsonObject[]> {
  if (layout.type !== 'helm') return [];
  const defaults = { source: layout.source, name: `${layout.folder}/values.yaml`.replace(/^\.\//, '') };
  const references = [defaults, ...referencesOf(layout, siblings)].filter(({ source }) => source?.moves);
  const changed = [...scope.base.changes].filter((name) => references.some((one) => isReferenced(one, name)));
  const texts = await Promise.all(changed.map((name) => scope.shared(['base', name], () => scope.base.read(name))));
  return valuesIn({
    valueFiles: changed.map((name, index) => ({ name, content: Buffer.from(texts[index] ?? '') })),
    parameters: [],
  });
}
