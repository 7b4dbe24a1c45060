import { isOn } from '../../flags/flags.js';
import { blocked, joinIntents } from '../../intent/join.js';
import { distinct } from '../../intent/resolve.js';
import type { Intent, Step } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { problemOf } from '../../plan/problems.js';
import type { Uninstall } from './command.js';
import { foreignDeletions, POLICY, removal } from './decide.js';
import { readHistory } from './history.js';
import { hookSteps } from './hooks.js';
import { methodOf, type Embedding } from './method.js';
import { releaseState, storedManifests } from './record.js';
import { releaseReader } from './release-reader.js';
import { secretsBehind, storedRevision } from './secrets.js';
import { isServed, kindProblems } from './served-kinds.js';
import { helmVersion } from './version.js';

/** Helm takes the releases in turn, and stops at the first that fails. */
export async function uninstallIntent(command: Uninstall, session: Session, embedding?: Embedding): Promise<Intent> {
  const major = embedding ? 4 : (await helmVersion(session.host)).major;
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
  const [reader, history] = await Promise.all([
    releaseReader(session, args),
    readHistory(release, session.cluster, session.host.env),
  ]);
  const last = await history.last?.read();
  if (!last || (last.status === 'uninstalled' && isOn(args, 'keep-history'))) {
    const missing = problemOf('release-not-found', `there is no installed release ${name} in ${release.namespace}`, {
      hint: 'Check the namespace and the context.',
    });
    return { steps: [], problems: !last && isOn(args, 'ignore-not-found') ? [] : [missing] };
  }
  const releases = [{ ...release, action: 'uninstall', before: releaseState(last), after: null } as const];
  // Only its records are left.
  if (last.status === 'uninstalled') return { steps: [], releases };

  const method = methodOf(args, { release, major, auto: true, migrates: false }, embedding);
  const recorded = reader.read(last.hooks, `the hooks of ${name}`);
  const [observed, hooks] = await Promise.all([
    reader.observe(storedManifests(last, reader.read)),
    reader.observeHooks({ recorded, rendered: recorded }, ['pre-delete', 'post-delete']),
  ]);
  // Here the policy is read from the stored manifest, and any value keeps the object.
  const isKept = (item: (typeof observed)[number]): boolean => item.object.metadata.annotations?.[POLICY] !== undefined;
  const objects = distinct(observed)
    .objects.toReversed()
    .map((item) => removal(item, method, isKept(item)));
  const unfit = kindProblems(
    observed.filter((item) => !isKept(item)),
    [],
  );
  const hooksOn = (event: string): Step[] => hookSteps(hooks, event, method, (hook) => isServed(hook, []));
  return {
    steps: [...hooksOn('pre-delete'), ...blocked([...objects, ...hooksOn('post-delete')], unfit)],
    releases,
    problems: [...unfit, ...foreignDeletions(objects)],
    secrets: await secretsBehind([storedRevision(last, reader.read)], session),
  };
}
