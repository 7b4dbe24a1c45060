// The copy rules of an ArtifactGenerator, which work as `cp -r` does.
import path from 'node:path';
import picomatch from 'picomatch';
import { buildFailure } from '../../../gitops/failure.js';
import { documentsOf } from '../../../gitops/kustomization-files.js';
import type { Tree } from '../../../gitops/tree.js';
import { overlay } from '../../../merge/merge-patch.js';
import { objectAt } from '../../../objects/json.js';
import { toYaml } from '../../../objects/yaml-write.js';
import { isUnder, pathWithin, readArchive } from '../../../sources/archive.js';
import type { CopyRule } from '../model/specs.js';

export function aliasOf({ from }: CopyRule): string {
  return /^@([^/]*)/.exec(from)?.[1] ?? '';
}

/** Where the rule puts a file of its source. Undefined if it does not take that file. */
export function placerFor({ from, to, exclude }: CopyRule): (name: string) => string | undefined {
  const pattern = from.replace(/^@[^/]*\/?/, '');
  const destination = to.replace(/^@artifact\/?/, '');
  const isIntoFolder = destination === '' || destination.endsWith('/');
  const { base, isGlob } = picomatch.scan(pattern);
  const start = pathWithin(base) ?? '';
  const matches = picomatch(pattern || '**', { dot: true });
  const isExcluded = picomatch(
    exclude.flatMap((glob) => (glob.includes('/') ? [glob] : [glob, `**/${glob}`])),
    { dot: true },
  );
  return (name) => {
    const relative = path.posix.relative(start, name);
    if (!(isGlob ? matches(name) : isUnder(name, start)) || isExcluded(name) || (relative && isExcluded(relative))) {
      return undefined;
    }
    if (isGlob) return pathWithin(relative, destination);
    // A folder is copied with its name, and so is a file unless it is given another.
    const keepsName = isIntoFolder || relative !== '';
    return pathWithin(keepsName ? path.posix.join(path.posix.basename(start), relative) : '.', destination);
  };
}

export async function generated(rules: readonly CopyRule[], treeOf: (alias: string) => Promise<Tree>): Promise<Tree> {
  const readers = new Map<string, () => Buffer>();
  for (const rule of rules) {
    const tree = await treeOf(aliasOf(rule));
    const place = placerFor(rule);
    const copies = [...tree.names].flatMap((name) => {
      const copy = place(name);
      return copy === undefined ? [] : [{ name, copy }];
    });
    if (copies.length === 0) throw buildFailure(`its ArtifactGenerator copies ${rule.from}, where there is nothing`);
    for (const { name, copy } of copies) {
      const earlier = rule.strategy === 'Merge' ? readers.get(copy) : undefined;
      if (rule.strategy === 'Extract' && /\.(tgz|tar\.gz)$/.test(name)) {
        const files = await readArchive(tree.read(name), name);
        for (const [inner, content] of files) {
          readers.set(path.posix.join(path.posix.dirname(copy), inner), () => content);
        }
      } else {
        readers.set(copy, () => (earlier ? mergedYaml(earlier(), tree.read(name)) : tree.read(name)));
      }
    }
  }
  return { names: new Set(readers.keys()), read: (name) => readers.get(name)?.() ?? Buffer.alloc(0) };
}

export function mergedYaml(under: Buffer, over: Buffer): Buffer {
  return Buffer.from(toYaml(overlay(objectAt(documentsOf(under)[0]), objectAt(documentsOf(over)[0]))));
}
