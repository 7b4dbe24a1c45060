// Follows the symbolic links of a tree, as far as they stay inside it. Pure.
import path from 'node:path';
import { limitExceeded, LIMITS } from '../objects/limits.js';
import { isUnder, pathWithin } from '../sources/archive.js';
import type { Tree } from './tree.js';

export interface Linked {
  readonly tree: Tree;
  /** The links that lead out of the tree. */
  readonly strays: readonly string[];
  /** These paths, and all that lead to or through them. */
  aliasesOf(names: ReadonlySet<string>): ReadonlySet<string>;
}

/** Links to links are followed this far. */
const MOST_HOPS = 3;

export function withLinksFollowed(tree: Tree): Linked {
  const all = [...(tree.links ?? [])].map(([link, written]) => ({
    link,
    target: pathWithin(written, path.posix.dirname(link)),
  }));
  // One that leads to a folder above itself would never end.
  const links = all.flatMap(({ link, target }) => (target && !isUnder(link, target) ? [{ link, target }] : []));
  const originsOf = (names: Iterable<string>): Map<string, string> => {
    const origins = new Map([...names].map((name) => [name, name]));
    for (let hop = 0; hop < MOST_HOPS; hop++) {
      for (const { link, target } of links) {
        const reached = [...origins].filter(([name]) => name === target || isUnder(name, target));
        for (const [name, origin] of reached) origins.set(link + name.slice(target.length), origin);
        if (origins.size > LIMITS.checkoutFiles) throw limitExceeded(link, `${LIMITS.checkoutFiles} files`);
      }
    }
    return origins;
  };
  const origins = links.length > 0 ? originsOf(tree.names) : undefined;
  return {
    tree: origins ? { names: new Set(origins.keys()), read: (name) => tree.read(origins.get(name) ?? name) } : tree,
    strays: all.flatMap(({ link, target }) => (target === undefined ? [link] : [])),
    aliasesOf(names) {
      const aliases = new Set(originsOf(names).keys());
      const throughChanged = [...(origins?.keys() ?? [])].filter((name) =>
        links.some(({ link }) => aliases.has(link) && isUnder(name, link)),
      );
      return new Set([...aliases, ...throughChanged]);
    },
  };
}
