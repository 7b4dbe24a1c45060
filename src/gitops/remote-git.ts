// Reads one revision of a Git repository into a folder of the run's.
import fs from 'node:fs';
import path from 'node:path';
import type { Environment, Host } from '../host/host.js';
import { publicUrl } from '../host/net/download.js';
import { gitError, runGit } from './git.js';
import type { RunOnCluster } from './run.js';
import { wholeFolder, type Tree } from './tree.js';

export interface GitRemote {
  readonly url: string;
  /** The user's own credential helpers and SSH keys may be used. */
  readonly isTrusted: boolean;
  /** The header's value. */
  readonly authorization?: string;
}

export interface FetchedRevision {
  readonly tree: Tree;
  readonly commit: string;
}

function environmentFor({ url, isTrusted, authorization }: GitRemote, folder: string): Environment {
  const header = authorization && {
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: `http.${url}.extraHeader`,
    GIT_CONFIG_VALUE_0: `Authorization: ${authorization}`,
  };
  // A hook's environment points at the user's repository.
  const apart = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined, GIT_LFS_SKIP_SMUDGE: '1' };
  if (isTrusted) return { ...apart, ...header, GIT_ALLOW_PROTOCOL: path.isAbsolute(url) ? 'file' : 'https:http:ssh' };
  const anonymous = {
    HOME: folder,
    // Git takes this spelling on Windows too.
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CONFIG_COUNT: undefined,
  };
  return { ...apart, ...anonymous, GIT_ASKPASS: undefined, SSH_ASKPASS: undefined, GIT_ALLOW_PROTOCOL: 'https:http' };
}

async function git(args: readonly string[], remote: GitRemote, cwd: string, host: Host): Promise<string> {
  const finished = await runGit(args, { cwd, env: environmentFor(remote, cwd) }, host);
  if (finished.status === 0) return finished.stdout;
  throw gitError(
    `cannot read ${publicUrl(remote.url)}`,
    finished,
    'Check the URL and the revision, or map the source to a folder with --source.',
  );
}

/** `revision` is a commit, or a ref such as `refs/tags/v1`. */
export function fetchedOnce(remote: GitRemote, revision: string, run: RunOnCluster): Promise<FetchedRevision> {
  return run.shared(['git', remote, revision], () => fetchRevision(remote, revision, run));
}

/** From the user's clone, which has the commits and tags of its remotes unless it is shallow. */
export function foundInClone(revision: string, run: RunOnCluster): Promise<FetchedRevision | undefined> {
  return fetchedOnce({ url: run.checkout.root, isTrusted: true }, revision, run).catch(() => undefined);
}

async function fetchRevision(
  remote: GitRemote,
  revision: string,
  { scratch, host }: RunOnCluster,
): Promise<FetchedRevision> {
  const folder = fs.mkdtempSync(path.join(scratch, 'git-'));
  const run = (...args: readonly string[]): Promise<string> => git(args, remote, folder, host);
  await run('init', '--quiet');
  await run('fetch', '--quiet', '--depth=1', '--no-tags', '--', remote.url, revision);
  await run('checkout', '--quiet', 'FETCH_HEAD');
  return { tree: wholeFolder(folder), commit: (await run('rev-parse', 'HEAD')).trim() };
}

export async function tagsOf(remote: GitRemote, scratch: string, host: Host): Promise<string[]> {
  const listed = await git(['ls-remote', '--tags', '--refs', '--', remote.url], remote, scratch, host);
  return [...listed.matchAll(/refs\/tags\/(.+)/g)].map(([, tag = '']) => tag);
}
