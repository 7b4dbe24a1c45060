// A source's files: the checkout, a mapped folder, or a repository at the revision that the cluster has.
import { createHash } from 'node:crypto';
import path from 'node:path';
import { chartIn } from '../../../gitops/chart-repository.js';
import { unpacked } from '../../../gitops/charts.js';
import type { Checkout } from '../../../gitops/checkout.js';
import { repositoryOf } from '../../../gitops/git.js';
import { checkHost } from '../../../gitops/hosts.js';
import { withLinksFollowed } from '../../../gitops/links.js';
import { fetchedOnce, foundInClone, tagsOf } from '../../../gitops/remote-git.js';
import { NO_CHANGES, treeOfFiles, wholeFolder, type Changes, type Tree } from '../../../gitops/tree.js';
import { entriesOf, isList, listAt, own, stringAt, type Json } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { readArchive } from '../../../sources/archive.js';
import { ociClient } from '../../../sources/oci.js';
import { highestIn } from '../../../sources/versions.js';
import type { Scope } from '../model/scope.js';
import type { SourceSpec } from '../model/specs.js';
import { accessTo } from './access.js';

type Location = Pick<SourceSpec, 'repoURL' | 'targetRevision' | 'chart'>;

export interface Opened {
  readonly tree: Tree;
  /** A commit, a chart's version or a digest. For a source that moves it is made up, as the merge has no commit yet. */
  readonly revision: string;
  /** Links that lead out of the tree. */
  readonly strays?: readonly string[];
}

export interface Source {
  /** The same for sources with the same files. */
  readonly key: readonly string[];
  /** The merge gives it a new revision. */
  readonly moves: boolean;
  readonly changes: Changes;
  open(): Promise<Opened>;
}

/** `sources`, or else `source`, of a spec or of a record in a status. */
export function sourcesIn(holder: Json | undefined): readonly Json[] {
  const several = listAt(holder, 'sources');
  const one = own(holder, 'source');
  return several.length > 0 || !one ? several : [one];
}

/** The revisions that go with `sourcesIn`. */
export function revisionsIn(record: Json | undefined): readonly string[] {
  const several = listAt(record, 'revisions').map(String);
  return several.length > 0 ? several : [stringAt(record, 'revision') ?? ''];
}

/** The revision at which the live Application last read this location. */
export function heldRevisionOf(location: Location, live: KubeObject | undefined): string | undefined {
  const sync = own(live?.status, 'sync');
  const fields = ['repoURL', 'targetRevision', 'chart'] as const;
  const index = sourcesIn(own(sync, 'comparedTo')).findIndex((one) =>
    fields.every((field) => (stringAt(one, field) ?? '') === location[field]),
  );
  return revisionsIn(sync)[index] || undefined;
}

/** Those of the checkout's repository, in sources and in generators. HEAD stands for itself. */
export function revisionsFollowedIn(value: Json | undefined, checkout: Checkout): string[] {
  const children = isList(value) ? value : entriesOf(value).map(([, child]) => child);
  const isOfCheckout = checkout.remotes.includes(repositoryOf(stringAt(value, 'repoURL') ?? ''));
  const revision = stringAt(value, 'targetRevision') || stringAt(value, 'revision') || 'HEAD';
  return [...(isOfCheckout ? [revision] : []), ...children.flatMap((child) => revisionsFollowedIn(child, checkout))];
}

/** HEAD, a commit, a version, a tag, a range or a template. */
const NO_BRANCH = /^HEAD$|^[\da-f]{7,40}$|^v?\d+\.|^refs\/tags\/|[{*<>=~^]/;

export function branchesFollowedBy(objects: Iterable<KubeObject>, checkout: Checkout): string[] {
  const revisions = [...objects].flatMap(({ spec }) => revisionsFollowedIn(spec, checkout));
  const branches = revisions.filter((one) => !NO_BRANCH.test(one)).map((one) => one.replace(/^refs\/heads\//, ''));
  const isUsual = (branch: string): boolean => ['main', 'master'].includes(branch);
  // What follows HEAD follows the usual branch, whatever others do.
  return revisions.includes('HEAD') ? branches.filter(isUsual) : branches;
}

export function followsBranch(revision: string, { branch, checkout }: Pick<Scope, 'branch' | 'checkout'>): boolean {
  if (revision === '' || revision === 'HEAD') return (checkout.usualBranch ?? branch) === branch;
  return revision.replace(/^refs\/heads\//, '') === branch;
}

/** `held` is the revision that the cluster has. */
export function sourceOf(location: Location, held: string | undefined, scope: Scope): Source {
  const { repoURL, targetRevision, chart } = location;
  const { checkout, merged, mapped } = scope;
  const moving = (key: readonly string[], changes: Changes, files: () => Omit<Opened, 'revision'>): Source => {
    const revision = `a${createHash('sha1').update(checkout.head).digest('hex').slice(1)}`;
    return { key, moves: true, changes, open: () => scope.shared(key, async () => ({ ...files(), revision })) };
  };
  const folder = [...mapped].find(([url]) => repositoryOf(url) === repositoryOf(repoURL))?.[1];
  if (folder) return moving(['folder', folder, chart], 'all', () => mappedFiles(folder, chart));
  if (!chart && checkout.remotes.includes(repositoryOf(repoURL)) && followsBranch(targetRevision, scope)) {
    return moving(['checkout'], merged.changes, () => merged);
  }
  return fixedSource(location, held, scope);
}

/** At the revision that the cluster has, even if the merge moves the source. */
export function fixedSource(location: Location, held: string | undefined, scope: Scope): Source {
  const key = [location.repoURL, location.chart, held ?? location.targetRevision];
  const open = (): Promise<Opened> => scope.once(['source', key], () => fetched(location, held, scope));
  return { key, moves: false, changes: NO_CHANGES, open };
}

/** The folder of a chart repository is the chart itself, or holds it under its name. */
function mappedFiles(folder: string, chart: string): Omit<Opened, 'revision'> {
  const tree = wholeFolder(folder);
  return withLinksFollowed(chart && !tree.names.has('Chart.yaml') ? wholeFolder(path.join(folder, chart)) : tree);
}

function fetched(location: Location, held: string | undefined, scope: Scope): Promise<Opened> {
  if (location.chart) return fetchedChart(location, held, scope);
  return location.repoURL.startsWith('oci://')
    ? fetchedArtifact(location, held, scope)
    : fetchedCommit(location, held, scope);
}

async function fetchedChart(location: Location, held: string | undefined, scope: Scope): Promise<Opened> {
  const { repoURL, chart, targetRevision } = location;
  const url = repoURL.includes('://') ? repoURL : `oci://${repoURL}`;
  checkHost(url, scope.policy);
  const { login, isPlain } = accessTo(url, scope);
  const repository = { url, login, insecure: isPlain, passCredentials: false };
  const listed = await chartIn(repository, chart, held ?? (targetRevision || '*'), scope);
  return { tree: treeOfFiles(await unpacked(await listed.archive(), chart)), revision: listed.version };
}

const RANGE = /[*<>=~^|]|\.x$/;

async function fetchedArtifact(
  { repoURL: url, targetRevision }: Location,
  held: string | undefined,
  scope: Scope,
): Promise<Opened> {
  checkHost(url, scope.policy);
  const { login, isPlain } = accessTo(url, scope);
  const client = ociClient({ url, plainHttp: isPlain, login }, scope.host);
  const tag = !held && RANGE.test(targetRevision) ? highestIn(targetRevision, await client.tags()) : undefined;
  const artifact = await client.artifact(held ?? tag ?? (targetRevision || 'latest'));
  const archive = await artifact.layer(undefined);
  const files = await readArchive(archive, url);
  const [top] = [...files.keys()].map((name) => name.split('/')[0]);
  const isChart = files.has(`${top}/Chart.yaml`) && url.endsWith(`/${top}`);
  return { tree: treeOfFiles(isChart ? await unpacked(archive, url) : files), revision: artifact.digest };
}

async function fetchedCommit(
  { repoURL: url, targetRevision }: Location,
  held: string | undefined,
  scope: Scope,
): Promise<Opened> {
  const isOfCheckout = scope.checkout.remotes.includes(repositoryOf(url));
  const fixed = held ?? (/^[\da-f]{40}$/.test(targetRevision) ? targetRevision : `refs/tags/${targetRevision}`);
  const fromServer = async (): ReturnType<typeof fetchedOnce> => {
    const remote = {
      url,
      isTrusted: checkHost(url, scope.policy),
      authorization: accessTo(url, scope).login.authorization,
    };
    const tags = !held && RANGE.test(targetRevision) ? await tagsOf(remote, scope.scratch, scope.host) : [];
    return fetchedOnce(remote, held ?? highestIn(targetRevision, tags) ?? (targetRevision || 'HEAD'), scope);
  };
  const inClone = isOfCheckout ? await foundInClone(fixed, scope) : undefined;
  const { tree, commit } = inClone || (await fromServer());
  return { ...withLinksFollowed(tree), revision: commit };
}
