// Reasons for which Helm gives up before it writes any of the release's objects.
import { isOn } from '../../flags/flags.js';
import { versionedKeyOf } from '../../objects/object.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import type { Deploy } from './command.js';
import { isPlainInstall, type ReleaseUpdate } from './decide.js';
import type { History } from './history.js';
import { belongsTo, ownerOf } from './manifest.js';

export function historyProblems({ verb, args }: Deploy, name: string, { last, baseline }: History): Problem[] {
  if (verb === 'install') {
    if (!last || (isOn(args, 'replace') && ['uninstalled', 'failed'].includes(last.status))) return [];
    const message = `the name ${name} is in use: revision ${last.number} is ${last.status}`;
    return [problemOf('release-exists', message, { hint: 'Use helm upgrade --install.' })];
  }
  if (last?.status.startsWith('pending-')) {
    const message = `another operation is in progress: revision ${last.number} of ${name} is ${last.status}`;
    const hint = `Wait for it. If it was interrupted, run: helm rollback ${name}`;
    return [problemOf('operation-in-progress', message, { hint })];
  }
  if (baseline || (isOn(args, 'install') && (!last || last.status === 'uninstalled'))) return [];
  const hint = 'Add --install, or check the namespace and the context.';
  return [problemOf('release-not-found', `${name} has no deployed releases`, { hint })];
}

/** An object that is new to the release, or to this API version, must be absent or already marked as the release's. */
export function ownershipProblems({ desired, previous, method, takesOwnership }: ReleaseUpdate): Problem[] {
  if (takesOwnership) return [];
  const recorded = new Set(previous.map(({ ref }) => versionedKeyOf(ref)));
  return desired.flatMap(({ ref, live }) => {
    if (!live || recorded.has(versionedKeyOf(ref)) || belongsTo(live, method.release)) return [];
    const owner = ownerOf(live);
    const reason = owner ? `it is marked as part of ${owner}` : 'Helm does not manage it';
    const hint = 'Adopt it with --take-ownership, delete it, or give yours another name.';
    return [
      problemOf('ownership', `it exists and cannot be imported into the release: ${reason}`, { object: ref, hint }),
    ];
  });
}

/** Helm 4's dry run accepts these; its real run fails on them, after the first hooks. */
export function flagProblems(update: ReleaseUpdate): Problem[] {
  const { serverSide, forceReplace, forceConflicts } = update.method;
  if (isPlainInstall(update)) return [];
  if (serverSide && forceReplace) {
    const hint = 'Add --server-side=false, or use --force-conflicts instead.';
    return [problemOf('incompatible-flags', 'cannot use server-side apply and --force-replace together', { hint })];
  }
  if (forceConflicts && !serverSide) {
    const message = '--force-conflicts needs server-side apply, and this release is applied client-side';
    return [problemOf('incompatible-flags', message, { hint: 'Add --server-side=true, or leave the flag out.' })];
  }
  return [];
}
