// Which Applications the merge reaches.
import { KplanError } from '../../../objects/errors.js';
import { stringAt } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { matchesGlob } from '../../../objects/text.js';
import { pathWithin } from '../../../sources/archive.js';
import { idOf } from '../model/kinds.js';
import type { Scope } from '../model/scope.js';
import { applicationSpecOf } from '../model/specs.js';
import type { World } from '../model/world.js';
import { entriesOfApplication, type Entry } from '../sources/layout.js';
import { isInStatedPaths, readsChangedFile, statedPathsOf } from '../sources/reach.js';
import { automationOf } from '../sync/trigger.js';

export function isNamed({ metadata: { name, namespace } }: KubeObject, globs: readonly string[]): boolean {
  return globs.some((glob) => matchesGlob(glob, name) || matchesGlob(glob, `${namespace}/${name}`));
}

export async function isReached(application: KubeObject, world: World, scope: Scope): Promise<boolean> {
  if (scope.plansAll || isNamed(application, scope.named) || world.isMoved(application)) return true;
  if (scope.canReadSecrets && world.isClusterMoved(application)) return true;
  try {
    if (world.isProjectMoved(applicationSpecOf(application).project)) return true;
    return await scope.once(['reach', idOf(application)], async () => {
      const entries = entriesOfApplication(application, scope);
      return isSyncedByAnyCommit(application, entries, scope) || readsChangedFile(application, entries, scope);
    });
  } catch (error) {
    if (!(error instanceof KplanError)) throw error;
    // Its spec cannot be read, and the merge leaves that as it is.
    return false;
  }
}

function isSyncedByAnyCommit(application: KubeObject, entries: readonly Entry[], scope: Scope): boolean {
  const isOutOfSync = stringAt(scope.live.get(idOf(application)), 'status', 'sync', 'status') === 'OutOfSync';
  const seesCommit = ({ source, spec }: Entry): boolean => {
    if (!source.moves) return false;
    if (statedPathsOf(application).length === 0) return true;
    const folder = pathWithin(spec.path) ?? '.';
    return [...scope.merged.changes].some((name) => isInStatedPaths(name, application, folder));
  };
  return isOutOfSync && automationOf(application) !== undefined && entries.some(seesCommit);
}
