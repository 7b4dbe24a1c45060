import { isOn, refuseFlags } from '../../flags/flags.js';
import { blocked } from '../../intent/join.js';
import type { Intent, Recovery } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { problemOf } from '../../plan/problems.js';
import { cleanUpSteps, undoable } from './aftermath.js';
import { bookkeepingOf } from './bookkeeping.js';
import type { Rollback } from './command.js';
import { foreignDeletions, updateSteps, type ReleaseUpdate } from './decide.js';
import { readHistory } from './history.js';
import { hookSteps } from './hooks.js';
import { idOf } from './manifest.js';
import { methodOf } from './method.js';
import { withSchemas } from './observe.js';
import { flagProblems } from './preflight.js';
import { releaseState, storedHooks, storedManifests } from './record.js';
import { deployedKeys, releaseReader } from './release-reader.js';
import { secretsBehind, storedRevision } from './secrets.js';
import { isServed, kindProblems } from './served-kinds.js';
import { helmVersion, writesOverStrays } from './version.js';
import { withWaits } from './waiting.js';

const NEEDS_HELM_4 = 'Only Helm 4 has that flag.';
/** helm is not given a rollback's flags, so it cannot refuse these itself. */
const HELM_4_FLAGS = { 'force-conflicts': NEEDS_HELM_4, 'force-replace': NEEDS_HELM_4, 'server-side': NEEDS_HELM_4 };

/** A rollback renders nothing: it goes from the last revision's manifest, whatever its status, to a stored one. */
export async function rollbackIntent({ args, release: name, revision }: Rollback, session: Session): Promise<Intent> {
  const { cluster, host } = session;
  const release = { name, namespace: cluster.namespace };
  const [reader, history, version] = await Promise.all([
    releaseReader(session, args),
    readHistory(release, cluster, host.env),
    helmVersion(host),
  ]);
  const { major } = version;
  if (major === 3) refuseFlags(args, 'helm rollback', HELM_4_FLAGS);
  if (!history.last) {
    const message = `there is no release ${name} in ${release.namespace}`;
    const hint = 'Check the namespace and the context.';
    return { steps: [], problems: [problemOf('release-not-found', message, { hint })] };
  }
  const wanted = revision || history.last.number - 1;
  const [last, target] = await Promise.all([
    history.last.read(),
    history.revisions.find(({ number }) => number === wanted)?.read(),
  ]);
  if (!target) {
    const kept = history.revisions.map(({ number }) => number).join(', ');
    const hint = `Its revisions are: ${kept}.`;
    return { steps: [], problems: [problemOf('revision-not-found', `${name} has no revision ${wanted}`, { hint })] };
  }

  const method = methodOf(args, { release, major, auto: target.serverSide, migrates: true }, undefined);
  const hookRenders = { recorded: storedHooks(last, reader.read), rendered: storedHooks(target, reader.read) };
  const [previous, desired, hooks] = await Promise.all([
    reader.observe(storedManifests(last, reader.read)),
    reader
      .observe(storedManifests(target, reader.read))
      .then((items) => (method.serverSide ? items : withSchemas(items, cluster))),
    reader.observeHooks(hookRenders, ['pre-rollback', 'post-rollback']),
  ]);
  const update: ReleaseUpdate = {
    method,
    operation: 'rollback',
    previous,
    desired,
    takesOwnership: true,
    refusesStrays: !writesOverStrays(version),
    deployed: deployedKeys(last, last, reader),
  };
  const unfit = kindProblems(previous, desired);
  const unwritten = [...unfit, ...flagProblems(update)];
  const hooksOn = (event: string): Intent['steps'] =>
    hookSteps(hooks, event, method, (hook) => isServed(hook, desired));
  const objects = withWaits(updateSteps(update), args, major).map(undoable);
  const cleanUp: Recovery = {
    release: idOf(release),
    steps: async (created) => cleanUpSteps(created, desired, method),
  };
  const next = last.revision + 1;
  const { opening, closing } = bookkeepingOf({ history, args, env: host.env }, method);
  return {
    steps: [
      ...blocked([...opening, ...hooksOn('pre-rollback')], unfit),
      ...blocked([...objects, ...hooksOn('post-rollback'), closing], unwritten),
    ],
    recoveries: isOn(args, 'cleanup-on-fail') ? [cleanUp] : [],
    releases: [
      {
        ...release,
        action: 'rollback',
        before: releaseState(last),
        after: { ...releaseState(target), revision: next },
        applyMethod: method.serverSide ? 'server-side' : 'client-side',
      },
    ],
    problems: [...unwritten, ...foreignDeletions(objects)],
    secrets: await secretsBehind([storedRevision(last, reader.read), storedRevision(target, reader.read)], session),
  };
}
