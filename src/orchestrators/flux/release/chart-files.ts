// A chart as files, to which source-controller may add dependencies, other default values and another version.
import path from 'node:path';
import { checkHost } from '../../../gitops/hosts.js';
import { documentsOf } from '../../../gitops/kustomization-files.js';
import type { Tree } from '../../../gitops/tree.js';
import { KplanError } from '../../../objects/errors.js';
import { isObject, listAt, stringAt, type JsonObject } from '../../../objects/json.js';
import { limitExceeded } from '../../../objects/limits.js';
import { escapeRegExp } from '../../../objects/text.js';
import { toYaml } from '../../../objects/yaml-write.js';
import { isUnder, pathWithin, readArchive, type Files } from '../../../sources/archive.js';
import { buildFailure } from '../model/failure.js';
import type { Scope } from '../model/scope.js';
import type { ChartTemplate } from '../model/specs.js';
import { mergedYaml } from '../sources/generator.js';
import { chartIn } from './repository.js';

/** By their paths in the chart. */
export async function unpacked(archive: Buffer, source: string): Promise<Files> {
  const files = [...(await readArchive(archive, source))];
  return new Map(files.map(([name, content]) => [name.slice(name.indexOf('/') + 1), content]));
}

export function metadataIn(content: Buffer | undefined, source: string): JsonObject {
  const [metadata] = content ? documentsOf(content) : [];
  if (isObject(metadata)) return metadata;
  throw buildFailure(`${source} holds no chart: there is no readable Chart.yaml`, 'Check the path.');
}

export function withVersion(files: Files, version: string): Files {
  const metadata = metadataIn(files.get('Chart.yaml'), 'the chart');
  return metadata.version === version
    ? files
    : new Map([...files, ['Chart.yaml', Buffer.from(toYaml({ ...metadata, version }))]]);
}

/** `valuesFiles` take the place of the chart's own values. `read` finds one by the path that the spec gives. */
export function withValuesFiles(
  files: Files,
  template: ChartTemplate,
  read: (name: string) => Buffer | undefined,
): Files {
  if (template.valuesFiles.length === 0) return files;
  const contents = template.valuesFiles.flatMap((written) => {
    const content = read(pathWithin(written) ?? '');
    if (content || template.ignoreMissingValuesFiles) return content ?? [];
    throw buildFailure(`the values file ${written} is not in the chart's source`);
  });
  return new Map([...files, ['values.yaml', contents.reduce(mergedYaml, Buffer.alloc(0))]]);
}

const MOST_LEVELS = 10;

function dependenciesIn(tree: Tree, folder: string): { name: string; version: string; repository: string }[] {
  const read = (name: string): ReturnType<typeof listAt> => {
    const file = path.posix.join(folder, name);
    return tree.names.has(file) ? listAt(documentsOf(tree.read(file))[0], 'dependencies') : [];
  };
  const locked = read('Chart.lock');
  return (locked.length > 0 ? locked : read('Chart.yaml')).map((entry) => ({
    name: stringAt(entry, 'name') ?? '',
    version: stringAt(entry, 'version') ?? '*',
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
export async function chartInTree(tree: Tree, folder: string, scope: Scope): Promise<Files> {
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
      for (const [inner, content] of await chartInTree(tree, local, scope)) {
        files.set(`charts/${name}/${inner}`, content);
      }
    } else if (/^(https?|oci):\/\//.test(repository)) {
      checkHost(repository, scope.policy);
      const chart = await chartIn(
        { url: repository, login: {}, insecure: false, passCredentials: false },
        name,
        version,
        scope,
      );
      files.set(`charts/${name}-${chart.version}.tgz`, await chart.archive());
    } else {
      throw new KplanError('unsupported-source', `kplan cannot fetch the dependency ${name} from ${repository}`);
    }
  }
  return files;
}
