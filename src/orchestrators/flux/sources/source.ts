// A source as a Kustomization or a chart will find it: its files, and which of them the merge changes.
import path from 'node:path';
import { missingDependency } from '../../../gitops/failure.js';
import { repositoryOf } from '../../../gitops/git.js';
import type { Run } from '../../../gitops/run.js';
import { assembled, NO_CHANGES, wholeFolder, type Changes, type Tree } from '../../../gitops/tree.js';
import { setIn } from '../../../objects/json.js';
import { limitExceeded } from '../../../objects/limits.js';
import type { KubeObject } from '../../../objects/object.js';
import { isUnder, pathWithin } from '../../../sources/archive.js';
import type { Scope } from '../model/scope.js';
import { generatorSpecOf, sourceSpecOf, type SourceSpec } from '../model/specs.js';
import { idOf, type Named, type World } from '../model/world.js';
import { aliasOf, generated, placerFor } from './generator.js';
import { IGNORE_FILE, withoutIgnored } from './ignore.js';
import { gitRevisionOf, heldArtifactOf, heldRevisionOf, ociArtifactOf, treeOfArchive, unreadable } from './remote.js';

export interface Source {
  /** Equal for sources with the same files. */
  readonly key: unknown;
  /** The ids of the objects that define it. */
  readonly inputs: readonly string[];
  readonly changes: Changes;
  /** Its files come from the checkout, at the same paths. */
  readonly isCheckout: boolean;
  /** The merge gives it a new revision, whether or not a file changes. */
  readonly moves: boolean;
  open(): Promise<Opened>;
}

export interface Opened {
  readonly tree: Tree;
  /** A commit or a digest, where that is known. */
  readonly revision: string | undefined;
}

/** Undefined for a source that is pinned to a tag or a commit. */
export function branchOf({ ref }: SourceSpec): string | undefined {
  if (ref.commit) return undefined;
  if (ref.name) return /^refs\/heads\/(.+)/.exec(ref.name)?.[1];
  return ref.semver || ref.tag ? undefined : (ref.branch ?? 'master');
}

export function isOfCheckout(source: KubeObject, { remotes }: Run['checkout']): boolean {
  return source.kind === 'GitRepository' && remotes.includes(repositoryOf(sourceSpecOf(source).url));
}

/** Whether it follows the branch that is being merged into. */
export function followsMerge(source: KubeObject, { checkout, branch }: Run): boolean {
  return isOfCheckout(source, checkout) && branchOf(sourceSpecOf(source)) === branch;
}

export function mappedFolderOf({ namespace, name }: Named, { mapped }: Run): string | undefined {
  return mapped.get(`${namespace}/${name}`);
}

const MOST_LEVELS = 10;

export function sourceOf(named: Named, world: World, scope: Scope, level = 1): Source {
  const id = idOf(named);
  if (level > MOST_LEVELS) throw limitExceeded(id, `${MOST_LEVELS} levels of sources within sources`);
  const inner = (other: Named): Source => sourceOf(other, world, scope, level + 1);
  const folder = mappedFolderOf(named, scope);
  const source = folder ? mappedSource(folder, world.find(named)) : definedSource(named, { world, scope, inner });
  return { ...source, inputs: [id, ...source.inputs], open: () => scope.once(['source', source.key], source.open) };
}

interface Lookup {
  readonly world: World;
  readonly scope: Scope;
  readonly inner: (named: Named) => Source;
}

function mappedSource(folder: string, object: KubeObject | undefined): Source {
  const { ignore } = object ? sourceSpecOf(object) : {};
  const open = async (): Promise<Opened> => ({
    tree: withoutIgnored(wholeFolder(folder), ignore),
    revision: undefined,
  });
  return { key: [folder, ignore], inputs: [], changes: 'all', isCheckout: false, moves: true, open };
}

function definedSource(named: Named, lookup: Lookup): Source {
  const { world, scope } = lookup;
  const makes = (generator: KubeObject): boolean =>
    generator.metadata.namespace === named.namespace &&
    generatorSpecOf(generator).artifacts.some(({ name }) => name === named.name);
  const generator = named.kind === 'ExternalArtifact' ? world.all('ArtifactGenerator').find(makes) : undefined;
  if (generator) return generatedSource(named, generator, lookup);
  const planned = world.find(named);
  if (!planned) {
    throw missingDependency(`its source, ${idOf(named)}, will not be there`, 'Add it, or correct the reference.');
  }
  const object = withLateSuspension(planned, lookup);
  const isMerged = followsMerge(object, scope) && !sourceSpecOf(object).suspend;
  const own = isMerged ? checkoutSource(object, lookup) : otherSource(object, lookup);
  return withIncluded(own, object, lookup);
}

/** A source that follows the merge has fetched it by the time that the merge suspends it. */
function withLateSuspension(planned: KubeObject, { world, scope }: Lookup): KubeObject {
  const live = world.live(planned);
  const fetchesMerge = live !== undefined && followsMerge(live, scope) && !sourceSpecOf(live).suspend;
  return fetchesMerge && sourceSpecOf(planned).suspend ? setIn(planned, ['spec', 'suspend'], false) : planned;
}

/** Whether the merge changes anything of a source's spec that decides its files. */
export function isRedefined(object: KubeObject, world: World): boolean {
  const essenceOf = (one: KubeObject): string => {
    const { url, ref, ignore, sparseCheckout, include, layerSelector, suspend } = sourceSpecOf(one);
    return JSON.stringify([url, ref, ignore, sparseCheckout, include, layerSelector, suspend]);
  };
  const live = world.live(object);
  return !live || essenceOf(live) !== essenceOf(object);
}

function asArtifact(tree: Tree, { ignore, sparseCheckout }: SourceSpec): Tree {
  const folders = sparseCheckout.map((folder) => pathWithin(folder) ?? folder);
  const names = [...tree.names].filter(
    (name) => folders.length === 0 || folders.some((folder) => isUnder(name, folder)),
  );
  return withoutIgnored({ ...tree, names: new Set(names) }, ignore);
}

function checkoutSource(object: KubeObject, { world, scope: { checkout, base } }: Lookup): Source {
  const spec = sourceSpecOf(object);
  const ignoresOtherwise = [...base.changes].some((name) => path.posix.basename(name) === IGNORE_FILE);
  return {
    key: ['checkout', spec.ignore, spec.sparseCheckout],
    inputs: [],
    changes: ignoresOtherwise || isRedefined(object, world) ? 'all' : base.changes,
    isCheckout: true,
    moves: true,
    open: async () => ({ tree: asArtifact(checkout.tree, spec), revision: checkout.head }),
  };
}

function otherSource(object: KubeObject, { world, scope }: Lookup): Source {
  const spec = sourceSpecOf(object);
  const moves = isRedefined(object, world) && !spec.suspend;
  const live = moves ? undefined : world.live(object);
  const revision = heldRevisionOf(live);
  const open = async (): Promise<Opened> => {
    const held = heldArtifactOf(live, scope);
    if (held) return { tree: await treeOfArchive(held, object), revision };
    if (object.kind === 'GitRepository') {
      const { tree, commit } = await gitRevisionOf(object, revision, scope);
      return { tree: asArtifact(tree, spec), revision: commit };
    }
    if (object.kind !== 'OCIRepository') throw unreadable(object);
    const artifact = await ociArtifactOf(object, revision, scope);
    const tree = await treeOfArchive(artifact.layer(spec.layerSelector.mediaType), object);
    return { tree: spec.ignore === undefined ? tree : withoutIgnored(tree, spec.ignore), revision: artifact.digest };
  };
  return {
    key: [idOf(object), spec, revision],
    inputs: [],
    changes: moves ? 'all' : NO_CHANGES,
    isCheckout: false,
    moves,
    open,
  };
}

type Placer = (name: string) => string | undefined;

function joinedChanges(parts: readonly (readonly [Changes, Placer])[]): Changes {
  const all = new Set<string>();
  for (const [changes, place] of parts) {
    if (changes === 'all') return changes;
    for (const placed of [...changes].flatMap((name) => place(name) ?? [])) all.add(placed);
  }
  return all;
}

/** `include` copies folders of other repositories in. */
function withIncluded(own: Source, object: KubeObject, { inner }: Lookup): Source {
  const included = sourceSpecOf(object).include.map(({ repository: { name }, fromPath = '.', toPath = name }) => {
    const from = pathWithin(fromPath.replace(/^\//, '')) ?? '';
    const place: Placer = (file) =>
      isUnder(file, from) ? pathWithin(path.posix.relative(from, file), toPath.replace(/^\//, '')) : undefined;
    return {
      source: inner({ kind: 'GitRepository', namespace: object.metadata.namespace, name }),
      place,
      paths: [from, toPath],
    };
  });
  if (included.length === 0) return own;
  const parts = [{ source: own, place: (name: string) => name, paths: [] }, ...included];
  return {
    key: parts.map(({ source, paths }) => [source.key, paths]),
    inputs: included.flatMap(({ source }) => source.inputs),
    changes: joinedChanges(parts.map(({ source, place }) => [source.changes, place])),
    isCheckout: own.isCheckout,
    moves: parts.some(({ source }) => source.moves),
    async open() {
      const origins = new Map<string, readonly [Tree, string]>();
      for (const { source, place } of parts) {
        const { tree } = await source.open();
        for (const name of tree.names) {
          const placed = place(name);
          if (placed) origins.set(placed, [tree, name]);
        }
      }
      return { tree: assembled(origins), revision: (await own.open()).revision };
    },
  };
}

function generatedSource(named: Named, generator: KubeObject, { world, inner }: Lookup): Source {
  const { sources, artifacts } = generatorSpecOf(generator);
  const rules = artifacts.find(({ name }) => name === named.name)?.copy ?? [];
  const sourceAt = (alias: string): Source => {
    const reference = sources.find((one) => one.alias === alias);
    if (!reference) throw missingDependency(`${idOf(generator)} copies from @${alias}, which it does not define`);
    return inner({ ...reference, namespace: reference.namespace ?? generator.metadata.namespace });
  };
  const parts = rules.map((rule) => ({ rule, source: sourceAt(aliasOf(rule)) }));
  const changes = world.isMoved(generator)
    ? 'all'
    : joinedChanges(parts.map(({ rule, source }) => [source.changes, placerFor(rule)]));
  return {
    key: parts.map(({ rule, source }) => [rule, source.key]),
    inputs: [idOf(generator), ...parts.flatMap(({ source }) => source.inputs)],
    changes,
    isCheckout: false,
    moves: changes === 'all' || changes.size > 0,
    open: async () => ({
      tree: await generated(rules, async (alias) => (await sourceAt(alias).open()).tree),
      revision: undefined,
    }),
  };
}
