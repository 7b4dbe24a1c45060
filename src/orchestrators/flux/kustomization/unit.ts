// Whether the merge reaches a Kustomization, and what that then does.
import { gather } from '../../../gitops/kustomization-files.js';
import { KplanError } from '../../../objects/errors.js';
import type { KubeObject } from '../../../objects/object.js';
import { isUnder, pathWithin } from '../../../sources/archive.js';
import { unitOf, suspendedUnit } from '../model/units.js';
import type { Scope, Unit } from '../model/scope.js';
import { kustomizationSpecOf, type KustomizationSpec } from '../model/specs.js';
import { idOf, type Named, type World } from '../model/world.js';
import { sourceOf, type Source } from '../sources/source.js';
import { builtObjects, editedRootOf, variablesOf } from './build.js';
import { appliedParts, pruned } from './intent.js';
import { inventoryOf } from './inventory.js';
import { readingInventory } from './read-ahead.js';
import { folderOf } from './root.js';

/** Undefined if the merge does not reach it. */
export async function kustomizationUnit(object: KubeObject, world: World, scope: Scope): Promise<Unit | undefined> {
  const isItselfReached = scope.plansAll || world.isMoved(object);
  if (!isItselfReached && !(await hasMovedInput(object, world, scope))) return undefined;
  return unitOf(object, scope.installation.kustomize, scope, async (destination) => {
    const spec = kustomizationSpecOf(object);
    if (spec.suspend) return suspendedUnit(object);
    const source = sourceOf(sourceNameOf(object), world, scope);
    const variables = await variablesOf(object, world);
    const parts = await scope.once(['apply', idOf(object), spec, source.key, variables && [...variables]], async () => {
      const inventory = inventoryOf(scope.live.get(idOf(object)));
      const [cluster, built] = await Promise.all([
        readingInventory(inventory, destination.cluster).catch(() => destination.cluster),
        builtObjects(object, { source, variables }, scope),
      ]);
      return appliedParts(object, built, cluster, scope);
    });
    return { ...parts, inputs: [...source.inputs, ...variableSourcesOf(object).map(idOf)] };
  });
}

export function sourceNameOf(object: KubeObject): Named {
  const { sourceRef } = kustomizationSpecOf(object);
  return { ...sourceRef, namespace: sourceRef.namespace ?? object.metadata.namespace };
}

function variableSourcesOf(object: KubeObject): Named[] {
  const { substituteFrom = [] } = kustomizationSpecOf(object).postBuild ?? {};
  return substituteFrom.map(({ kind, name }) => ({ kind, name, namespace: object.metadata.namespace }));
}

async function hasMovedInput(object: KubeObject, world: World, scope: Scope): Promise<boolean> {
  const named = sourceNameOf(object);
  if (variableSourcesOf(object).some(world.isMoved)) return true;
  try {
    const source = sourceOf(named, world, scope);
    const spec = kustomizationSpecOf(object);
    return await scope.once(['reach', source.key, source.changes === 'all', spec], () =>
      readsChangedFile(source, spec, scope),
    );
  } catch (error) {
    if (!(error instanceof KplanError)) throw error;
    // It has no source. That is the merge's doing only if it had one.
    return world.live(named) !== undefined;
  }
}

async function readsChangedFile({ changes, open }: Source, spec: KustomizationSpec, scope: Scope): Promise<boolean> {
  if (changes === 'all') return true;
  if (changes.size === 0) return false;
  const isUnderPath = (folder: string): boolean => [...changes].some((name) => isUnder(name, folder));
  try {
    const { tree } = await open();
    const root = editedRootOf(tree, spec, scope);
    const { sought } = gather(tree, root);
    // A generated kustomization no longer names a file that is gone, so that is not among those sought.
    const wasResource = (name: string): boolean =>
      root.isGenerated && isUnder(name, root.folder) && !tree.names.has(name) && /\.ya?ml$|Kustomization$/.test(name);
    const optional = spec.ignoreMissingComponents
      ? spec.components.flatMap((one) => pathWithin(one, root.folder) ?? [])
      : [];
    return [...changes].some((name) => sought.has(name) || wasResource(name)) || optional.some(isUnderPath);
  } catch (error) {
    if (!(error instanceof KplanError)) throw error;
    // There is no telling what it reads. A path that is missing is the merge's doing only if that has emptied it.
    return error.code !== 'build-failed' || isUnderPath(folderOf(spec));
  }
}

/** For one that is deleted. */
export function removedKustomization(object: KubeObject, scope: Scope): Promise<Unit> {
  return unitOf(object, scope.installation.kustomize, scope, async ({ cluster }) => {
    const { deletionPolicy, prune, suspend } = kustomizationSpecOf(object);
    const prunes = !suspend && (deletionPolicy === 'MirrorPrune' ? prune : deletionPolicy !== 'Orphan');
    return {
      isRemoved: true,
      intent: { steps: [] },
      prunes: await scope.once(['remove', idOf(object)], () => pruned(inventoryOf(object), object, prunes, cluster)),
    };
  });
}
