// The files that a kustomization is built from. kustomize is given these and no others, and never reaches the network.
import path from 'node:path';
import { KplanError } from '../objects/errors.js';
import { isList, isObject, listAt, own, type Json } from '../objects/json.js';
import { decodeText } from '../objects/text.js';
import { parseYamlDocuments } from '../objects/yaml-read.js';
import { toYaml } from '../objects/yaml-write.js';
import { pathWithin } from '../sources/archive.js';
import { mapFields } from '../sources/kustomize-archive.js';
import type { Tree } from './tree.js';

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export interface Gathered {
  /** By their paths in the tree. A kustomization that names a remote now names that one's folder. */
  readonly files: Map<string, Buffer>;
  /** Every path that was looked for, found or not. */
  readonly sought: ReadonlySet<string>;
  /** The files that are patches, or that generators read. */
  readonly ingredients: ReadonlySet<string>;
  readonly remotes: readonly RemoteEntry[];
}

export interface RemoteEntry {
  readonly address: string;
  /** The kustomization that names it. */
  readonly namedIn: string;
  /** Where its files are expected, and the file or folder under that. */
  readonly folder: string;
  readonly entry: string;
}

export interface Root {
  readonly folder: string;
  /** Takes the place of the folder's own. */
  readonly kustomization?: Json;
}

export function kustomizationIn(tree: Tree, folder: string): string | undefined {
  return KUSTOMIZATION_FILES.map((name) => path.posix.join(folder, name)).find((name) => tree.names.has(name));
}

/** Its documents. A file that is no YAML has none: that is for kustomize to report. */
export function documentsOf(bytes: Buffer | string): Json[] {
  try {
    return parseYamlDocuments(typeof bytes === 'string' ? bytes : decodeText(bytes), { source: 'a kustomization' });
  } catch {
    return [];
  }
}

const REMOTE = /^([a-z][a-z\d+.-]*:\/\/|git::|[\w.-]+@[\w.-]+[:/]|github\.com[/:])/i;
const OF_OBJECTS = ['resources', 'bases', 'components'];
const OF_PLUGINS = ['generators', 'transformers', 'validators'];

export function gather(tree: Tree, root: Root): Gathered {
  const files = new Map<string, Buffer>();
  const sought = new Set<string>();
  const ingredients = new Set<string>();
  const remotes: RemoteEntry[] = [];
  const entered = new Set<string>();

  const take = (written: string, folder: string, holdsPlugins: boolean): void => {
    const name = pathWithin(written, folder);
    if (name === undefined || /^(git::)?file:/i.test(written)) throw leadsOut(written, folder);
    sought.add(name);
    if (!tree.names.has(name)) return enter({ folder: name }, holdsPlugins);
    const content = files.get(name) ?? tree.read(name);
    files.set(name, content);
    if (holdsPlugins) takeOfPlugins(documentsOf(content), folder);
  };
  // The configuration of a built-in plugin can name files and URLs too.
  const takeOfPlugins = (configurations: readonly Json[], folder: string): void => {
    for (const written of configurations.flatMap(pathsOfPlugin)) {
      if (REMOTE.test(written)) throw remoteFile(written);
      take(written, folder, false);
    }
  };
  const enter = ({ folder, kustomization }: Root, holdsPlugins: boolean): void => {
    if (entered.has(`${holdsPlugins} ${folder}`)) return;
    entered.add(`${holdsPlugins} ${folder}`);
    for (const name of KUSTOMIZATION_FILES) sought.add(path.posix.join(folder, name));
    const existing = kustomizationIn(tree, folder);
    if (!existing && !kustomization) return;
    const file = existing ?? path.posix.join(folder, 'kustomization.yaml');
    const written = kustomization ?? documentsOf(tree.read(file))[0] ?? null;
    const local = mapFields(written, (entry, field) => {
      if (!REMOTE.test(entry)) {
        if (!OF_OBJECTS.includes(field)) ingredients.add(path.posix.join(folder, entry));
        take(entry, folder, OF_PLUGINS.includes(field) || (holdsPlugins && OF_OBJECTS.includes(field)));
        return entry;
      }
      if (!OF_OBJECTS.includes(field) || holdsPlugins) throw remoteFile(entry);
      const remote = {
        address: entry,
        namedIn: file,
        folder: path.posix.join(folder, `.remote-${remotes.length}`),
        entry: parseRemote(entry).entry,
      };
      remotes.push(remote);
      return path.posix.join(path.posix.basename(remote.folder), remote.entry);
    });
    takeOfPlugins(inlinePluginsOf(written), folder);
    files.set(file, kustomization || local !== written ? Buffer.from(toYaml(local)) : tree.read(file));
  };
  enter(root, false);
  return { files, sought, ingredients, remotes };
}

function inlinePluginsOf(kustomization: Json): Json[] {
  const fields = isObject(kustomization)
    ? Object.keys(kustomization).filter((key) => OF_PLUGINS.includes(key.toLowerCase()))
    : [];
  return fields
    .flatMap((field) => listAt(kustomization, field))
    .flatMap((entry) => documentsOf(String(entry)))
    .filter(isObject);
}

function pathsOfPlugin(configuration: Json): string[] {
  const paths: string[] = [];
  const note = (written: string): string => {
    paths.push(written);
    return written;
  };
  mapFields(configuration, note);
  for (const field of ['paths', 'targetFilePath']) {
    const value = own(configuration, field) ?? [];
    paths.push(...(isList(value) ? value : [value]).map(String));
  }
  return paths;
}

export type Remote =
  | { readonly type: 'file'; readonly url: string; readonly entry: string }
  | { readonly type: 'git'; readonly url: string; readonly entry: string; readonly ref: string };

/** As kustomize reads it: a file over HTTP, or a folder in a repository at `?ref=`. */
export function parseRemote(address: string): Remote {
  const [location = '', query = ''] = address.replace(/^git::/, '').split('?');
  const parameters = new URLSearchParams(query);
  const ref = parameters.get('ref') ?? parameters.get('version');
  if (/^https?:/.test(location) && ref === null && /\.(ya?ml|json)$/.test(location)) {
    return { type: 'file', url: address, entry: 'objects.yaml' };
  }
  const url = location.replace(/^github\.com[/:]/, 'https://github.com/');
  // What ends the repository and begins the folder: `//`, `.git`, Azure's `_git/NAME`, or else OWNER/NAME.
  const forms = [
    /^(.+?[^:/])\/\/(.*)$/,
    /^(.+?\.git)\/(.*)$/,
    /^(.+?\/_git\/[^/]+)\/(.*)$/,
    /^((?:\w+:\/\/[^/]+\/|[^:/]+:)[^/]+\/[^/]+)\/(.*)$/,
  ];
  const [, repository = url, folder = ''] = forms.map((form) => form.exec(url)).find(Boolean) ?? [];
  const entry = pathWithin(folder);
  if (entry === undefined) throw leadsOut(folder, repository);
  return { type: 'git', url: repository, entry, ref: ref ?? 'HEAD' };
}

function leadsOut(written: string, folder: string): KplanError {
  return new KplanError(
    'kustomize-failed',
    `the path ${JSON.stringify(written)} in ${folder} leads out of the source`,
    {
      hint: 'Put all that the kustomization needs into the repository.',
    },
  );
}

function remoteFile(address: string): KplanError {
  return new KplanError(
    'unsupported-source',
    `kplan fetches remote resources and components, but no patch or generator's file such as ${address.replace(/\/\/[^/@]*@/, '//')}`,
    {
      hint: 'Put that file into the repository.',
    },
  );
}
