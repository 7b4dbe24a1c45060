// The parameters that a repository's folders or files give. Pure.
import path from 'node:path';
import { buildFailure } from '../../../gitops/failure.js';
import type { Tree } from '../../../gitops/tree.js';
import { getIn, isList, isObject, listAt, stringAt, type Json } from '../../../objects/json.js';
import { decodeText } from '../../../objects/text.js';
import { parseYaml } from '../../../objects/yaml-read.js';
import { isUnder } from '../../../sources/archive.js';
import { matchesName, matchesPath } from '../model/glob.js';
import { flattened, normalName, type Parameters } from './templating.js';

interface GitSetting {
  readonly isGo: boolean;
  readonly hasNewGlobbing: boolean;
}

/** The folders that hold a path, but for the root and what is hidden. */
function foldersAbove(name: string): string[] {
  const segments = name.split('/').slice(0, -1);
  const hidden = segments.findIndex((segment) => segment.startsWith('.'));
  return segments.slice(0, hidden < 0 ? undefined : hidden).map((_, index) => segments.slice(0, index + 1).join('/'));
}

/** Go's path.Match knows no `**`. */
function isFolderMatch(pattern: string, folder: string): boolean {
  return matchesPath(pattern.replace(/\*+/g, '*'), folder);
}

/** By default it is a pathspec of Git's. */
function isFileMatch(written: string, name: string, hasNewGlobbing: boolean): boolean {
  const pattern = path.posix.normalize(written);
  return hasNewGlobbing
    ? matchesPath(pattern, name)
    : matchesName(pattern, name) || isUnder(name, pattern.replace(/\/$/, ''));
}

/** Any exclusion wins. */
function chosen(
  candidates: Iterable<string>,
  entries: readonly Json[],
  matches: (pattern: string, name: string) => boolean,
): string[] {
  const isChosen = (name: string): boolean => {
    const fitting = entries.filter((entry) => matches(stringAt(entry, 'path') ?? '', name));
    return fitting.length > 0 && !fitting.some((entry) => getIn(entry, ['exclude']) === true);
  };
  return [...candidates].filter(isChosen).sort();
}

/** Whether a change to this path can alter what the generator gives. A template in a pattern may stand for anything. */
export function mayRead(generator: Json, name: string): boolean {
  const patternsOf = (field: string): string[] =>
    listAt(generator, field).map((entry) =>
      path.posix.normalize((stringAt(entry, 'path') ?? '').replace(/\{\{.*?\}\}/g, '**')),
    );
  return (
    patternsOf('directories').some((pattern) => foldersAbove(name).some((folder) => matchesPath(pattern, folder))) ||
    patternsOf('files').some((pattern) => [true, false].some((isNew) => isFileMatch(pattern, name, isNew)))
  );
}

export function gitParameters(generator: Json, tree: Tree, { isGo, hasNewGlobbing }: GitSetting): Parameters[] {
  const prefix = stringAt(generator, 'pathParamPrefix');
  const directories = listAt(generator, 'directories');
  if (directories.length > 0) {
    const folders = chosen(new Set([...tree.names].flatMap(foldersAbove)), directories, isFolderMatch);
    return folders.map((folder) => pathParameters({ folder, prefix }, isGo));
  }
  const files = chosen(tree.names, listAt(generator, 'files'), (pattern, name) =>
    isFileMatch(pattern, name, hasNewGlobbing),
  );
  return files.flatMap((name) => {
    const content = parseYaml(decodeText(tree.read(name)), name) ?? {};
    const ofPath = pathParameters({ folder: path.posix.dirname(name), file: path.posix.basename(name), prefix }, isGo);
    return (isList(content) ? content : [content]).map((item) => {
      if (!isObject(item)) throw buildFailure(`${name} must hold a map, or a list of maps`);
      return { ...(isGo ? item : flattened(item)), ...ofPath };
    });
  });
}

function pathParameters(
  { folder, file, prefix }: { folder: string; file?: string; prefix?: string },
  isGo: boolean,
): Parameters {
  const basename = path.posix.basename(folder);
  const segments = folder.split('/');
  const parts = {
    basename,
    basenameNormalized: normalName(basename),
    ...(file && { filename: file, filenameNormalized: normalName(file) }),
  };
  if (isGo) {
    const nested = { path: { path: folder, segments, ...parts } };
    return prefix ? { [prefix]: nested } : nested;
  }
  const key = prefix ? `${prefix}.path` : 'path';
  return Object.fromEntries([
    [key, folder],
    ...Object.entries(parts).map(([part, value]) => [`${key}.${part}`, value]),
    ...segments.map((segment, index) => [`${key}[${index}]`, segment]),
  ]);
}
