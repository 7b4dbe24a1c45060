// The chart that source-controller hands to a HelmRelease.
import { chartIn } from '../../../gitops/chart-repository.js';
import {
  chartInTree,
  checkDependency,
  foldersOfChart,
  unpacked,
  type DependencyFinder,
} from '../../../gitops/charts.js';
import { reviewedIn, type Tree } from '../../../gitops/tree.js';
import { getIn, stringAt } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { isUnder, pathWithin, type Files } from '../../../sources/archive.js';
import { featureGate } from '../model/installation.js';
import type { Scope } from '../model/scope.js';
import { chartTemplateOf, sourceSpecOf, type ChartTemplate } from '../model/specs.js';
import { idOf, type World } from '../model/world.js';
import { accessTo } from '../sources/access.js';
import { heldArtifactOf, heldRevisionOf, ociArtifactOf } from '../sources/remote.js';
import { isRedefined, mappedFolderOf, sourceOf } from '../sources/source.js';
import { metadataIn, withValuesFiles, withVersion } from './chart-files.js';
import { chartFolderOf, definedIn, originOf, type Origin } from './chart-origin.js';

export interface Chart {
  readonly name: string;
  /** As Helm will see it. */
  readonly version: string;
  /** The version holds a revision that is known only once the merge is made. */
  readonly isProvisional?: boolean;
  /** The merge edits its files. */
  readonly hasEdits?: boolean;
  /** Equal for charts with the same files. */
  readonly key: unknown;
  files(): Promise<Files>;
}

export async function chartOf(object: KubeObject, world: World, scope: Scope): Promise<Chart> {
  const origin = originOf(object, world);
  const { source, template } = origin;
  const isMapped = mappedFolderOf(source, scope) !== undefined;
  if (source.kind === 'OCIRepository' && !isMapped) return fromRegistry(definedIn(world, source), world, scope);
  const build = buildMetadataOf(origin, world);
  if (source.kind !== 'HelmRepository' || !template || isMapped) return fromTree(origin, build, world, scope);

  const repository = definedIn(world, source);
  const { url, insecure, passCredentials } = sourceSpecOf(repository);
  const { login } = await accessTo(repository, scope);
  const listed = await chartIn({ url, login, insecure, passCredentials }, template.chart, template.version, scope);
  const version = withBuild(listed.version, build);
  const files = async (): Promise<Files> => {
    const packed = await unpacked(await listed.archive(), `the chart ${template.chart}`);
    return withVersion(
      withValuesFiles(packed, template, (name) => packed.get(name)),
      version,
    );
  };
  return { name: template.chart, version, key: [url, template.chart, version, template.valuesFiles], files };
}

/** With `valuesFiles`, the HelmChart's generation is part of the version. */
function buildMetadataOf({ template, helmChart }: Origin, world: World): string[] {
  if (!template || !helmChart || template.valuesFiles.length === 0) return [];
  const live = world.live(helmChart);
  const essenceOf = ({ sourceRef, ...rest }: ChartTemplate): string =>
    JSON.stringify([rest, sourceRef.kind, sourceRef.name]);
  const isEdited = !live || essenceOf(chartTemplateOf(live)) !== essenceOf(template);
  const generation = Number(getIn(live, ['metadata', 'generation']) ?? 0);
  return [String(isEdited ? generation + 1 : generation)];
}

function withBuild(version: string, build: readonly string[]): string {
  return build.length > 0 ? `${version.split('+')[0]}+${build.join('.')}` : version;
}

function shortRevision(revision: string): string {
  return revision.replace(/^\w+:/, '').slice(0, 12);
}

async function fromRegistry(source: KubeObject, world: World, scope: Scope): Promise<Chart> {
  const live = isRedefined(source, world) ? undefined : world.live(source);
  const held = heldRevisionOf(live);
  const download = async (): Promise<{ readonly digest: string; readonly archive: Buffer }> => {
    const own = held && heldArtifactOf(live, scope);
    if (own) return { digest: held, archive: await own };
    const artifact = await ociArtifactOf(source, held, scope);
    return { digest: artifact.digest, archive: await artifact.layer(sourceSpecOf(source).layerSelector.mediaType) };
  };
  const { digest, archive } = await download();
  const packed = await scope.shared(['unpacked', digest], () => unpacked(archive, idOf(source)));
  const metadata = metadataIn(packed.get('Chart.yaml'), idOf(source));
  const tracksDigest = featureGate(scope.installation.helm, 'DisableChartDigestTracking') !== true;
  const version = withBuild(String(metadata.version), tracksDigest ? [shortRevision(digest)] : []);
  return {
    name: stringAt(metadata, 'name') ?? '',
    version,
    key: [digest, version],
    files: async () => withVersion(packed, version),
  };
}

/** A source that is the chart may hold it in a folder of its name. */
function folderOfWholeChart({ names }: Tree): string {
  const [first = '.'] = names;
  return names.has('Chart.yaml') ? '.' : (first.split('/')[0] ?? '.');
}

async function fromTree(
  { source: named, template }: Origin,
  build: readonly string[],
  world: World,
  scope: Scope,
): Promise<Chart> {
  const source = sourceOf(named, world, scope);
  const { tree, revision } = await source.open();
  const folder = template ? chartFolderOf(template) : folderOfWholeChart(tree);
  const folders = foldersOfChart(tree, folder);
  const hasEdits =
    source.changes !== 'all' && [...source.changes].some((name) => folders.some((one) => isUnder(name, one)));
  const finder: DependencyFinder = async (dependency) => {
    const { repository: url, name, version: range } = dependency;
    await checkDependency(dependency, reviewedIn(tree, source.moves && scope.base), scope.policy);
    return chartIn({ url, login: {}, insecure: false, passCredentials: false }, name, range, scope);
  };
  const read = (name: string): Buffer | undefined => (tree.names.has(name) ? tree.read(name) : undefined);
  const isPacked = tree.names.has(folder);
  const content = isPacked
    ? (await chartInTree(tree, folder, finder)).get('Chart.yaml')
    : read(pathWithin('Chart.yaml', folder) ?? '');
  const metadata = metadataIn(content, `${folder} in ${idOf(named)}`);
  const hasRevision = !template || template.reconcileStrategy === 'Revision';
  const known = source.moves ? revision : (revision ?? heldRevisionOf(world.live(named)));
  const version = withBuild(String(metadata.version), [
    ...(hasRevision ? [shortRevision(known ?? '0'.repeat(12))] : []),
    ...build,
  ]);
  const files = async (): Promise<Files> => {
    const whole = await chartInTree(tree, folder, finder);
    return withVersion(template ? withValuesFiles(whole, template, read) : whole, version);
  };
  const isProvisional = hasRevision && source.moves && (source.isCheckout || revision === undefined);
  return {
    name: stringAt(metadata, 'name') ?? '',
    version,
    isProvisional,
    hasEdits,
    key: [source.key, folder, version, template?.valuesFiles],
    files,
  };
}
