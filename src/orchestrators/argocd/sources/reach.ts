// Whether the merge changes a file that an Application's manifests are made from.
import path from 'node:path';
import { foldersOfChart } from '../../../gitops/charts.js';
import { KUSTOMIZATION_FILES } from '../../../gitops/kustomization-files.js';
import { KplanError } from '../../../objects/errors.js';
import type { KubeObject } from '../../../objects/object.js';
import { isUnder, pathWithin } from '../../../sources/archive.js';
import { matchesPath } from '../model/glob.js';
import { PREFIX } from '../model/kinds.js';
import type { Scope } from '../model/scope.js';
import { isManifestOf } from './directory.js';
import { isReferenced, referencesOf } from './helm.js';
import { pathsOfCharts } from './kustomize-charts.js';
import { gatheredFor } from './kustomize.js';
import { layoutOf, rendersAnything, type Entry, type Layout } from './layout.js';

const NO_FILES = { tree: { names: new Set<string>(), read: () => Buffer.alloc(0) }, revision: '' };
const PARTS_OF_CHART =
  /^(templates\/|charts\/|crds\/|(Chart|requirements)\.|values\.(yaml|schema\.json)$|\.helmignore$)/;

export async function readsChangedFile(
  application: KubeObject,
  entries: readonly Entry[],
  scope: Scope,
): Promise<boolean> {
  if (entries.some(({ source }) => source.changes === 'all')) return true;
  const changes = [...scope.merged.changes];
  if (changes.length === 0 || !entries.some(({ source }) => source.moves)) return false;
  const reads = async (entry: Entry): Promise<boolean> => {
    // One that stays as it is can only borrow files, and need not be fetched to tell which.
    const layout = layoutOf(entry, entry.source.moves ? await entry.source.open() : NO_FILES, application, scope);
    const borrowed = referencesOf(layout, entries).filter(({ source }) => source?.moves);
    if (borrowed.some((reference) => changes.some((name) => isReferenced(reference, name)))) return true;
    return entry.source.moves && changes.some(await readerOf(layout, application, scope));
  };
  const orElseByPath = (entry: Entry): Promise<boolean> =>
    reads(entry).catch((error: unknown) => {
      if (!(error instanceof KplanError)) throw error;
      // A source that is broken is the merge's doing only if that has touched it. Otherwise there is no telling.
      return (
        !['build-failed', 'invalid-yaml'].includes(error.code) ||
        changes.some((name) => isUnder(name, pathWithin(entry.spec.path) ?? '.'))
      );
    });
  const found = await Promise.all(entries.filter((entry) => rendersAnything(entry, entries)).map(orElseByPath));
  return found.includes(true);
}

/** Tells whether the layout reads a path. */
async function readerOf(layout: Layout, application: KubeObject, scope: Scope): Promise<(name: string) => boolean> {
  const { type, folder, overrides } = layout;
  const decisive = [
    ...overrides,
    ...[...KUSTOMIZATION_FILES, 'Chart.yaml'].map((name) => path.posix.join(folder, name)),
  ];
  if (type === 'plugin') return (name) => isUnder(name, folder) || isInStatedPaths(name, application, folder);
  if (type === 'directory') {
    return (name) =>
      decisive.includes(name) || isManifestOf(layout, name) || (name.endsWith('.libsonnet') && hasJsonnet(layout));
  }
  if (type === 'kustomize') {
    const { sought, files } = gatheredFor(layout);
    const ofCharts = pathsOfCharts(files);
    return (name) => decisive.includes(name) || sought.has(name) || ofCharts.some((one) => isUnder(name, one));
  }
  const ofChart = await scope.shared(['reads', folder], async () => readerOfChart(layout));
  return (name) => decisive.includes(name) || ofChart(name);
}

function hasJsonnet(layout: Layout): boolean {
  return [...layout.tree.names].some((name) => name.endsWith('.jsonnet') && isManifestOf(layout, name));
}

/** A chart's folder often holds the values of each Application too. Only `.Files` could read those of the others. */
function readerOfChart({ tree, folder: root }: Layout): (name: string) => boolean {
  const folders = foldersOfChart(tree, root);
  const holdersOf = (name: string): string[] => folders.filter((folder) => isUnder(name, folder));
  const isPart = (name: string): boolean =>
    holdersOf(name).some((folder) => PARTS_OF_CHART.test(path.posix.relative(folder, name)));
  const readsFiles = [...tree.names].filter(isPart).some((name) => tree.read(name).includes('.Files'));
  return readsFiles ? (name) => holdersOf(name).length > 0 : isPart;
}

/** The paths in the annotation manifest-generate-paths. Without any, Argo CD renders anew for every commit. */
export function statedPathsOf({ metadata }: KubeObject): string[] {
  const annotation = metadata.annotations?.[`${PREFIX}manifest-generate-paths`] ?? '';
  return annotation.split(';').filter(Boolean);
}

/** A stated path is relative to the source's `folder`, unless it starts with a slash. */
export function isInStatedPaths(name: string, application: KubeObject, folder: string): boolean {
  return statedPathsOf(application).some((written) => {
    const text = written.trim();
    const stated = text.startsWith('/') ? pathWithin(text.slice(1)) : pathWithin(text, folder);
    return stated !== undefined && (isUnder(name, stated) || matchesPath(stated, name));
  });
}
