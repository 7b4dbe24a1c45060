// A chart as files, with its dependencies.
import fs from 'node:fs';
import path from 'node:path';
import { KplanError } from '../objects/errors.js';
import { listAt, own, stringAt, type Json } from '../objects/json.js';
import { limitExceeded } from '../objects/limits.js';
import { escapeRegExp } from '../objects/text.js';
import type { Unchecked } from '../plan/types.js';
import { isUnder, pathWithin, readArchive, writeFiles, type Files } from '../sources/archive.js';
import type { ListedChart } from './chart-repository.js';
import { checkHost, withHostsIn, type HostPolicy, type ReviewedText } from './hosts.js';
import { documentsOf } from './kustomization-files.js';
import type { Tree } from './tree.js';

export interface Dependency {
  readonly name: string;
  readonly version: string;
  readonly repository: string;
  /** The Chart.yaml, by its path in the source. */
  readonly namedIn: string;
}

export type DependencyFinder = (dependency: Dependency) => Promise<ListedChart>;

export interface WrittenChart {
  readonly folder: string;
  /** A schema can have Helm read any URL or file, so one that does must not be checked. */
  readonly readsElsewhere: boolean;
}

const MOST_LEVELS = 10;

export async function writtenChart(files: Files, scratch: string): Promise<WrittenChart> {
  const folder = fs.mkdtempSync(path.join(scratch, 'chart-'));
  writeFiles(files, folder);
  return { folder, readsElsewhere: hasOutwardSchema(files) || (await packsOutwardSchema(files)) };
}

/** `name` is the chart's. */
export function uncheckedSchemas(name: string, { readsElsewhere }: WrittenChart): Unchecked[] {
  if (!readsElsewhere) return [];
  const reason = 'a schema refers to a URL or a file, which Helm would load';
  return [{ what: `whether the values fit the schemas of the chart ${name}`, reason, gates: [] }];
}

const OUTWARD_REFERENCE = /"\$(ref|dynamicRef|recursiveRef)"\s*:\s*"[^#]/;
/** Helm has the standard dialects built in, and loads any other. */
const OWN_DIALECT = /"\$schema"\s*:\s*"(?!https?:\\?\/\\?\/json-schema\.org\\?\/)/;

function hasOutwardSchema(files: Files): boolean {
  return [...files].some(([name, content]) => {
    if (!name.endsWith('values.schema.json')) return false;
    // JSON lets any letter of a keyword be written as an escape.
    const text = content
      .toString()
      .replace(/\\u([\da-f]{4})/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
    return OUTWARD_REFERENCE.test(text) || OWN_DIALECT.test(text);
  });
}

/** An archive that cannot be looked into may hold anything. If it is damaged, Helm says so. */
async function packsOutwardSchema(files: Files, level = 1): Promise<boolean> {
  for (const [name, content] of files) {
    if (!/(^|\/)charts\/[^/]+\.tgz$/.test(name)) continue;
    const subchart = level > MOST_LEVELS ? undefined : await unpacked(content, name).catch(() => undefined);
    if (!subchart || hasOutwardSchema(subchart) || (await packsOutwardSchema(subchart, level + 1))) return true;
  }
  return false;
}

/** By their paths in the chart. */
export async function unpacked(archive: Buffer, source: string): Promise<Files> {
  const files = [...(await readArchive(archive, source))];
  return new Map(files.map(([name, content]) => [name.slice(name.indexOf('/') + 1), content]));
}

function dependenciesIn(tree: Tree, folder: string): Omit<Dependency, 'namedIn'>[] {
  const read = (name: string): readonly Json[] => {
    const file = path.posix.join(folder, name);
    return tree.names.has(file) ? listAt(documentsOf(tree.read(file))[0], 'dependencies') : [];
  };
  const locked = read('Chart.lock');
  return (locked.length > 0 ? locked : read('Chart.yaml')).map((entry) => ({
    name: stringAt(entry, 'name') ?? '',
    // YAML reads a range such as 1.2 as a number.
    version: String(own(entry, 'version') ?? '*'),
    repository: stringAt(entry, 'repository') ?? '',
  }));
}

/** The chart's own folder, and those of the charts that it names by `file://`. */
export function foldersOfChart(tree: Tree, folder: string, level = 1): string[] {
  if (level > MOST_LEVELS) throw limitExceeded(folder, `${MOST_LEVELS} levels of dependencies`);
  const local = dependenciesIn(tree, folder).flatMap(({ repository }) => localFolderOf(repository, folder) ?? []);
  return [folder, ...local.flatMap((other) => foldersOfChart(tree, other, level + 1))];
}

function localFolderOf(repository: string, folder: string): string | undefined {
  return repository.startsWith('file://') ? pathWithin(repository.slice('file://'.length), folder) : undefined;
}

/** A chart in a source, with the dependencies that its `charts/` lacks. Call `foldersOfChart` first, which refuses a circle. */
export async function chartInTree(tree: Tree, folder: string, finder: DependencyFinder): Promise<Files> {
  if (tree.names.has(folder)) return unpacked(tree.read(folder), folder);
  const names = [...tree.names].filter((name) => isUnder(name, folder));
  const files = new Map(names.map((name) => [path.posix.relative(folder, name), tree.read(name)]));
  const isThere = (name: string): boolean =>
    [...files.keys()].some(
      (file) =>
        file.startsWith(`charts/${name}/`) || new RegExp(`^charts/${escapeRegExp(name)}-v?\\d.*\\.tgz$`).test(file),
    );
  for (const { name, version, repository } of dependenciesIn(tree, folder)) {
    if (isThere(name) || repository === '') continue;
    const local = localFolderOf(repository, folder);
    if (local !== undefined) {
      for (const [inner, content] of await chartInTree(tree, local, finder)) {
        files.set(`charts/${name}/${inner}`, content);
      }
    } else {
      const chart = await finder({ name, version, repository, namedIn: path.posix.join(folder, 'Chart.yaml') });
      files.set(`charts/${name}-${chart.version}.tgz`, await chart.archive());
    }
  }
  return files;
}

/** Throws unless it is on a host that may be contacted. The base's own Chart.yaml has been reviewed. */
export async function checkDependency(
  { name, repository, namedIn }: Dependency,
  reviewedText: ReviewedText,
  policy: HostPolicy,
): Promise<void> {
  if (!/^(https?|oci):\/\//.test(repository)) {
    throw new KplanError('unsupported-source', `kplan cannot fetch the dependency ${name} from ${repository}`);
  }
  checkHost(repository, withHostsIn(await reviewedText(namedIn), policy));
}
