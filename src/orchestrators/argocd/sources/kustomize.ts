// A source that the real kustomize builds.
import path from 'node:path';
import { buildFailure } from '../../../gitops/failure.js';
import { gather, kustomizationIn, type Gathered } from '../../../gitops/kustomization-files.js';
import { withRemotes } from '../../../gitops/remote-bases.js';
import { entriesIn, reviewedIn } from '../../../gitops/tree.js';
import { hasCode, KplanError } from '../../../objects/errors.js';
import { objectAt } from '../../../objects/json.js';
import type { Manifest } from '../../../objects/manifests.js';
import { decodeText } from '../../../objects/text.js';
import { parseYaml } from '../../../objects/yaml-read.js';
import { pathWithin } from '../../../sources/archive.js';
import { buildFiles } from '../../../sources/kustomize-archive.js';
import type { Scope } from '../model/scope.js';
import { withOwnCapabilities } from './helm.js';
import { edited } from './kustomize-edits.js';
import { withChartsRendered, type Inflated } from './kustomize-charts.js';
import type { Layout } from './layout.js';
import type { Capabilities } from './template.js';

/** The build options that would have kustomize run what the checkout names. They are never passed on. */
const PLUGIN_OPTIONS = ['--enable-alpha-plugins', '--enable_alpha_plugins', '--enable-exec'];

export function gatheredFor({ tree, folder, spec, expand }: Layout): Gathered {
  const file = kustomizationIn(tree, folder);
  if (!file) throw buildFailure(`${folder} holds no kustomization`, 'Check the path.');
  const { components, ignoreMissingComponents } = spec.kustomize;
  const isThere = (written: string): boolean => entriesIn(tree, pathWithin(written, folder) ?? '') !== undefined;
  const overrides = {
    ...spec.kustomize,
    components: ignoreMissingComponents ? components.filter(isThere) : components,
  };
  const kustomization = edited(objectAt(parseYaml(decodeText(tree.read(file)), file)), overrides, expand);
  const gathered = gather(tree, { folder, kustomization });
  const optional = components.map((one) => path.posix.join(folder, one, 'kustomization.yaml'));
  return { ...gathered, sought: new Set([...gathered.sought, ...optional]) };
}

export async function kustomized(
  layout: Layout,
  ofCluster: Capabilities,
  scope: Scope,
): Promise<Omit<Inflated, 'files'> & { readonly manifests: Manifest[] }> {
  const { tree, source, folder, spec } = layout;
  const options = scope.settings.buildOptions(spec.kustomize.version);
  const reviewedText = reviewedIn(tree, source.moves && scope.base);
  const gathered = await withRemotes(gatheredFor(layout), { ...scope, reviewedText });
  const capabilities = withOwnCapabilities(ofCluster, spec.kustomize);
  const { files, ...inflated } = options.includes('--enable-helm')
    ? await withChartsRendered(gathered, { layout, capabilities }, scope)
    : { files: gathered, values: [], mayVary: false };
  const build = { files, folder, source: folder, isRestricted: !options.includes('LoadRestrictionsNone') };
  try {
    return { ...inflated, manifests: await scope.inTurn(() => buildFiles(build, scope.host)) };
  } catch (error) {
    const mayWorkThere = options.some((option) => [...PLUGIN_OPTIONS, '--enable-helm'].includes(option));
    const isOfPlugin = hasCode(error, 'kustomize-failed') && /plugin|--enable-helm/.test(error.message);
    if (!mayWorkThere || !isOfPlugin) throw error;
    throw new KplanError('unsupported-source', `${folder} needs a kustomize plugin, which kplan does not run`, {
      cause: error,
    });
  }
}
