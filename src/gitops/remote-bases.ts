// Fetches the remote resources of a kustomization, so that kustomize itself has no host to contact.
import path from 'node:path';
import { limitExceeded } from '../objects/limits.js';
import { fetchArtifact } from '../sources/artifact.js';
import { addressesIn, checkHost, hostOf, withHostsIn, type ReviewedText } from './hosts.js';
import { gather, parseRemote, type Gathered, type RemoteEntry } from './kustomization-files.js';
import { fetchedOnce } from './remote-git.js';
import type { RunOnCluster } from './run.js';

export interface RemoteSetting extends RunOnCluster {
  readonly reviewedText: ReviewedText;
}

const MOST_LEVELS = 10;

/** The gathered files, with those of every remote among them. */
export async function withRemotes(
  { files, remotes }: Gathered,
  setting: RemoteSetting,
  level = 1,
): Promise<Map<string, Buffer>> {
  if (remotes.length > 0 && level > MOST_LEVELS) {
    throw limitExceeded('a remote base', `${MOST_LEVELS} levels of remote bases`);
  }
  const fetched = await Promise.all(
    remotes.map(async (remote) => {
      const own = await filesOf(remote, setting, level);
      return [...own].map(([name, content]) => [path.posix.join(remote.folder, name), content] as const);
    }),
  );
  return new Map([...files, ...fetched.flat()]);
}

async function filesOf(
  { address, namedIn }: RemoteEntry,
  setting: RemoteSetting,
  level: number,
): Promise<Map<string, Buffer>> {
  const { policy, downloads, host } = setting;
  const remote = parseRemote(address);
  const reviewed = await setting.reviewedText(namedIn);
  const isTrusted = checkHost(remote.url, withHostsIn(reviewed, policy));
  if (remote.type === 'file') {
    return new Map([
      [remote.entry, await fetchArtifact({ url: remote.url, label: hostOf(remote.url) }, downloads, host.signal)],
    ]);
  }
  const { tree } = await fetchedOnce({ url: remote.url, isTrusted }, remote.ref, setting);
  if (tree.names.has(remote.entry)) return new Map([[remote.entry, tree.read(remote.entry)]]);
  // What a remote names has been reviewed only if that very address has.
  const reviewedText = async (file: string): Promise<string | undefined> =>
    addressesIn(reviewed).includes(address) ? tree.read(file).toString() : undefined;
  return withRemotes(gather(tree, { folder: remote.entry }), { ...setting, reviewedText }, level + 1);
}
