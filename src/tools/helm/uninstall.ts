import { isOn } from '../../flags/flags.js';
import { blocked, joinIntents } from '../../intent/join.js';
import { distinct } from '../../intent/resolve.js';
import type { Intent, Step } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { getIn } from '../../objects/json.js';
import type { Manifest } from '../../objects/manifests.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { recordDeletion } from './bookkeeping.js';
import type { Uninstall } from './command.js';
import { baseStep, foreignDeletions, POLICY, removal } from './decide.js';
import { historyIn, storageType } from './history.js';
import { hookSteps, type ObservedHook } from './hooks.js';
import { methodOf, type Embedding, type WriteMethod } from './method.js';
import type { ReleaseObject } from './observe.js';
import { releaseState, storedHooks, storedManifests } from './record.js';
import { releaseReader } from './release-reader.js';
import { secretsBehind, storedRevision } from './secrets.js';
import { isServed, kindProblems } from './served-kinds.js';
import { helmVersion } from './version.js';

/** Helm takes the releases in turn, and stops at the first that fails. */
export async function uninstallIntent(command: Uninstall, session: Session, embedding?: Embedding): Promise<Intent> {
  const major = embedding ? (embedding.major ?? 4) : (await helmVersion(session.host)).major;
  const parts = await Promise.all(
    command.releases.map((name) => uninstallOne(command, { name, major }, session, embedding)),
  );
  return joinIntents(parts, { stopsTheRest: () => true });
}

async function uninstallOne(
  { args }: Uninstall,
  { name, major }: { name: string; major: number },
  session: Session,
  embedding?: Embedding,
): Promise<Intent> {
  const release = { name, namespace: session.cluster.namespace };
  const [reader, history] = await Promise.all([releaseReader(session, args), historyIn(name, session)]);
  const last = await history.last?.read();
  if (!last || (last.status === 'uninstalled' && isOn(args, 'keep-history'))) {
    const missing = problemOf('release-not-found', `there is no installed release ${name} in ${release.namespace}`, {
      hint: 'Check the namespace and the context.',
    });
    return { steps: [], problems: !last && isOn(args, 'ignore-not-found') ? [] : [missing] };
  }
  const releases = [{ ...release, action: 'uninstall', before: releaseState(last), after: null } as const];
  const { storageNamespace } = session;
  const method = methodOf(args, { release, storageNamespace, major, auto: true, migrates: false }, embedding);
  const purged = isOn(args, 'keep-history') ? [] : history.revisions;
  const purge = purged.map(({ number }) => recordDeletion(storageType(session.host.env), number, method));
  // Only its records are left.
  if (last.status === 'uninstalled') return { steps: purge, releases };

  const recorded = storedHooks(last, reader.read);
  const [observed, hooks] = await Promise.all([
    reader.observe(storedManifests(last, reader.read)),
    reader.observeHooks({ recorded, rendered: recorded }, ['pre-delete', 'post-delete']),
  ]);
  const deleted = observed.filter((item) => !isKept(item));
  const unfit = kindProblems(deleted, []);
  const steps = uninstallSteps({ objects: observed, hooks, definitions: [] }, method, unfit);
  return {
    steps: [...steps, ...purge.map((step): Step => ({ ...step, needsSuccess: true }))],
    releases,
    problems: [...unfit, ...foreignDeletions(steps)],
    secrets: await secretsBehind([storedRevision(last, reader.read)], session),
  };
}

/** Here the policy is read from the stored document, be that a List, and any value keeps all that it holds. */
function isKept({ object, list }: ReleaseObject): boolean {
  return getIn(list ?? object, ['metadata', 'annotations', POLICY]) !== undefined;
}

interface Installed {
  readonly objects: readonly ReleaseObject[];
  readonly hooks: readonly ObservedHook[];
  readonly definitions: readonly Manifest[];
}

/** `unfit` are the reasons, if any, for which Helm gives up after the first hooks. */
export function uninstallSteps(
  { objects, hooks, definitions }: Installed,
  method: WriteMethod,
  unfit: readonly Problem[] = [],
): Step[] {
  // Helm does not look before it deletes.
  const removals = distinct(objects)
    .toReversed()
    .map((item): Step => ({
      ...baseStep(item, method),
      ...removal(isKept(item)),
      previous: item.object,
      alsoSends: isKept(item) ? [] : ['delete'],
    }));
  const hooksOn = (event: string): Step[] => hookSteps(hooks, event, method, (hook) => isServed(hook, definitions));
  return [...hooksOn('pre-delete'), ...blocked([...removals, ...hooksOn('post-delete')], unfit)];
}
