// A source that is a folder of manifests.
import path from 'node:path';
import { KplanError } from '../../../objects/errors.js';
import { parseManifests, type Manifest } from '../../../objects/manifests.js';
import { decodeText } from '../../../objects/text.js';
import { isUnder } from '../../../sources/archive.js';
import { matchesName } from '../model/glob.js';
import type { Layout } from './layout.js';

export function isManifestOf({ folder, spec: { directory } }: Pick<Layout, 'folder' | 'spec'>, name: string): boolean {
  if (!isUnder(name, folder) || !/\.(ya?ml|json|jsonnet)$/.test(name)) return false;
  const relative = path.posix.relative(folder, name);
  const { recurse, include, exclude } = directory;
  const isExcluded = exclude !== '' && matchesName(exclude, relative);
  return (recurse || !relative.includes('/')) && !isExcluded && matchesName(include || '*', relative);
}

export function directoryManifests(layout: Layout): Manifest[] {
  const names = [...layout.tree.names].filter((name) => isManifestOf(layout, name)).sort();
  return names.flatMap((name) => {
    const text = decodeText(layout.tree.read(name));
    if (text.includes('+argocd:skip-file-rendering')) return [];
    if (name.endsWith('.jsonnet')) {
      const message = `${name} is Jsonnet, which can read any file, so kplan does not run it`;
      const hint = 'Render it into a folder with the same layout, and pass that as --source URL=PATH.';
      throw new KplanError('unsupported-source', message, { hint });
    }
    try {
      return parseManifests(text, name);
    } catch (error) {
      const isMeantAsOne =
        name.endsWith('.json') || ['apiVersion:', 'kind:', 'metadata:'].every((word) => text.includes(word));
      if (isMeantAsOne || !(error instanceof KplanError) || error.code === 'limit-exceeded') throw error;
      return [];
    }
  });
}
