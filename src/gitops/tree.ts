// The files of a source, which are read only when they are needed.
import fs from 'node:fs';
import path from 'node:path';
import { fileError } from '../host/files.js';
import { KplanError } from '../objects/errors.js';
import { limitExceeded, LIMITS, mebibytes } from '../objects/limits.js';
import type { Files } from '../sources/archive.js';
import type { ReviewedText } from './hosts.js';

export interface Tree {
  /** Paths from the root. Only regular files count, so nothing leads out of the tree. */
  readonly names: ReadonlySet<string>;
  read(name: string): Buffer;
  /** What each symbolic link says, for a controller that follows them. */
  readonly links?: ReadonlyMap<string, string>;
}

/** The paths at which a tree differs from its base, whether they were added, edited or removed. */
export type Changes = ReadonlySet<string> | 'all';

export const NO_CHANGES: Changes = new Set();

export function treeOfFiles(files: Files): Tree {
  return { names: new Set(files.keys()), read: (name) => files.get(name) ?? Buffer.alloc(0) };
}

/** The candidates that are files of the folder itself, and not links or under one. */
export function treeOfFolder(folder: string, candidates: readonly string[]): Tree {
  if (candidates.length > LIMITS.checkoutFiles) throw limitExceeded(folder, `${LIMITS.checkoutFiles} files`);
  const filesByFolder = new Map<string, ReadonlySet<string>>();
  const links = new Map<string, string>();
  const root = fs.realpathSync(folder);
  const filesIn = (parent: string): ReadonlySet<string> => {
    const location = path.join(root, parent);
    const isReal =
      fs.existsSync(location) && fs.realpathSync(location) === location && fs.statSync(location).isDirectory();
    const entries = isReal ? fs.readdirSync(location, { withFileTypes: true }) : [];
    const files = new Set(entries.flatMap((entry) => (entry.isFile() ? [entry.name] : [])));
    for (const { name } of entries.filter((entry) => entry.isSymbolicLink())) {
      links.set(path.posix.join(parent, name), fs.readlinkSync(path.join(location, name)));
    }
    filesByFolder.set(parent, files);
    return files;
  };
  const isFile = (name: string): boolean => {
    const parent = path.posix.dirname(name);
    return (filesByFolder.get(parent) ?? filesIn(parent)).has(path.posix.basename(name));
  };
  return { names: new Set(candidates.filter(isFile)), read: (name) => readFile(root, name), links };
}

/** Every file under a folder, but Git's own. */
export function wholeFolder(folder: string): Tree {
  try {
    return treeOfFolder(folder, namesUnder(folder, '.'));
  } catch (error) {
    throw error instanceof KplanError ? error : fileError(folder, error);
  }
}

/** Node's own recursive listing enters linked folders, which may form a circle or lead anywhere on this machine. */
function namesUnder(root: string, folder: string): string[] {
  return fs.readdirSync(path.join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    if (entry.name === '.git') return [];
    const name = path.posix.join(folder, entry.name);
    return entry.isDirectory() ? namesUnder(root, name) : [name];
  });
}

function readFile(root: string, name: string): Buffer {
  const file = path.join(root, name);
  if (fs.statSync(file).size > LIMITS.fileBytes) throw limitExceeded(name, mebibytes(LIMITS.fileBytes));
  return fs.readFileSync(file);
}

/** A tree whose files come from others: by its own name for each, the tree and the name there. */
export function assembled(origins: ReadonlyMap<string, readonly [Tree, string]>): Tree {
  return {
    names: new Set(origins.keys()),
    read(name) {
      const [tree, original = ''] = origins.get(name) ?? [];
      return tree?.read(original) ?? Buffer.alloc(0);
    },
  };
}

/** `base` is given for a source that the merge moves. Any other is as the cluster has it, and so has been reviewed. */
export function reviewedIn(tree: Tree, base: { readonly read: ReviewedText } | false): ReviewedText {
  return async (file) => (base ? base.read(file) : tree.read(file).toString());
}

const listings = new WeakMap<Tree, Map<string, Set<string>>>();

/** The paths of the files and folders right under a folder. Undefined if it holds nothing. */
export function entriesIn(tree: Tree, folder: string): string[] | undefined {
  const listing = listings.get(tree) ?? listingOf(tree);
  listings.set(tree, listing);
  const entries = listing.get(folder);
  return entries && [...entries].sort();
}

/** The entries of each folder. */
function listingOf({ names }: Tree): Map<string, Set<string>> {
  const listing = new Map<string, Set<string>>();
  for (const name of names) {
    for (let entry = name; entry !== '.'; entry = path.posix.dirname(entry)) {
      const parent = path.posix.dirname(entry);
      listing.set(parent, (listing.get(parent) ?? new Set<string>()).add(entry));
    }
  }
  return listing;
}
