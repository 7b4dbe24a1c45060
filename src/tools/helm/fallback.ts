// What a failed deploy goes back to, under `--rollback-on-failure` or `--atomic`.
import type { Arguments } from '../../flags/flags.js';
import type { Session } from '../../intent/tool.js';
import type { Manifest } from '../../objects/manifests.js';
import { rollsBackOnFailure } from './flags.js';
import type { History, Revision } from './history.js';
import type { ObservedHook } from './hooks.js';
import type { ReleaseObject } from './observe.js';
import { storedHooks, storedManifests, type ReleaseRecord } from './record.js';
import type { StoredRelease } from './render/request.js';
import { secretsBehind, storedRevision } from './secrets.js';

export interface Fallback {
  /** The last good revision. A failed install has none, and is uninstalled. */
  readonly record: ReleaseRecord | undefined;
  readonly objects: readonly ReleaseObject[];
  /** Those of the rollback, or of the uninstall. */
  readonly hooks: readonly ObservedHook[];
}

/** Undefined where Helm leaves a failure as it is. `rendered` are the hooks of the new revision. */
export async function observeFallback(
  args: Arguments,
  { history, baseline, reader }: StoredRelease,
  rendered: readonly Manifest[],
): Promise<Fallback | undefined> {
  if (!rollsBackOnFailure(args)) return undefined;
  if (!baseline) {
    const hooks = await reader.observeHooks({ recorded: rendered, rendered }, ['pre-delete', 'post-delete']);
    return { record: undefined, objects: [], hooks };
  }
  const record = await lastGood(history)?.read();
  if (!record) return undefined;
  const recorded = storedHooks(record, reader.read);
  const [objects, hooks] = await Promise.all([
    reader.observe(storedManifests(record, reader.read)),
    reader.observeHooks({ recorded, rendered: recorded }, ['pre-rollback', 'post-rollback']),
  ]);
  return { record, objects, hooks };
}

function lastGood({ revisions }: History): Revision | undefined {
  return revisions.findLast(({ status }) => status === 'deployed' || status === 'superseded');
}

/** The baseline's are known already, and it is nearly always the last good revision. */
export async function secretsOfFallback(
  fallback: Fallback | undefined,
  { baseline, reader }: StoredRelease,
  session: Session,
): Promise<string[]> {
  const record = fallback?.record;
  return record && record !== baseline ? secretsBehind([storedRevision(record, reader.read)], session) : [];
}
