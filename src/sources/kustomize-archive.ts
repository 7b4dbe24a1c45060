import path from 'node:path';
import type { Host } from '../host/host.js';
import { withTempFolder } from '../host/temporary.js';
import { KplanError } from '../objects/errors.js';
import { isObject, listAt, mapChildren, type Json, type Key } from '../objects/json.js';
import type { Manifest } from '../objects/manifests.js';
import { decodeText } from '../objects/text.js';
import { parseYaml } from '../objects/yaml-read.js';
import { toYaml } from '../objects/yaml-write.js';
import { pathWithin, writeFiles, type Files } from './archive.js';
import { buildKustomization, KustomizeFailure } from './kustomize.js';

export interface Build {
  readonly files: Files;
  readonly folder: string;
  /** Added to those of the folder's kustomization. */
  readonly components?: readonly string[];
  /** Names the files in errors. */
  readonly source: string;
}

const KUSTOMIZATION = /(^|\/)(kustomization\.ya?ml|Kustomization)$/;
/** Fields of a kustomization whose items are paths, and fields that hold those. */
const PATHS = [
  ...['resources', 'bases', 'components', 'crds', 'configurations', 'generators', 'transformers', 'validators'],
  ...['patchesStrategicMerge', 'path', 'files', 'envs', 'env'],
];
const HOLDS_PATHS = ['patches', 'patchesJson6902', 'replacements', 'openapi', 'configMapGenerator', 'secretGenerator'];

/** What kustomize builds from these files, and from no other file of this machine. */
export function buildFiles(build: Build, host: Host): Promise<Manifest[]> {
  return withTempFolder(host, async (root) => {
    writeFiles(selfContained(build), root);
    try {
      return await buildKustomization(path.join(root, build.folder), host);
    } catch (error) {
      if (!(error instanceof KustomizeFailure)) throw error;
      const reason = error.reason.replaceAll(`${root}/`, '').replaceAll(root, '.');
      throw new KplanError(error.code, `${build.source}: ${reason}`, { cause: error });
    }
  });
}

/**
 * Sveltos lifts kustomize's load restrictions, which here would let a profile read any file of this machine. So they
 * stay on, and a file from elsewhere in the archive is copied in beside the kustomization that names it.
 */
function selfContained({ files, folder, components = [], source }: Build): Files {
  const all = new Map(files);
  const queue = new Set([folder]);
  const kustomizations = [...files].filter(([name]) => KUSTOMIZATION.test(name));
  for (const here of queue) {
    const relocate = (written: string, field: Key): string => {
      const [, key = '', file = written] = field === 'files' ? (/^([^=]+=)(.*)$/.exec(written) ?? []) : [];
      if (file.includes('\n')) return written;
      const name = /^(git::)?file:/i.test(file) ? undefined : pathWithin(file, here);
      if (name === undefined) {
        throw new KplanError(
          'invalid-reference',
          `${source}: the path ${JSON.stringify(file)} leads out of the source`,
          {
            hint: 'Put all that the kustomization needs into the archive or repository.',
          },
        );
      }
      const content = files.get(name);
      if (!content) queue.add(name);
      if (!content || !path.posix.relative(here, name).startsWith('../')) return written;
      all.set(path.posix.join(here, '.outside', name), content);
      return `${key}.outside/${name}`;
    };
    const visit = (value: Json, field: Key): Json => {
      if (typeof value === 'string') return PATHS.includes(String(field)) ? relocate(value, field) : value;
      if (!['', ...PATHS, ...HOLDS_PATHS].includes(String(field))) return value;
      // Kustomize reads its fields in any case.
      const known = (key: string): string =>
        [...PATHS, ...HOLDS_PATHS].find((name) => name.toLowerCase() === key.toLowerCase()) ?? '?';
      return mapChildren(value, (child, key) => visit(child, typeof key === 'number' ? field : known(key)));
    };
    for (const [name, content] of kustomizations.filter(([file]) => path.posix.dirname(file) === here)) {
      const written = parseYaml(decodeText(content), `${source}: ${name}`);
      const adds = here === folder && components.length > 0 && isObject(written);
      const changed = visit(
        adds ? { ...written, components: [...listAt(written, 'components'), ...components] } : written,
        '',
      );
      if (changed !== written) all.set(name, Buffer.from(toYaml(changed)));
    }
  }
  return all;
}
