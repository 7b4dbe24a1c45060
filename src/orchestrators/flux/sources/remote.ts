// Sources other than the checkout. One that the merge leaves alone is read at the revision that the cluster has.
import { missingDependency } from '../../../gitops/failure.js';
import { repositoryOf } from '../../../gitops/git.js';
import { hostOf } from '../../../gitops/hosts.js';
import { fetchedOnce, foundInClone, tagsOf, type FetchedRevision, type GitRemote } from '../../../gitops/remote-git.js';
import { treeOfFiles, type Tree } from '../../../gitops/tree.js';
import { KplanError } from '../../../objects/errors.js';
import { goPattern } from '../../../objects/go-pattern.js';
import { stringAt } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { readArchive } from '../../../sources/archive.js';
import { fetchArtifact } from '../../../sources/artifact.js';
import { ociClient, type OciArtifact } from '../../../sources/oci.js';
import { highestIn } from '../../../sources/versions.js';
import type { Scope } from '../model/scope.js';
import { sourceSpecOf, type SourceSpec } from '../model/specs.js';
import { idOf } from '../model/world.js';
import { accessTo } from './access.js';

/** The commit, or the `sha256:` digest, of the artifact that source-controller holds. */
export function heldRevisionOf(live: KubeObject | undefined): string | undefined {
  const revision = stringAt(live, 'status', 'artifact', 'revision');
  return revision
    ?.split('@')
    .at(-1)
    ?.replace(/^sha1:/, '');
}

/** source-controller's own copy. Undefined if there is none, or only a pod could reach it. */
export function heldArtifactOf(live: KubeObject | undefined, { downloads, host }: Scope): Promise<Buffer> | undefined {
  const url = stringAt(live, 'status', 'artifact', 'url');
  const isOutOfReach = /\.svc(\.|:|$)/.test(hostOf(url ?? '')) && !host.env.KUBERNETES_SERVICE_HOST;
  if (!live || !url || isOutOfReach) return undefined;
  return fetchArtifact(
    { url, label: idOf(live), digest: stringAt(live, 'status', 'artifact', 'digest') },
    downloads,
    host.signal,
  );
}

export async function treeOfArchive(archive: Promise<Buffer>, source: KubeObject): Promise<Tree> {
  return treeOfFiles(await readArchive(await archive, idOf(source)));
}

export function unreadable(source: KubeObject): KplanError {
  const { namespace, name } = source.metadata;
  return new KplanError('source-unreachable', `kplan cannot read ${idOf(source)} from outside the cluster`, {
    hint: `Give it a folder with the same files: --source ${namespace}/${name}=PATH`,
  });
}

/** `held` is the commit that the cluster has, where the merge does not move the source. */
export async function gitRevisionOf(
  source: KubeObject,
  held: string | undefined,
  scope: Scope,
): Promise<FetchedRevision> {
  const { url, ref } = sourceSpecOf(source);
  const tag = ref.name || ref.semver || !ref.tag ? undefined : `refs/tags/${ref.tag}`;
  const fixed = held ?? ref.commit ?? tag;
  const mayBeHere = fixed && scope.checkout.remotes.includes(repositoryOf(url));
  const local = mayBeHere ? await foundInClone(fixed, scope) : undefined;
  if (local) return local;
  const { isTrusted, login } = await accessTo(source, scope);
  const remote = { url, isTrusted, authorization: login.authorization };
  return fetchedOnce(remote, held ?? (await gitReferenceOf(ref, remote, scope)), scope);
}

async function gitReferenceOf(ref: SourceSpec['ref'], remote: GitRemote, scope: Scope): Promise<string> {
  const named = ref.commit ?? ref.name;
  if (named) return named;
  if (!ref.semver) return ref.tag ? `refs/tags/${ref.tag}` : `refs/heads/${ref.branch ?? 'master'}`;
  return `refs/tags/${highestTag(ref, await tagsOf(remote, scope.scratch, scope.host))}`;
}

function highestTag({ semver = '*', semverFilter = '' }: SourceSpec['ref'], tags: readonly string[]): string {
  const filter = goPattern(semverFilter);
  const candidates = tags.filter((one) => filter?.test(one));
  const tag = highestIn(semver, candidates);
  if (tag === undefined) throw missingDependency(`its source has no tag in the range ${semver}`, 'Check the range.');
  return tag;
}

/** `held` is the digest that the cluster has, where the merge does not move the source. */
export async function ociArtifactOf(source: KubeObject, held: string | undefined, scope: Scope): Promise<OciArtifact> {
  const { url, ref, insecure } = sourceSpecOf(source);
  const { login } = await accessTo(source, scope);
  const repository = { url, plainHttp: insecure, login };
  return scope.shared(['oci', repository, ref, held], async () => {
    const client = ociClient(repository, scope.host);
    const pinned = held ?? ref.digest;
    const isRange = pinned === undefined && ref.semver !== undefined;
    const reference = isRange ? highestTag(ref, await client.tags()) : (pinned ?? ref.tag ?? 'latest');
    const artifact = await client.artifact(reference);
    return { ...artifact, layer: (type) => scope.shared(['layer', artifact.digest, type], () => artifact.layer(type)) };
  });
}
