// helm install and helm upgrade.
import { isOn } from '../../flags/flags.js';
import { blocked } from '../../intent/join.js';
import { distinct } from '../../intent/resolve.js';
import type { Amendment, Intent, Step } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { equal } from '../../objects/json.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem, Release } from '../../plan/types.js';
import type { Deploy } from './command.js';
import { foreignDeletions, isPlainInstall, updateSteps, type ReleaseUpdate } from './decide.js';
import { storageType } from './history.js';
import { hookSteps } from './hooks.js';
import type { Embedding } from './method.js';
import { observeDeploy, withSecondRender, type ObservedDeploy } from './observe-deploy.js';
import { reconciled, recordStep, setUpStep } from './phases.js';
import { flagProblems, historyProblems, ownershipProblems } from './preflight.js';
import { releaseState } from './record.js';
import { renderWarnings } from './render/warnings.js';
import { isServed, kindProblems } from './served-kinds.js';

export async function deployIntent(command: Deploy, session: Session, embedding?: Embedding): Promise<Intent> {
  const found = await observeDeploy(command, session, embedding);
  const amendment = found.rendered.again.then(async (second): Promise<Amendment | undefined> => {
    if (!second) return undefined;
    const { steps, problems } = decide(command, await withSecondRender(found, second), session);
    return { steps, problems };
  });
  amendment.catch(() => {});
  return { ...decide(command, found, session), amendment };
}

function decide(command: Deploy, found: ObservedDeploy, session: Session): Intent {
  const { history, baseline, rendered, update, hooks, definitions } = found;
  const { method, operation, desired } = update;

  // Each of these stops Helm at a later point than the one before.
  const refusals = historyProblems(command, method.release.name, history);
  const undefinable = kindProblems([], found.crds);
  const unfit = [
    ...refusals,
    ...undefinable,
    ...kindProblems(found.previous, desired, definitions),
    ...ownershipProblems(update),
  ];
  const unstored = [...unfit, ...found.sizeProblems];
  const unwritten = [...unstored, ...flagProblems(update)];

  const crds = distinct(found.crds).objects.map((item) => setUpStep(item, 'definition', method));
  const firstUnserved = crds.findIndex(({ type }) => !type);
  const reached = firstUnserved < 0 ? crds.length : firstUnserved;
  const written = updateSteps(update).map((step): Step => ({
    ...step,
    unverified: step.desired ? rendered.unverified : undefined,
    ...(isUndone(step, command, update) && { undoneOnFailure: true }),
  }));
  const [namespaces, objects] = reconciled(
    found.namespaces.map((item) => setUpStep(item, 'namespace', method)),
    written,
  );
  const revision = (history.last?.number ?? 0) + 1;
  const record = recordStep(storageType(session.host.env), revision, method);
  const preHooks = hookSteps(hooks, `pre-${operation}`, method, (hook) => isServed(hook, [...definitions, ...hooks]));
  const postHooks = hookSteps(hooks, `post-${operation}`, method, (hook) =>
    isServed(hook, [...definitions, ...hooks, ...desired]),
  );

  const release: Release = {
    ...method.release,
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
      ...blocked([record, ...preHooks], unstored),
      ...blocked([...objects, ...postHooks], unwritten),
    ],
    releases: [release],
    problems: [...unwritten, ...found.duplicates, ...foreignDeletions(objects), ...renderWarnings(found, objects)],
    hookManifests: { recorded: found.recordedHooks, rendered: rendered.hooks },
    ifFailing: aftermath(command, operation),
    secrets: found.secrets,
  };
}

function rollsBack({ args }: Deploy): boolean {
  return isOn(args, 'atomic') || isOn(args, 'rollback-on-failure');
}

/** A rollback puts the old manifest back. What the command merely repaired stays repaired. */
function isUndone({ previous, desired, live }: Step, command: Deploy, update: ReleaseUpdate): boolean {
  const cleansUp = isOn(command.args, 'cleanup-on-fail') && !isPlainInstall(update);
  return rollsBack(command) ? !equal(previous, desired) : cleansUp && !live;
}

function aftermath(command: Deploy, operation: 'install' | 'upgrade'): Problem[] {
  if (!rollsBack(command)) return [];
  const undoing = operation === 'install' ? 'uninstall the release again' : 'roll back to the last good revision';
  const hint = 'The changes marked as rolled back are live until then, and a rollback can fail too.';
  return [problemOf('rollback-follows', `a rollback follows the failure: Helm will ${undoing}`, { hint })];
}
