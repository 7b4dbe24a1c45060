// The checkout that is being merged, uncommitted edits included, and its base.
import path from 'node:path';
import type { Host } from '../host/host.js';
import { KplanError } from '../objects/errors.js';
import { isFolder } from '../sources/folders.js';
import { askGit, gitError, repositoryOf, runGit } from './git.js';
import { treeOfFolder, type Tree } from './tree.js';

export interface Checkout {
  readonly root: string;
  /** The folder that kplan was pointed at, from the root. */
  readonly folder: string;
  /** As `repositoryOf` gives them. */
  readonly remotes: readonly string[];
  readonly head: string;
  /** The branch that `origin/HEAD` names. */
  readonly usualBranch: string | undefined;
  readonly tree: Tree;
}

export interface Base {
  /** As it was named. */
  readonly name: string;
  readonly commit: string;
  /** The branch being merged into, where the name tells. */
  readonly branch: string | undefined;
  readonly changes: ReadonlySet<string>;
  /** It has commits that the checkout lacks, which then look like changes to undo. */
  readonly isAhead: boolean;
  /** A file's text there; undefined if it has none. */
  read(name: string): Promise<string | undefined>;
}

function namesIn(output: string | undefined): string[] {
  return output?.split('\0').filter(Boolean) ?? [];
}

export async function openCheckout(location: string, host: Host): Promise<Checkout> {
  const cwd = path.resolve(host.cwd, location);
  if (!isFolder(cwd)) {
    throw new KplanError('file-not-found', `${location}: there is no such folder`, {
      hint: 'Name the checkout, or run kplan inside it.',
    });
  }
  const [found, remotes, usual, files] = await Promise.all([
    runGit(['rev-parse', '--show-toplevel', '--show-prefix', 'HEAD'], { cwd }, host),
    askGit(['remote', '--verbose'], cwd, host),
    askGit(['symbolic-ref', '--quiet', 'refs/remotes/origin/HEAD'], cwd, host),
    askGit(['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--full-name', '--', ':/'], cwd, host),
  ]);
  if (found.status !== 0) {
    throw gitError(`${location} is no Git checkout with a commit`, found, 'Run kplan in a clone of the repository.');
  }
  const [root = '', prefix = '', head = ''] = found.stdout.split('\n');
  const urls = [...(remotes ?? '').matchAll(/\t(\S+)/g)].map(([, url = '']) => repositoryOf(url));
  return {
    root,
    folder: prefix.replace(/\/$/, '') || '.',
    remotes: [...new Set(urls)],
    head,
    usualBranch: usual?.trim().replace('refs/remotes/origin/', ''),
    tree: treeOfFolder(root, namesIn(files)),
  };
}

/** With no use of the network. */
export async function openBase({ root }: Checkout, name: string, host: Host): Promise<Base> {
  const ask = (...args: readonly string[]): Promise<string | undefined> => askGit(args, root, host);
  const [commit, full] = await Promise.all([
    ask('rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`).then((text) => text?.trim()),
    ask('rev-parse', '--verify', '--quiet', '--symbolic-full-name', '--end-of-options', name),
  ]);
  if (!commit) {
    throw new KplanError('git-failed', `the checkout has no revision ${name} to compare with`, {
      hint: 'Fetch the branch that is being merged into, as with: git fetch origin BRANCH. Or name another with --base.',
    });
  }
  const [edited, added, missed, shallow] = await Promise.all([
    runGit(['diff', '-z', '--name-only', '--no-renames', '--no-ext-diff', commit, '--'], { cwd: root }, host),
    ask('ls-files', '-z', '--others', '--exclude-standard'),
    ask('rev-list', '--max-count=1', `HEAD..${commit}`),
    ask('rev-parse', '--is-shallow-repository'),
  ]);
  if (edited.status !== 0) throw gitError(`cannot compare the checkout with ${name}`, edited);
  return {
    name,
    commit,
    branch: /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(full ?? '')?.[1],
    changes: new Set([...namesIn(edited.stdout), ...namesIn(added)]),
    isAhead: Boolean(missed) && shallow?.trim() !== 'true',
    read: (file) => ask('cat-file', 'blob', `${commit}:${file}`),
  };
}

/** The nearest file of this name at the base, in or above the checkout's folder. */
export async function nearestAtBase(
  fileName: string,
  { folder }: Checkout,
  base: Base,
): Promise<{ readonly name: string; readonly text: string } | undefined> {
  for (let here = folder; ; here = path.posix.dirname(here)) {
    const name = path.posix.join(here, fileName);
    const text = await base.read(name);
    if (text !== undefined) return { name: `${base.name}:${name}`, text };
    if (here === '.') return undefined;
  }
}
