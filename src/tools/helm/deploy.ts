// helm install and helm upgrade.
import { blocked } from '../../intent/join.js';
import { distinct } from '../../intent/resolve.js';
import type { Amendment, Intent, Step } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import type { Release } from '../../plan/types.js';
import { aftermath, undoable } from './aftermath.js';
import { bookkeepingOf } from './bookkeeping.js';
import type { Deploy } from './command.js';
import { foreignDeletions, updateSteps } from './decide.js';
import { hookSteps } from './hooks.js';
import type { Embedding } from './method.js';
import { observeDeploy, withSecondRender, type ObservedDeploy } from './observe-deploy.js';
import { flagProblems, historyProblems, ownershipProblems } from './preflight.js';
import { releaseState } from './record.js';
import { renderWarnings } from './render/warnings.js';
import { isServed, kindProblems } from './served-kinds.js';
import { setUpStep } from './set-up.js';
import { withWaits } from './waiting.js';

export interface DeployIntent extends Intent {
  /** What it was decided from, for a program that first asks whether the release has changed. */
  readonly observed?: Pick<ObservedDeploy, 'history' | 'baseline' | 'rendered'>;
}

export async function deployIntent(command: Deploy, session: Session, embedding?: Embedding): Promise<DeployIntent> {
  const found = await observeDeploy(command, session, embedding);
  const amendment = found.rendered.again.then(async (second): Promise<Amendment | undefined> => {
    if (!second) return undefined;
    const { steps, problems } = decide(command, await withSecondRender(found, second), session);
    return { steps, problems };
  });
  amendment.catch(() => {});
  return { ...decide(command, found, session), ...aftermath(command, found, session), amendment, observed: found };
}

function decide(command: Deploy, found: ObservedDeploy, session: Session): Intent {
  const { history, baseline, rendered, update, hooks, definitions, embedding } = found;
  const { method, operation, desired } = update;

  // Each of these stops Helm at a later point than the one before.
  const refusals = historyProblems(command, method.release.name, history).filter(
    ({ code }) => code !== 'operation-in-progress' || !embedding?.unlocksPending,
  );
  const undefinable = kindProblems([], found.crds);
  const unfit = [
    ...refusals,
    ...undefinable,
    ...kindProblems(found.previous, session.preparedBy ? [] : desired, definitions),
    ...found.listProblems,
    ...ownershipProblems(update),
  ];
  const unstored = [...unfit, ...found.sizeProblems];
  const unwritten = [...unstored, ...flagProblems(update)];

  const crds = distinct(found.crds).map((item) => setUpStep(item, 'definition', method, embedding?.replacesCrds));
  const firstUnserved = crds.findIndex(({ type }) => !type);
  const reached = firstUnserved < 0 ? crds.length : firstUnserved;
  const namespaces = found.namespaces.map((item) => setUpStep(item, 'namespace', method));
  const objects = withWaits(updateSteps(update), command.args, method.major).map((step): Step => ({
    ...step,
    unverified: step.desired ? (step.unverified ?? rendered.unverified) : undefined,
  }));
  const revision = (history.last?.number ?? 0) + 1;
  const { opening, closing } = bookkeepingOf({ history, args: command.args, env: session.host.env }, method);
  // An install trims no history, and succeeds even if it cannot close its record.
  const opened = operation === 'install' ? opening.slice(-1) : opening;
  const last = operation === 'install' ? [] : [closing];
  // The dry run of a first record would meet the one that is yet to be deleted.
  const first = session.isReleaseGone ? [] : opened;
  const preHooks = hookSteps(hooks, `pre-${operation}`, method, (hook) => isServed(hook, [...definitions, ...hooks]));
  const postHooks = hookSteps(hooks, `post-${operation}`, method, (hook) =>
    isServed(hook, [...definitions, ...hooks, ...desired]),
  );

  const release: Release = {
    ...method.release,
    ...(method.storageNamespace && { storageNamespace: method.storageNamespace }),
    action: operation,
    before: baseline ? releaseState(baseline) : null,
    after: { ...releaseState(rendered.record), revision },
    applyMethod: method.serverSide ? 'server-side' : 'client-side',
  };
  return {
    steps: [
      ...blocked(crds.slice(0, reached), refusals),
      ...blocked(crds.slice(reached), unfit),
      ...blocked(namespaces, unfit),
      ...blocked([...first, ...preHooks.map(undoable)], unstored),
      ...blocked([...objects.map(undoable), ...postHooks.map(undoable), ...last], unwritten),
    ],
    releases: [release],
    problems: [...unwritten, ...found.duplicates, ...foreignDeletions(objects), ...renderWarnings(found, objects)],
    hookManifests: { recorded: found.recordedHooks, rendered: rendered.hooks },
    secrets: found.secrets,
  };
}
