import path from 'node:path';
import type { Host } from '../host/host.js';
import { withTempFolder } from '../host/temporary.js';
import { KplanError } from '../objects/errors.js';
import { isList, isObject, listAt, mapChildren, type Json } from '../objects/json.js';
import { parseManifests, type Manifest } from '../objects/manifests.js';
import { decodeText } from '../objects/text.js';
import { parseYaml } from '../objects/yaml-read.js';
import { toYaml } from '../objects/yaml-write.js';
import { pathWithin, writeFiles, type Files } from './archive.js';
import { KustomizeFailure, kustomizeOutput } from './kustomize.js';

export interface Build {
  readonly files: Files;
  readonly folder: string;
  /** Added to those of the folder's kustomization. */
  readonly components?: readonly string[];
  /** A kustomization may read no file outside its own folder, as is kustomize's default. */
  readonly isRestricted?: boolean;
  /** Names the files in errors. */
  readonly source: string;
}

/** Where the files from elsewhere in the archive are copied to. */
const OUTSIDE = '.outside';
const KUSTOMIZATION = /(^|\/)(kustomization\.ya?ml|Kustomization)$/;
/** Fields of a kustomization whose items are paths, and fields that hold those. */
const PATHS = [
  ...['resources', 'bases', 'components', 'crds', 'configurations', 'generators', 'transformers', 'validators'],
  ...['patchesStrategicMerge', 'path', 'files', 'envs', 'env'],
];
const HOLDS_PATHS = ['patches', 'patchesJson6902', 'replacements', 'openapi', 'configMapGenerator', 'secretGenerator'];

/** What kustomize builds from these files, and from no other file of this machine. */
export async function buildFiles(build: Build, host: Host): Promise<Manifest[]> {
  return parseManifests(await outputOfFiles(build, host), build.source);
}

/** The same, as kustomize prints it. */
export function outputOfFiles(build: Build, host: Host): Promise<string> {
  return withTempFolder(host, async (root) => {
    writeFiles(build.isRestricted ? build.files : selfContained(build), root);
    try {
      return await kustomizeOutput(path.join(root, build.folder), host);
    } catch (error) {
      if (!(error instanceof KustomizeFailure)) throw error;
      const reason = error.reason.replaceAll(`${root}/`, '').replaceAll(root, '.');
      throw new KplanError(error.code, `${build.source}: ${reason}`, { cause: error });
    }
  });
}

/**
 * An orchestrator lifts kustomize's load restrictions, which here would let its user read any file of this machine. So they
 * stay on, and a file from elsewhere in the archive is copied in beside the kustomization that names it.
 */
function selfContained({ files, folder, components = [], source }: Build): Files {
  const all = new Map(files);
  // Iterating a set also visits what is added to it.
  const folders = new Set([folder]);
  const kustomizations = [...files].filter(([name]) => KUSTOMIZATION.test(name));
  for (const here of folders) {
    const relocate = (file: string): string => {
      const name = pathInSource(file, here, source);
      const content = files.get(name);
      if (!content) folders.add(name);
      if (!content || !path.posix.relative(here, name).startsWith('../')) return file;
      all.set(path.posix.join(here, OUTSIDE, name), content);
      return `${OUTSIDE}/${name}`;
    };
    for (const [name, content] of kustomizations.filter(([file]) => path.posix.dirname(file) === here)) {
      const written = parseYaml(decodeText(content), `${source}: ${name}`);
      const whole = here === folder ? withComponents(written, components) : written;
      const changed = mapFields(whole, relocate);
      if (changed !== written) all.set(name, Buffer.from(toYaml(changed)));
    }
  }
  return all;
}

function pathInSource(file: string, folder: string, source: string): string {
  const name = /^(git::)?file:/i.test(file) ? undefined : pathWithin(file, folder);
  if (name !== undefined) return name;
  throw new KplanError('invalid-reference', `${source}: the path ${JSON.stringify(file)} leads out of the source`, {
    hint: 'Put all that the kustomization needs into the archive or repository.',
  });
}

function withComponents(kustomization: Json, components: readonly string[]): Json {
  if (components.length === 0 || !isObject(kustomization)) return kustomization;
  return { ...kustomization, components: [...listAt(kustomization, 'components'), ...components] };
}

type PathChange = (file: string, field: string) => string;

/** Changes each path in a kustomization, or in a part of one. */
export function mapFields(value: Json, change: PathChange): Json {
  return mapChildren(value, (child, key) => {
    if (typeof key === 'number') return mapFields(child, change);
    // Kustomize reads its fields in any case.
    const field = [...PATHS, ...HOLDS_PATHS].find((name) => name.toLowerCase() === key.toLowerCase());
    return field ? mapField(field, child, change) : child;
  });
}

function mapField(field: string, value: Json, change: PathChange): Json {
  if (isList(value)) return mapChildren(value, (item) => mapField(field, item, change));
  if (typeof value !== 'string') return mapFields(value, change);
  // A generator's file may be written KEY=FILE.
  const [, key = '', file = value] = field === 'files' ? (/^([^=]+=)(.*)$/.exec(value) ?? []) : [];
  const isInline = file.includes('\n');
  return PATHS.includes(field) && !isInline ? key + change(file, field) : value;
}
